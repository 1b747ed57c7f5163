"""Call the public interface in many ways, and print the name of each function that compiles."""

import inspect
import pickle
import unicodedata
import warnings

import numpy as np
import pyarrow as pa
from samples import large_batch, random_documents, random_segmented, random_tagged

import skhmm
from skhmm._numba.compile import on_compiling

# A method that a later release adds is called too, if it is named in this way.
ASKING = ("predict", "score_samples", "transform")


def ask(model, X):
    """Put the same input to the model, and to a read-only copy of it."""
    buffers = []
    data = pickle.dumps(model, 5, buffer_callback=buffers.append)
    for one in model, pickle.loads(data, buffers=[bytes(buffer) for buffer in buffers]):
        for name in dir(type(one)):
            if name.startswith(ASKING) and hasattr(one, name):
                method = getattr(one, name)
                for batch in X, X[:1], []:
                    method(batch, *[3] * ("n" in inspect.signature(method).parameters))


def taggers():
    X, y = random_tagged(40)
    new = [*X[:3], [], ["Zorb", unicodedata.normalize("NFD", "é"), "a\0b", "😀"]]
    numbers = [np.array([len(word) for word in row], np.int32) for row in X]
    partial = [[None, *row[1:]] for row in y[:9]] + y[9:]
    many = [
        [f"{tag}{len(word)}{word[0]}" for word, tag in zip(*row, strict=True)]
        for row in zip(X, y, strict=True)
    ]
    for tagger in skhmm.HMMTagger(), skhmm.HMMTagger(model="classic"), skhmm.CRFTagger():
        ask(tagger.fit(numbers, y), numbers[:3])
        ask(tagger.fit(X, many, sample_weight=np.arange(40)), new)
        ask(tagger.fit(X, [["B-" + tag for tag in row] for row in y]), new)
        ask(tagger.fit(pa.array(numbers), pa.array(y)), pa.array(numbers[:3]))
        ask(tagger.fit(pa.array(X), pa.array(y)), pa.array(new))
        tagger.fit(X, y).predict(X, fixed=partial)
        tagger.score(X, y)
        if hasattr(tagger, "partial_fit"):
            skhmm.merge([tagger, tagger.partial_fit(X, y)]).emission_log_prob(["a", "zorb"])
            ask(skhmm.BaumWelch(tagger, max_iter=2).fit(X + X, partial + [None] * 40), new)
        ask(tagger.set_params(user_tags={"Zorb": ["N", "V"]}), new)
    states = skhmm.BaumWelch(n_states=2, n_init=2, max_iter=2).fit(numbers)
    ask(states, numbers[:3])
    states.predict([np.arange(300_000) % 5 + 1])
    states.sample(2, 3)
    tables = [[1, 0], [[1, 0], [0, 1]], [[1, 1e-200], [0, 1]]]
    ask(skhmm.HMMTagger.from_probabilities(*tables, ["x", "y"], ["a", "b"]), [["a", "b"], ["c"]])
    columns = [[(word, len(word), np.ones(2), {"a": word}) for word in row] for row in X]
    dicts = [[{"word": word, "size": len(word)} for word in row] for row in X]
    for rows in columns, dicts:
        ask(crf := skhmm.CRFTagger().fit(rows, partial), rows[:3])
        crf.explain(rows[0])
    ask(skhmm.CRFTagger(init=tagger, gazetteer={"the cat": "a"}).fit(X, y), new)
    ask(crf.set_params(l1_ratio=0.5).fit(dicts, y), dicts[:3])
    for scores in np.zeros((3, 2), np.float32), np.array([[0, -900.0], [-np.inf, 0]]):
        skhmm.decode([scores], np.eye(2))
        skhmm.decode([scores], return_marginals=True)


def segmenters():
    X, y = random_segmented(40)
    new = [*X[:3], "", "看 e\u0301 https://a.org/b 8:30 😀\0", "ａｂ\n\v"]
    for segmenter in (
        skhmm.HMMSegmenter(),
        skhmm.HMMSegmenter(model="classic"),
        skhmm.CRFSegmenter(),
    ):
        ask(segmenter.fit(list(map(" ".join, y)), y), new)
        ask(segmenter.fit(pa.array(X), pa.array(y)), pa.array(new))
        ask(segmenter.fit(X, y), new)
        if hasattr(segmenter, "partial_fit"):
            ask(skhmm.BaumWelch(segmenter, max_iter=2).fit(X * 3), new)
        for lexicon in ["看书"], {"看书": 3}:
            ask(segmenter.set_params(lexicon=lexicon, user_words=["大大"], patterns=["a+"]), new)
        segmenter.predict_spans(new, overlapping=True)
        segmenter.tokenize(X[0])
    ask(skhmm.CRFSegmenter(init=segmenter).fit(X, y), new)
    segmenter = skhmm.HMMSegmenter(n_jobs=2).fit(X, y)
    segmenter.predict(large_batch(segmenter))


def texts():
    X, y = random_documents(20)
    new = [*X[:3], "", "ice  cream\n\ncafe\u0301"]
    for parts in (), (skhmm.CRFSegmenter(), skhmm.CRFTagger()):
        ask(skhmm.TextTagger(*parts).fit(X, y), new)
    entities = skhmm.EntityTagger().fit(X, [[(0, 1, "A")]] * 20)
    ask(entities, new)
    entities.predict(new, return_confidence=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with on_compiling(print):
        taggers()
        segmenters()
        texts()
