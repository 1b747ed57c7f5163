"""How time and memory grow with the input, and a very large tag set."""

import io
import random
import string
from functools import partial
from itertools import chain

import joblib

from benchmarks.accuracy import accuracy, held_out_score
from benchmarks.corpora import segmented, size, tagged
from benchmarks.memory import peak_of_fit
from benchmarks.options import options
from benchmarks.peers.hmms import TnTTagger
from benchmarks.speed.batches import peer_tagger, segmenter, sentences, tagger, texts
from benchmarks.tables import Figure, number, print_figures, print_table
from benchmarks.timing import added_megabytes, race, seconds
from skhmm import HMMSegmenter, HMMTagger

TURKISH = "turkish-morphology"


def made_up_words(n):
    generator = random.Random(0)
    return ["".join(generator.choices(string.ascii_lowercase, k=8)) for _ in range(n)]


def rows_of(items, length=20):
    return [items[start : start + length] for start in range(0, len(items), length)]


# Each of these returns a job and its data, at 1 or 10 times the size.
def fit_on_corpus(kind, load, times):
    X, y = (rows[: len(rows) * times // 10] for rows in load("peoples-daily")[:2])
    return kind().fit, X, y


def fit_on_vocabulary(times):
    words = made_up_words(100_000 * times)
    return HMMTagger().fit, rows_of(words), rows_of([word[-1] for word in words])


def tag_one_sentence(times):
    return tagger().predict, [list(chain(*sentences()))[: 100_000 * times]]


def segment_one_text(times):
    return segmenter().predict, ["".join(texts(2_000_000 * times))[: 2_000_000 * times]]


def growth(prepare):
    calls = prepare(1), prepare(10)
    seconds(*calls[0])  # Loads the kernels.
    rounds = [[seconds(*call) for call in calls] for _ in range(min(options.repeats, 3))]
    times = map(min, zip(*rounds, strict=True))
    pairs = [(*times, "s"), (*(added_megabytes(*call) for call in calls), "MB")]
    return [f"{number(a)} to {number(b)} {unit} ({b / a:.1f}×)" for a, b, unit in pairs]


def unknown_words():
    model, real = tagger(), sentences(n_tokens=300_000)
    rates = [
        size(batch) / 1e6 / race([model.predict], batch)[0]
        for batch in (rows_of(made_up_words(300_000)), real)
    ]
    return Figure(rates[0], "M tokens/s", "held-out EWT", rates[1])


def turkish_fit():
    tagger(TURKISH)
    return Figure(race([HMMTagger().fit], *tagged(TURKISH)[:2])[0], "s")


def turkish_peak():
    return peak_of_fit(HMMTagger, *tagged(TURKISH)[:2])


def turkish_file():
    file = io.BytesIO()
    joblib.dump(tagger(TURKISH), file)
    return Figure(file.tell() / 1e6, "MB")


def turkish_speed():
    batch = tagged(TURKISH).X_test
    (ours,) = race([tagger(TURKISH).predict], batch)
    # With this many tags TnT takes many seconds, so one run is steady.
    theirs = seconds(peer_tagger(TnTTagger, TURKISH).predict, batch)
    return Figure(size(batch) / ours, "tokens/s", "TnT", size(batch) / theirs)


def turkish_errors():
    models = HMMTagger(), TnTTagger()
    ours, theirs = (100 - held_out_score(model, tagged(TURKISH), accuracy) for model in models)
    return Figure(ours, "% wrong", "TnT", theirs)


def main():
    jobs = {
        "Fitting the tagger: a tenth, then all of People's Daily": partial(
            fit_on_corpus, HMMTagger, tagged
        ),
        "Fitting the segmenter: the same": partial(fit_on_corpus, HMMSegmenter, segmented),
        "Fitting the tagger: 100,000, then a million distinct words": fit_on_vocabulary,
        "Tagging one sentence: 100,000, then a million tokens": tag_one_sentence,
        "Segmenting one text: 2, then 20 million characters": segment_one_text,
    }
    rows = {name: partial(growth, prepare) for name, prepare in jobs.items()}
    print_table("Ten times the size", ["Job", "Time", "Added memory"], rows)
    print_figures("Unknown words", {"Tagging random letters": unknown_words})
    print_figures(
        "Turkish with its morphological tags",
        {
            "fit": turkish_fit,
            "Peak memory of the process": turkish_peak,
            "Size of the model's file": turkish_file,
            "predict": turkish_speed,
            "Errors": turkish_errors,
        },
    )
