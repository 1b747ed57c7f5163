"""The models that ``train`` offers."""

from typing import NamedTuple


class Recipe(NamedTuple):
    """How to make one ``--model``. Classes go by name, so that help imports none of them."""

    classes: dict[str, str]
    parameters: dict[str, str]
    tuned: str  # both the estimator's parameter and the option that sets it
    grid: tuple[float, ...]  # the values that --search tries


_HMM = {"tagger": "HMMTagger", "segmenter": "HMMSegmenter"}
_CRF = {"tagger": "CRFTagger", "segmenter": "CRFSegmenter"}

RECIPES = {
    "contextual": Recipe(_HMM, {"model": "contextual"}, "smoothing", (0.25, 0.5, 1, 2, 4)),
    "classic": Recipe(_HMM, {"model": "classic"}, "smoothing", (0.001, 0.01, 0.1, 0.3, 1)),
    "crf": Recipe(_CRF, {}, "alpha", (0.05, 0.15, 1, 3, 10)),
}


def with_article(kind: str) -> str:
    return f"{'an' if kind[0].lower() in 'aeiou' else 'a'} {kind}"
