"""See where a segmenter and a tagger go wrong on People's Daily.

Usage: python examples/error_analysis.py [FOLDER]

Prints a report on each model and saves four plots in FOLDER, or else in a new temporary folder.
Needs the datasets and plot extras.
"""

import sys
import tempfile
from pathlib import Path

from skhmm import HMMSegmenter, HMMTagger
from skhmm.datasets import load_peoples_daily
from skhmm.metrics import segmentation_report, tagging_report
from skhmm.plots import ConfusionMatrixDisplay, LatticeDisplay, TransitionMatrixDisplay

folder = Path(sys.argv[1] if len(sys.argv) > 1 else tempfile.mkdtemp(prefix="skhmm-"))
folder.mkdir(parents=True, exist_ok=True)

words, tags = load_peoples_daily("train")
test_words, test_tags = load_peoples_daily("test")
known = {word for row in words for word in row}

segmenter = HMMSegmenter().fit(["".join(row) for row in words], words)
predicted_words = segmenter.predict(["".join(row) for row in test_words])
print(segmentation_report(test_words, predicted_words, known_words=known))

tagger = HMMTagger().fit(words, tags)
predicted_tags = tagger.predict(test_words)
print(tagging_report(test_tags, predicted_tags, X=test_words, known_words=known))

text = "他们研究生命的起源，并发展了新的理论。"
displays = {
    "transitions": TransitionMatrixDisplay.from_estimator(tagger),
    "confusions": ConfusionMatrixDisplay.from_predictions(test_tags, predicted_tags),
    "segmenter_lattice": LatticeDisplay.from_estimator(segmenter, text),
    "tagger_lattice": LatticeDisplay.from_estimator(tagger, segmenter.predict([text])[0]),
}
for name, display in displays.items():
    display.figure_.savefig(folder / f"{name}.png")
print(f"Plots are in {folder}")
