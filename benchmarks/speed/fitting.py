"""Training: at once, in batches, and in a search."""

from functools import partial

from sklearn.model_selection import GridSearchCV

from benchmarks.corpora import segmented, tagged
from benchmarks.memory import peak_of_fit
from benchmarks.options import options
from benchmarks.peers.crfsuite import CRFsuiteTagger
from benchmarks.peers.hmms import RustlingSegmenter, RustlingTagger
from benchmarks.tables import Figure, print_figures
from benchmarks.timing import race, seconds
from skhmm import HMMSegmenter, HMMTagger
from skhmm.metrics import token_f1_scorer


def training_data(kind):
    return (tagged("ewt-upos") if kind is HMMTagger else segmented("peoples-daily"))[:2]


def fit(kind, X, y, **parameters):
    # One prediction, so that no table is left to be built later.
    return kind(**parameters).fit(X, y).predict(X[:1])


def beside_rustling(kind, peer, **parameters):
    X, y = training_data(kind)
    fit(kind, X[:100], y[:100], **parameters)
    ours, theirs = race([partial(fit, kind, **parameters), partial(fit, peer)], X, y)
    return Figure(ours, "s", "rustling", theirs)


def memory(kind):
    return peak_of_fit(kind, *training_data(kind))


def in_batches(kind, batch_size):
    def stream(X, y):
        model = kind()
        for start in range(0, len(X), batch_size):
            model.partial_fit(X[start : start + batch_size], y[start : start + batch_size])
        return model.predict(X[:1])

    ours, theirs = race([stream, partial(fit, kind)], *training_data(kind))
    return Figure(ours, "s", "fit", theirs)


def search():
    grid = {"smoothing": [0.25, 0.5, 1, 2, 4]}
    X, y = training_data(HMMTagger)
    fit(HMMTagger, X[:100], y[:100])
    (ours,) = race([GridSearchCV(HMMTagger(), grid, scoring=token_f1_scorer).fit], X, y)
    if not options.crfsuite:
        return Figure(ours, "s")
    return Figure(ours, "s", "one CRFsuite fit", seconds(CRFsuiteTagger().fit, X, y))


def main():
    tagger = partial(beside_rustling, HMMTagger, RustlingTagger)
    segmenter = partial(beside_rustling, HMMSegmenter, RustlingSegmenter)
    print_figures(
        "Fitting the tagger on EWT",
        {
            "fit": tagger,
            "fit, classic": partial(tagger, model="classic"),
            "Peak memory of the process": partial(memory, HMMTagger),
            "partial_fit, 1,000 sentences a call": partial(in_batches, HMMTagger, 1000),
            "partial_fit, 10 sentences a call": partial(in_batches, HMMTagger, 10),
            "GridSearchCV, 5 values by 5 folds": search,
        },
    )
    print_figures(
        "Fitting the segmenter on People's Daily",
        {
            "fit": segmenter,
            "Peak memory of the process": partial(memory, HMMSegmenter),
            "partial_fit, 1,000 paragraphs a call": partial(in_batches, HMMSegmenter, 1000),
            "partial_fit, 10 paragraphs a call": partial(in_batches, HMMSegmenter, 10),
        },
    )
