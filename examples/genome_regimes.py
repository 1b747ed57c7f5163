"""Find the regimes of a sampled genome, and choose their number.

Usage: python examples/genome_regimes.py [FOLDER]

Saves two plots in FOLDER, or else in a new temporary folder. Needs the plot extra.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from skhmm import BaumWelch, HMMTagger
from skhmm.plots import EmissionMatrixDisplay, PosteriorTracksDisplay

# Three kinds of region, each about a thousand bases long.
source = HMMTagger.from_probabilities(
    startprob=np.full(3, 1 / 3),
    transmat=np.eye(3) * 0.9985 + 0.0005,
    emissionprob=[[0.35, 0.15, 0.15, 0.35], [0.25, 0.25, 0.25, 0.25], [0.15, 0.35, 0.35, 0.15]],
    classes=["AT-rich", "even", "GC-rich"],
    symbols=list("ACGT"),
)
X, [regions] = source.sample(1, 20_000, random_state=0)

models = [BaumWelch(n_states=n, random_state=0).fit(X) for n in range(1, 5)]
for model in models:
    print(f"n_states={model.n_states}: AIC {model.aic(X):,.0f}, BIC {model.bic(X):,.0f}")
best = min(models, key=lambda model: model.bic(X))
print(f"BIC chooses {best.n_states} regimes.")

[path] = best.predict(X)
gc_shares = np.exp(best.emission_log_prob(["C", "G"])).sum(axis=0)
for state in best.classes_:
    names, counts = np.unique(np.array(regions)[np.equal(path, state)], return_counts=True)
    print(
        f"State {state}: {gc_shares[state]:.0%} GC, {counts.sum():,} bases, "
        f"{counts.max() / counts.sum():.0%} of them from {names[counts.argmax()]} regions"
    )

folder = Path(sys.argv[1] if len(sys.argv) > 1 else tempfile.mkdtemp())
folder.mkdir(parents=True, exist_ok=True)
PosteriorTracksDisplay.from_estimator(best, X[0]).figure_.savefig(folder / "tracks.png")
EmissionMatrixDisplay.from_estimator(best).figure_.savefig(folder / "emissions.png")
print(f"The plots are in {folder}")
