"""Scores on held-out text, with default parameters."""

from functools import partial
from itertools import chain

import numpy as np
from sklearn.pipeline import make_pipeline

from benchmarks.corpora import paired, segmented, tagged
from benchmarks.options import options
from benchmarks.peers.crfsuite import CRFsuiteTagger, character_features
from benchmarks.peers.hmms import (
    ByCharacter,
    HmmlearnTagger,
    RustlingSegmenter,
    RustlingTagger,
    TnTTagger,
    to_states,
)
from benchmarks.peers.jiebas import jieba_words
from benchmarks.tables import print_table
from skhmm import HMMSegmenter, HMMTagger
from skhmm.metrics import entity_f1_score, word_f1_score


def accuracy(gold, predicted):
    return np.mean([a == b for a, b in zip(chain(*gold), chain(*predicted), strict=True)])


# Each row's corpus and score.
TAGGING = {
    "English EWT, UPOS": ("ewt-upos", accuracy),
    "English EWT, XPOS": ("ewt-xpos", accuracy),
    "Turkish IMST, UPOS": ("turkish-upos", accuracy),
    "People's Daily, POS": ("peoples-daily", accuracy),
    "CoNLL-2000 chunks": ("conll2000", entity_f1_score),
    "Chinese GSD, names": ("chinese-gsd", entity_f1_score),
}
SEGMENTING = {
    "People's Daily": ("peoples-daily", word_f1_score),
    "Chinese GSD": ("chinese-gsd", word_f1_score),
    "Thai TUD": ("thai", word_f1_score),
}
TAGGERS = {
    "skhmm": HMMTagger,
    "skhmm classic": partial(HMMTagger, model="classic"),
    "hmmlearn": HmmlearnTagger,
    "rustling HMM": RustlingTagger,
    "NLTK TnT": TnTTagger,
    "CRFsuite": CRFsuiteTagger,
}
SEGMENTERS = {
    "skhmm": HMMSegmenter,
    "skhmm classic": partial(HMMSegmenter, model="classic"),
    "hmmlearn": lambda: ByCharacter(HmmlearnTagger()),
    "rustling HMM": RustlingSegmenter,
    "rustling DAG + HMM": partial(RustlingSegmenter, dag=True),
    "CRFsuite": lambda: ByCharacter(CRFsuiteTagger(character_features)),
}
SLICE = 10_000


def held_out_score(model, corpus, metric):
    model.fit(corpus.X_train, corpus.y_train)
    return 100 * metric(corpus.y_test, model.predict(corpus.X_test))


def compare(models, load, name, metric, sliced):
    corpus = load(name).first(SLICE) if sliced else load(name)
    scores = {key: held_out_score(make(), corpus, metric) for key, make in models.items()}
    ours = scores["skhmm"]
    lead = ours - max(score for key, score in scores.items() if not key.startswith("skhmm"))
    cells = [f"{score:.2f}" for score in scores.values()]
    return [*cells, f"{lead:+.2f}"]


def print_comparison(title, models, load, corpora, sliced=False):
    # On a slice, CRFsuite trains in seconds.
    if not (sliced or options.crfsuite):
        models = {key: make for key, make in models.items() if key != "CRFsuite"}
    rows = {key: partial(compare, models, load, *row, sliced) for key, row in corpora.items()}
    print_table(title, ["Corpus", *models, "Lead"], rows)


def calibration(model, X, gold):
    """Return the expected calibration error over ten bins of confidence, and the log-loss."""
    probabilities = np.concatenate(model.predict_proba(X))
    right = np.array(list(chain(*gold)), object)[:, None] == model.classes_
    confidence = probabilities.max(axis=1)
    hits = right[np.arange(len(right)), probabilities.argmax(axis=1)]
    bins = np.minimum(confidence * 10, 9).astype(int)
    error = np.abs(np.bincount(bins, confidence - hits)).sum() / len(hits)
    # A tag that training never saw has no column, and so no part in the log-loss.
    given = probabilities[right]
    loss = f"{-np.log(given[given > 0]).mean():.3f}"
    if not given.all():
        loss = f"infinite; {loss} without the {np.sum(given == 0)} answers given probability 0"
    return [f"{error:.4f}", loss]


def tagger_calibration(name):
    corpus = tagged(name)
    return calibration(HMMTagger().fit(*corpus[:2]), *corpus[2:])


def segmenter_calibration(name):
    corpus = segmented(name)
    return calibration(HMMSegmenter().fit(*corpus[:2]), corpus.X_test, to_states(corpus.y_test))


def with_lexicon(words):
    corpus = segmented("peoples-daily")
    segmenter = HMMSegmenter().fit(*corpus[:2])
    before = 100 * segmenter.score(*corpus[2:])
    after = 100 * segmenter.set_params(lexicon=words()).score(*corpus[2:])
    gain = after - before
    return [f"{after:.2f}", f"{gain:+.2f}"]


def held_out_words():
    return set(chain(*segmented("peoples-daily").y_test))


def pipeline():
    corpus = paired("peoples-daily")
    both = make_pipeline(HMMSegmenter(), HMMTagger()).fit(*corpus[:2])
    return [f"{100 * both.score(*corpus[2:]):.2f}"]


def main():
    print_comparison("Tagging", TAGGERS, tagged, TAGGING)
    print_comparison("Segmenting", SEGMENTERS, segmented, SEGMENTING)
    print_comparison("Tagging from 10,000 words", TAGGERS, tagged, TAGGING, sliced=True)
    print_comparison("Segmenting from 10,000 words", SEGMENTERS, segmented, SEGMENTING, sliced=True)
    print_table(
        "Confidence",
        ["Corpus", "Calibration error", "Log-loss"],
        {
            "English EWT, UPOS": partial(tagger_calibration, "ewt-upos"),
            "English EWT, XPOS": partial(tagger_calibration, "ewt-xpos"),
            "People's Daily, POS": partial(tagger_calibration, "peoples-daily"),
            "People's Daily, words": partial(segmenter_calibration, "peoples-daily"),
        },
    )
    print_table(
        "A lexicon on People's Daily",
        ["Lexicon", "F1", "Change"],
        {
            "The held-out text's own words": partial(with_lexicon, held_out_words),
            "jieba's dictionary": partial(with_lexicon, jieba_words),
        },
    )
    print_table(
        "Segmenter, then tagger", ["Corpus", "Span-and-tag F1"], {"People's Daily": pipeline}
    )
