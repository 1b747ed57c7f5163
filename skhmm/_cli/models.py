"""The models that ``train`` offers, and the loading of saved ones."""

from typing import Any, NamedTuple

from skhmm._kinds import kind_of, unwrap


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
    "crf": Recipe(_CRF, {}, "alpha", (0.1, 0.3, 1, 3, 10)),
}


def load_model(path: str, task: str, n_jobs: int) -> Any:
    """Load a saved "tagger" or "segmenter"."""
    import joblib

    with open(path, "rb") as file:
        try:
            model = joblib.load(file)
        except Exception as error:  # unpickling other data can raise anything
            raise ValueError(f"{path} is not a saved model, or is damaged: {error!r}") from error
    model, *others = unwrap(model)
    if others:
        raise ValueError(f"{path} holds a Pipeline; save each step apart, as in pipeline[0].")
    if kind_of(model) != task:
        raise ValueError(f"{path} holds a {kind_of(model) or type(model).__name__}, not a {task}.")
    if any(isinstance(token, int) for token in getattr(model, "vocabulary_", ())):
        raise ValueError(f"{path} was trained on integer tokens, and a file's tokens are strings.")
    return model.set_params(n_jobs=n_jobs)
