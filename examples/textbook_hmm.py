"""A casino that sometimes swaps in a loaded die: likelihood, decoding and learning."""

import numpy as np

from skhmm import HMMTagger

casino = HMMTagger.from_probabilities(
    startprob=[0.5, 0.5],
    transmat=[[0.95, 0.05], [0.1, 0.9]],
    emissionprob=[[1 / 6] * 6, [0.1] * 5 + [0.5]],
    classes=["fair", "loaded"],
    symbols=[1, 2, 3, 4, 5, 6],
)

(rolls,), (dice,) = casino.sample(1, length=60, random_state=2)
print("Rolls:    ", "".join(map(str, rolls)))
print("Truth:    ", "".join(die[0] for die in dice))
print("Viterbi:  ", "".join(die[0] for die in casino.predict([rolls])[0]))
loaded = casino.predict_proba([rolls])[0][:, 1]
print("P(loaded):", "".join(str(min(int(10 * p), 9)) for p in loaded), "in tenths")
print(f"Log-likelihood: {casino.score_samples([rolls])[0]:.2f}")

learnt = HMMTagger(model="classic").fit(*casino.sample(500, length=100, random_state=0))
print("Transitions counted from 50,000 rolls:", learnt.transmat_.round(2).tolist())
print("P(6) for each die:", np.exp(learnt.emission_log_prob([6]))[0].round(2))
