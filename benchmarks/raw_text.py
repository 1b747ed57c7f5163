"""`TextTagger`: from raw text to sentences, words and tags."""

from functools import cache, partial

import rjieba

from benchmarks.corpora import paired, path_of, repeated, size
from benchmarks.options import options
from benchmarks.peers.pipelines import UDPipe, spacy_tagger
from benchmarks.speed.batches import latency, segmenter, texts, throughput
from benchmarks.tables import Figure, print_figures, print_table
from benchmarks.timing import race
from skhmm import CRFSegmenter, CRFTagger, TextTagger
from skhmm._scoring import span_f1
from skhmm.io import read_treebank
from skhmm.metrics import word_f1_score

TREEBANKS = {
    "English EWT": "en_ewt",
    "French Sequoia": "fr_sequoia",
    "Turkish IMST": "tr_imst",
    "Vietnamese VTB": "vi_vtb",
    "Wolof WTB": "wo_wtb",
}


@cache
def treebank(stem, split):
    return read_treebank(path_of(f"{stem}-ud-{split}.conllu"))


def as_words(y):
    """Make each sentence one word, so that word F1 scores sentences."""
    return [["".join(word for word, _ in sentence) for sentence in text] for text in y]


def scores(stem):
    train, (X, y) = treebank(stem, "train"), treebank(stem, options.split)
    models = [TextTagger().fit(*train), TextTagger(CRFSegmenter(), CRFTagger()).fit(*train)]
    models += [UDPipe(train, treebank(stem, "dev"))] if options.udpipe else []
    cells = []
    for found in (model.predict(X) for model in models):
        f1 = word_f1_score(y, found), word_f1_score(as_words(y), as_words(found)), span_f1(y, found)
        cells.append(" / ".join(f"{100 * value:.2f}" for value in f1))
    return cells


def english(peer, make):
    """The peer gets the held-out text only once, since it is so much slower."""
    ours, theirs = TextTagger().fit(*treebank("en_ewt", "train")).predict, make()
    X = treebank("en_ewt", options.split)[0]
    rates = []
    for job, batch in (ours, repeated(X, 2_000_000)), (theirs, X):
        job(batch[:100])
        rates.append(size(batch) / 1e6 / race([job], batch)[0])
    return Figure(rates[0], "M characters/s", peer, rates[1])


def brief_udpipe():
    return UDPipe(treebank("en_ewt", "train"), ([], []), briefly=True).conllu


def fitting():
    X, y = treebank("en_ewt", "train")
    return Figure(race([TextTagger().fit], X, y)[0], "s")


def chinese(n_jobs):
    X, y = paired("peoples-daily")[:2]
    ours = TextTagger(n_jobs=n_jobs).fit(X, [*map(split_after_stops, y)])
    return throughput(ours.predict, "rjieba.tag", lambda X: list(map(rjieba.tag, X)), texts())


def split_after_stops(pairs):
    ends = [index + 1 for index, (word, _) in enumerate(pairs) if word in "。！？"]
    return [pairs[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]


def tokenizing():
    text, tokenize = "".join(texts(1)), segmenter().tokenize
    batch = [text[start : start + 30] for start in range(0, len(text), 30)]
    return latency(lambda one: tokenize(one[0]), "rjieba", lambda one: rjieba.cut(one[0]), batch)


def main():
    print_table(
        "F1 of words / sentences / tagged words",
        ["Treebank", "HMMs", "CRFs", *["UDPipe 1"] * options.udpipe],
        {name: partial(scores, stem) for name, stem in TREEBANKS.items()},
    )
    print_figures(
        "Raw text",
        {
            "Fitting on EWT": fitting,
            "English, beside spaCy": partial(english, "spaCy", spacy_tagger),
            "English, beside UDPipe": partial(english, "UDPipe", brief_udpipe),
            "Chinese": partial(chinese, 1),
            "Chinese, n_jobs=2": partial(chinese, 2),
            "tokenize, 30 characters a call": tokenizing,
        },
    )
