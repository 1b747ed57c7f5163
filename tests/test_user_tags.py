"""`user_tags` narrows each listed word to its tags, in every tagger and every kind of answer."""

import pickle
from functools import partial

import numpy as np
import pytest
from samples import paired, random_segmented, random_tagged, tagged
from sklearn.pipeline import make_pipeline

from skhmm import CRFTagger, HMMSegmenter, HMMTagger

KINDS = [HMMTagger, partial(HMMTagger, model="classic"), CRFTagger]
USER_TAGS = {"the": "V", "saw": {"A", "D"}, "cafe\u0301": ["N"], 7: "A"}
SENTENCE = ["the", "saw", "light", "café", 7]
ALLOWED = ["V", "AD", "ADNV", "N", "A"]


def obeys(tags):
    return all(tag in allowed for tag, allowed in zip(tags, ALLOWED, strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_every_answer_obeys_without_a_refit(kind):
    tagger = kind().fit(*random_tagged(60))
    [free] = tagger.predict([SENTENCE])
    assert not obeys(free)
    tagger = pickle.loads(pickle.dumps(tagger.set_params(user_tags=USER_TAGS)))
    [best], [readings] = tagger.predict([SENTENCE]), tagger.predict_nbest([SENTENCE], 100)
    assert best == readings[0][0]
    assert all(obeys(tags) for tags, _ in readings)
    assert {tags[1] for tags, _ in readings} == {"A", "D"}
    assert tagger.predict_proba([SENTENCE])[0][0, -1] > 0.99
    assert tagger.predict([SENTENCE], fixed=[["D", None, None, None, None]])[0][0] == "D"
    assert tagger.set_params(user_tags={}).predict([SENTENCE]) == [free]


@pytest.mark.parametrize("kind", KINDS[1:])
def test_the_allowed_paths_keep_their_odds(kind):
    tagger = kind().fit(*random_tagged(60))
    kept = [row for row in tagger.predict_nbest([SENTENCE], 4**5)[0] if obeys(row[0])]
    [readings] = tagger.set_params(user_tags=USER_TAGS).predict_nbest([SENTENCE], 100)
    assert [tags for tags, _ in readings] == [tags for tags, _ in kept]
    logs = np.array([log for _, log in kept])
    np.testing.assert_allclose([log for _, log in readings], logs - np.logaddexp.reduce(logs), 1e-6)


def test_columns_pipelines_and_schemes():
    X, y = random_tagged(30)
    columns = [[(word, word[-1]) for word in row] for row in X]
    crf = CRFTagger(user_tags={"the": "V"}).fit(columns, y)
    assert crf.predict([[("the", "e")]]) == [["V"]]

    texts, words = random_segmented(30)
    pairs = paired(words, [[str(len(word)) for word in row] for row in words])
    pipeline = make_pipeline(HMMSegmenter(), HMMTagger(user_tags={"看": "3"})).fit(texts, pairs)
    assert pipeline.predict(["看"]) == [[("看", "3")]]

    names = HMMTagger(user_tags={"it": "I-X"}).fit(*tagged("a/B-X b/I-X so/O it/O"))
    assert names.predict([["so", "it"]]) == [["B-X", "I-X"]]
    with pytest.raises(ValueError, match=r"Sentence 1 has no legal tag sequence with user_tags"):
        names.predict([["so"], ["it"]])


@pytest.mark.parametrize(
    ("user_tags", "message"),
    [
        (["the"], "must be a dict"),
        ({"the": None}, "None.*for 'the'"),
        ({"the": []}, "0 tags for 'the'"),
        ({"the": ["DT", "XX"]}, "'the'.*the tag 'XX'"),
    ],
)
def test_bad_entries_are_named(tagger, user_tags, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tagger.set_params(user_tags=user_tags).predict([["cat"]])
