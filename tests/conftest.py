import pytest
from commands import run  # noqa: F401
from hypothesis import HealthCheck, settings
from samples import POS, SEG, TEXTS, random_segmented, random_tagged

import skhmm

# The first example waits for the kernels to compile, so nothing may depend on the clock.
settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
# For a longer search: pytest --hypothesis-profile=thorough
settings.register_profile(
    "thorough", settings.get_profile("quick"), derandomize=False, max_examples=1000
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _own_data_home(tmp_path_factory):
    """Keep corpora and ready models out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKHMM_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(params=["contextual", "classic"])
def model(request):
    """Each value of the `model` parameter."""
    return request.param


@pytest.fixture
def tagger(model):
    return skhmm.HMMTagger(model=model).fit(*POS)


@pytest.fixture
def segmenter(model):
    return skhmm.HMMSegmenter(model=model).fit(TEXTS, SEG)


@pytest.fixture(params=["tagger", "segmenter"])
def task(request, model):
    """An unfitted estimator of each kind and model, with a made-up corpus: (estimator, X, y)."""
    if request.param == "tagger":
        return skhmm.HMMTagger(model=model), *random_tagged(60)
    return skhmm.HMMSegmenter(model=model), *random_segmented(60)
