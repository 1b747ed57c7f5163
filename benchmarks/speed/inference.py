"""Everything besides the best path: beside hmmlearn if it has the same, or else `predict`."""

from functools import partial

from sklearn.pipeline import make_pipeline

from benchmarks.corpora import paired
from benchmarks.peers.hmms import HmmlearnTagger
from benchmarks.peers.jiebas import jieba_words
from benchmarks.speed.batches import (
    latency,
    peer_tagger,
    segmenter,
    sentences,
    tagger,
    texts,
    throughput,
)
from benchmarks.tables import print_figures
from skhmm import HMMSegmenter, HMMTagger


def beside_hmmlearn(method, **parameters):
    # "scaling" is not hmmlearn's default, but is the faster of its two forward algorithms.
    theirs = getattr(peer_tagger(HmmlearnTagger, "ewt-upos", "scaling"), method)
    ours = getattr(tagger(**parameters), method)
    return throughput(ours, "hmmlearn", theirs, sentences(n_tokens=300_000))


def beside_predict(make, measure, method, **arguments):
    model = make()
    size = 300_000 if measure is throughput else 1
    batch = sentences(n_tokens=size) if make is tagger else texts(size)
    return measure(partial(getattr(model, method), **arguments), "predict", model.predict, batch)


def with_word_list(parameter, step):
    ours = segmenter(**{parameter: jieba_words()[::step]})
    return throughput(ours.predict, "no list", segmenter().predict, texts())


def pipeline():
    both = make_pipeline(HMMSegmenter(), HMMTagger()).fit(*paired("peoples-daily")[:2])
    return throughput(both.predict, "segmenter alone", both[0].predict, texts())


def methods(make, *more):
    calls = {"predict_proba": {}, "score_samples": {}, "predict_nbest": {"n": 5}}
    return {
        f"{method}{', n=5' if arguments else ''}{size}": partial(
            beside_predict, make, measure, method, **arguments
        )
        for size, measure in [("", throughput), (", one a call", latency)]
        for method, arguments in (calls | {name: {} for name in more}).items()
    }


def main():
    print_figures(
        "Probabilities on EWT",
        {
            f"{method}, {model}": partial(beside_hmmlearn, method, model=model)
            for method in ("predict_proba", "score_samples")
            for model in ("contextual", "classic")
        },
    )
    print_figures("The tagger's methods on EWT", methods(tagger))
    print_figures(
        "The segmenter's methods",
        methods(segmenter, "predict_spans")
        | {
            "jieba's dictionary as the lexicon": partial(with_word_list, "lexicon", 1),
            "A hundredth of it as user words": partial(with_word_list, "user_words", 100),
            "Pipeline with a tagger": pipeline,
        },
    )
