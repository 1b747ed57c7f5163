"""What all estimators share: decoding a lattice, and being saved."""

from functools import partial
from numbers import Integral
from typing import Any, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from skhmm._decoding import tasks
from skhmm._decoding.decoders import Chunk, Decoder
from skhmm._decoding.parallel import run
from skhmm._persistence.arrays import FORMAT_VERSION, checksum, require
from skhmm._validation.checks import Symbol, check_number

MAX_NBEST = 10_000


class Predictions(list):
    """A list with one item for each sentence, which NumPy reads as one-dimensional.

    scikit-learn's `cross_val_predict` needs that, however the lengths of the items fall.
    """

    __module__ = "skhmm"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.fromiter(self, dtype=object, count=len(self))


class FittedState(Protocol):
    """Everything that `fit` leaves. Setting it is one assignment, so a failed fit loses nothing."""

    settings: dict[str, Any]  # Plain values: the parameters as they were at the time, and such.

    @property
    def classes(self) -> list[Symbol]: ...

    @property
    def model(self) -> Any: ...

    def arrays(self) -> dict[str, np.ndarray]: ...


class ChainEstimator(BaseEstimator):
    """An estimator that answers from a lattice."""

    n_jobs: int | None
    _state: FittedState | None = None
    _cached_decoder: Any = None

    def _sentences(self, X: Any) -> Chunk:
        """Check the nesting of X."""
        raise NotImplementedError

    def _decoder(self) -> Decoder:
        raise NotImplementedError

    def _restore(self, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> FittedState:
        """Rebuild what was saved, raising ValueError if it is inconsistent."""
        raise NotImplementedError

    def _fitted(self) -> Any:
        if self._state is None:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' with "
                f"appropriate arguments before using this estimator."
            )
        return self._state

    def _keep(self, state: FittedState) -> Self:
        self._state, self._cached_decoder = state, None
        return self

    def _check_n_jobs(self) -> int | None:
        """Return `n_jobs`, which may have been set since the fit."""
        if self.n_jobs is not None:
            check_number(self.n_jobs, "n_jobs", -100_000, 100_000, Integral)
            if self.n_jobs == 0:
                raise ValueError("n_jobs must not be 0; None or 1 is serial and -1 is all cores.")
        return self.n_jobs

    def _run(self, task: tasks.Task, X: Any, cost: int = 1) -> Predictions:
        decoder = self._decoder()
        return Predictions(run(task, decoder, self._sentences(X), self._check_n_jobs(), cost))

    @property
    def classes_(self) -> np.ndarray:
        """The tags, or a segmenter's states, in the order of the columns of `predict_proba`."""
        classes = self._fitted().classes
        integers = all(isinstance(tag, int) and abs(tag) < 2**63 for tag in classes)
        return np.array(classes, dtype=np.int64 if integers else object)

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
        return self._run(tasks.marginals, X)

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
        return self._run(partial(tasks.nbest, int(n)), X, cost=int(n))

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
        attributes = {k: v for k, v in vars(self).items() if k not in ("_state", "_cached_decoder")}
        state = {"format_version": FORMAT_VERSION, "attributes": attributes}
        if self._state is not None:
            arrays = self._state.arrays()
            state |= {"settings": self._state.settings, "arrays": arrays, "crc": checksum(arrays)}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        name = type(self).__name__
        version = state.get("format_version") if isinstance(state, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ValueError(
                f"This {name} was saved in format {version} by a newer skhmm, and this one reads "
                f"formats up to {FORMAT_VERSION}. Upgrade skhmm to load it."
            )
        try:
            require(version == FORMAT_VERSION, "it has no format version")
            # Parameters that are newer than the file keep their defaults.
            self.__dict__.update(vars(type(self)()) | state["attributes"])
            if state.keys() & {"settings", "arrays", "crc"}:
                require(checksum(state["arrays"]) == state["crc"], "its checksum is wrong")
                self._keep(self._restore(dict(state["settings"]), state["arrays"]))
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            raise ValueError(f"This saved {name} is damaged: {error!r}") from error
