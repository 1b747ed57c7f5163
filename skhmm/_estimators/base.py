"""What all estimators share: decoding a lattice, and being saved."""

from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from skhmm._decoding import tasks
from skhmm._decoding.decoders import Chunk, Decoder
from skhmm._decoding.interface import SegmentModel, TagModel
from skhmm._decoding.parallel import run
from skhmm._estimators.display import short_repr
from skhmm._estimators.live import Reading
from skhmm._persistence.format import damage_in, load, save
from skhmm._persistence.states import Packed
from skhmm._structures.once import lock_of
from skhmm._validation.checks import Symbol, check_n_jobs, check_number, total_length

if TYPE_CHECKING:
    import pyarrow as pa

MAX_NBEST = 10_000
# The most probabilities that one call returns, at eight bytes each.
MAX_PROBABILITIES = 500_000_000


class Predictions(list):
    """A list with one item for each sentence, which NumPy reads as one-dimensional.

    scikit-learn's `cross_val_predict` needs that, however the lengths of the items fall.
    """

    __module__ = "skhmm"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.fromiter(self, dtype=object, count=len(self))


class FittedState(Protocol):
    """All that a fit leaves. It never changes, and an estimator takes it in one assignment.

    So other threads, and a program that an error or Ctrl-C stops, see the old model or the new.
    """

    @property
    def classes(self) -> list[Symbol]: ...

    @property
    def scheme(self) -> str | None: ...

    @property
    def paired(self) -> bool: ...

    @property
    def model(self) -> TagModel | SegmentModel: ...


class _Ready(NamedTuple):
    """A decoder, and what it was made from."""

    decoder: Decoder
    state: FittedState
    readings: Mapping[str, Reading]
    sizes: list[tuple[Any, int]]  # Each word list, and the length that it had.


class ChainEstimator(BaseEstimator):
    """An estimator that answers from a lattice. A method asks once for its state or decoder."""

    n_jobs: int | None
    # The parameters that apply without a refit, each with what checks and prepares it.
    _LIVE: ClassVar[Mapping[str, Callable[[Any], object]]] = {}
    _state: FittedState | None = None
    _readings: Mapping[str, Reading] = {}
    _ready: _Ready | None = None
    __repr__ = short_repr

    def _sentences(self, X: Any) -> Chunk:
        """Check the nesting of X."""
        raise NotImplementedError

    def _new_decoder(self, state: FittedState, **live: Any) -> Decoder:
        raise NotImplementedError

    def _pack(self, state: Any) -> Packed:
        raise NotImplementedError

    def _unpack(self, packed: Packed) -> FittedState:
        """Rebuild what was saved, raising ValueError if it is inconsistent."""
        raise NotImplementedError

    def _fitted(self) -> FittedState:
        state = self._state
        if state is None:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' with "
                f"appropriate arguments before using this estimator."
            )
        return state

    def _publish(self, state: FittedState) -> Self:
        # The command line notes which column a model learnt, and another fit makes that untrue.
        self.__dict__.pop("column_", None)
        with lock_of(self):
            self._state, self._ready = state, None
        return self

    def _read_live(self, afresh: bool = False) -> Mapping[str, Reading]:
        known = self._readings
        for name, check in self._LIVE.items():
            value = getattr(self, name)
            if afresh or name not in known or not known[name].is_of(value):
                known = self._readings = {**known, name: Reading.of(value, check)}
        return known

    def _decoder(self) -> Decoder:
        """Return what `_new_decoder` made for the present state and word lists."""
        ready = self._ready
        if ready and ready.state is self._state and ready.readings is self._readings:
            for source, size in ready.sizes:
                if len(source) != size:
                    break
            else:
                return ready.decoder
        state, readings = self._fitted(), self._read_live()
        decoder = self._new_decoder(state, **{name: r.checked for name, r in readings.items()})
        sizes = [(r.source, r.size) for r in readings.values() if r.source is not None]
        self._ready = _Ready(decoder, state, readings, sizes)
        return decoder

    def _run(
        self, task: tasks.Task, decoder: Decoder, sentences: Chunk, cost: int = 1
    ) -> Predictions:
        return Predictions(run(task, decoder, sentences, check_n_jobs(self.n_jobs), cost))

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in self._readings:  # Even the same list may have been edited in place.
            self._readings = {key: old for key, old in self._readings.items() if key != name}

    @property
    def classes_(self) -> np.ndarray:
        """The tags, or a segmenter's states, in the order of the columns of `predict_proba`."""
        classes = self._fitted().classes
        integers = all(isinstance(tag, int) and abs(tag) < 2**63 for tag in classes)
        return np.array(classes, dtype=np.int64 if integers else object)

    def predict_arrow(self, X: Any) -> "pa.ListArray":
        """Return the answers of `predict` as an Arrow array. Needs the arrow extra.

        Parameters
        ----------
        X : Arrow array, polars or pandas column, or list of sentences
            As for `predict`. From Arrow to Arrow, no Python object is made for a token or a word.

        Returns
        -------
        pyarrow.ListArray
            Each sentence's tags or words. A (word, tag) pair is a struct with those two fields.
        """
        from skhmm._decoding.arrow import decode_to_arrow

        return decode_to_arrow(self._decoder(), self._sentences(X), check_n_jobs(self.n_jobs))

    def predict_proba(self, X: Any) -> list[np.ndarray]:
        """Return the probability of each class at each position, given the whole sentence.

        Parameters
        ----------
        X : list of sentences
            As for `predict`.

        Returns
        -------
        list of ndarray of shape (n_positions, n_classes)
            A position is a token or, for a segmenter, a character. Whitespace is in state S.
        """
        decoder, sentences = self._decoder(), self._sentences(X)
        size = total_length(sentences.items)
        if size * decoder.n_labels > MAX_PROBABILITIES:
            raise ValueError(
                f"{size:,} {decoder.unit} times {decoder.n_labels:,} classes is over the limit "
                f"of {MAX_PROBABILITIES:,} probabilities for one call. Pass X in smaller parts."
            )
        return self._run(tasks.marginals, decoder, sentences)

    def predict_nbest(self, X: Any, n: int) -> list[list[tuple[list[Any], float]]]:
        """Return the likeliest answers for each sentence.

        Parameters
        ----------
        X : list of sentences
            As for `predict`.
        n : int
            How many, at most 10,000. A sentence with fewer possible answers gives them all.

        Returns
        -------
        list of list of (answer, float)
            Best first, each with its log-probability given the sentence.
        """
        check_number(n, "n", 1, MAX_NBEST, Integral)
        return self._run(partial(tasks.nbest, int(n)), self._decoder(), self._sentences(X), int(n))

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = True
        tags.input_tags.string = True
        tags.target_tags.required = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        attributes = {k: v for k, v in dict(vars(self)).items() if k not in ("_ready", "_lock")}
        state = attributes.pop("_state", None)
        for name, reading in attributes.pop("_readings", {}).items():
            if reading.is_of(attributes[name]):
                attributes[name] = reading.entries
        return save(attributes, None if state is None else self._pack(state))

    def __setstate__(self, saved: dict[str, Any]) -> None:
        # Users may have derived a class of their own.
        name = next(kind.__name__ for kind in type(self).mro() if kind.__module__ == "skhmm")
        attributes, packed = load(saved, name)
        # Parameters that are newer than the file keep their defaults.
        self.__dict__.update(vars(type(self)()) | attributes)
        with damage_in(name):
            self._state = None if packed is None else self._unpack(packed)
