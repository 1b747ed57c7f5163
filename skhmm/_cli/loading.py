"""The model that ``tag`` and ``segment`` run: a saved one, or a language's."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any, NamedTuple

import joblib

import skhmm
from skhmm._cli.models import with_article
from skhmm._kinds import kind_of, unwrap

# The fitted parts of a meta-estimator that the commands reach into.
_INNER: dict[str | None, tuple[str, ...]] = {
    "text tagger": ("segmenter_", "tagger_"),
    "entity tagger": ("tagger_",),
}


class Model(NamedTuple):
    """A model out of its wrappers. A part that it lacks is None."""

    name: str
    steps: list[Any]  # what input passes through: one estimator, or a pipeline's steps
    segmenter: Any
    tagger: Any

    @property
    def kind(self) -> str | None:
        return kind_of(self.steps[-1])

    @property
    def column(self) -> str | int | None:
        """The column that its tags were learnt from, if it was recorded."""
        return getattr(self.steps[-1], "column_", None)

    def prepare(self, texts: Sequence[str]) -> Sequence[str]:
        """Return texts as the steps before the segmenter leave them."""
        for step in self.steps[: self._n_cutting_steps - 1] if self._n_cutting_steps else ():
            texts = list(step.transform(texts))
        return texts

    def cut(self, texts: Sequence[str]) -> list[list[str]]:
        """Return the words of prepared texts."""
        return self.segmenter.predict(texts) if self.segmenter else [t.split() for t in texts]

    def tag(self, words: list[list[str]]) -> list[list[str]]:
        for step in self.steps[self._n_cutting_steps : -1]:
            words = step.transform(words)
        # A tagger that was fitted on (word, tag) pairs predicts pairs.
        return [
            [str(tag[1] if isinstance(tag, tuple) else tag) for tag in row]
            for row in self.tagger.predict(words)
        ]

    @property
    def _n_cutting_steps(self) -> int:
        return self.steps.index(self.segmenter) + 1 if self.segmenter in self.steps else 0


def load_model(args: Namespace, needed: str) -> Model:
    """Return the model that the options name, which must have a "tagger" or a "segmenter"."""
    name = args.model or f"--language {args.language}"
    *_, last = steps = unwrap(
        _read(args.model) if args.model else skhmm.for_language(args.language)
    )
    if len(steps) > 1 and kind_of(last) in _INNER:
        raise ValueError(f"{name} has steps before its {type(last).__name__}; save that alone.")
    inner = [getattr(last, part) for part in _INNER.get(kind_of(last), ())]
    parts = {kind_of(step): step for step in [*steps, *(unwrap(part)[-1] for part in inner)]}
    if needed not in parts or (needed == "tagger" and kind_of(last) is None):
        kind = kind_of(last) or type(last).__name__
        raise ValueError(f"{name} holds {with_article(kind)}, not a {needed}.")
    if any(isinstance(token, int) for token in getattr(parts[needed], "vocabulary_", ())):
        raise ValueError(f"{name} was trained on integer tokens, and a file's tokens are strings.")
    for part in parts.values():
        if kind_of(part) and hasattr(part, "n_jobs"):
            part.set_params(n_jobs=args.jobs)
    return Model(name, steps, parts.get("segmenter"), parts.get("tagger"))


def _read(path: str) -> object:
    with open(path, "rb") as file:
        try:
            return joblib.load(file)
        except Exception as error:  # unpickling other data can raise anything
            raise ValueError(f"{path} is not a saved model, or is damaged: {error!r}") from error
