"""Word lists and methods as parameters: setting, showing and saving them."""

import pytest
import skops.io
from samples import POS, SEG, TEXTS
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline
from sklearn.utils import estimator_html_repr

from skhmm import BaumWelch, CRFSegmenter, CRFTagger, EntityTagger, HMMSegmenter, HMMTagger

X, Y = [["Ada", "sat"], ["Kurt", "ran"]] * 3, [[(0, 1, "PER")]] * 6


@pytest.mark.parametrize(
    ("tagger", "path"),
    [
        (None, "tagger"),
        (Pipeline([("last", HMMTagger())]), "tagger__last"),
        (BaumWelch(HMMTagger()), "tagger__estimator"),
    ],
)
def test_user_tags_reach_a_fitted_entity_tagger(tagger, path):
    model = EntityTagger(tagger).fit(X, Y)
    assert model.predict(X[:1]) == Y[:1]
    assert model.set_params(**{f"{path}__user_tags": {"Ada": "O"}}).predict(X[:1]) == [[]]


def test_only_the_taggers_own_live_parameters_reach_it():
    init = HMMTagger().fit(*POS)
    model = EntityTagger(CRFTagger(init=init, gazetteer={"Ada": "name"})).fit(X, Y)
    model.set_params(
        tagger__gazetteer={"Eve": "name"}, tagger__alpha=9, tagger__init__user_tags={"Ada": "O"}
    )
    assert model.tagger_.gazetteer == {"Eve": "name"}
    assert (model.tagger_.alpha, model.tagger_.user_tags) == (CRFTagger().alpha, None)


def test_a_long_word_list_is_shown_by_its_size():
    class Word(str):
        def __repr__(self):
            raise AssertionError("An entry was formatted.")

    segmenter = HMMSegmenter(lexicon={Word(n): 1 for n in range(1000)}, user_words=["看书"])
    text = "HMMSegmenter(lexicon=<dict of 1,000 entries>, user_words=['看书'])"
    assert repr(segmenter) == text
    for holder in (
        BaumWelch(segmenter),
        CRFSegmenter(init=Pipeline([("cut", segmenter)])),
        EntityTagger(segmenter=segmenter),
        TfidfVectorizer(tokenizer=segmenter.tokenize),
    ):
        assert "<dict of 1,000 entries>" in repr(holder)
    page = estimator_html_repr(HMMSegmenter(lexicon=[f"w{n}" for n in range(1000)]))
    assert "&lt;list of 1,000 entries&gt;" in page


@pytest.mark.parametrize("segmenter", [HMMSegmenter(), CRFSegmenter(), BaumWelch(HMMSegmenter())])
def test_skops_saves_a_vectorizer_that_holds_tokenize(segmenter):
    vectorizer = TfidfVectorizer(tokenizer=segmenter.fit(TEXTS, SEG).tokenize, token_pattern=None)
    data = skops.io.dumps(vectorizer)
    names = skops.io.get_untrusted_types(data=data)
    assert not [name for name in names if name.startswith("skhmm._")]
    assert skops.io.loads(data, trusted=names).tokenizer(TEXTS[0]) == segmenter.tokenize(TEXTS[0])
