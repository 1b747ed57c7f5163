"""Learn from sentences that have no labels: beside a few that do, and with none at all.

Usage: python examples/learn_from_raw_text.py
"""

import codecs
import contextlib
import io
import random
import re

from skhmm import BaumWelch, HMMTagger

# A made-up language in which a word's spelling says nothing, and its neighbours say much.
rng = random.Random(0)
SIZES = {"DET": 2, "ADJ": 40, "NOUN": 40, "VERB": 40}
WORDS = {tag: [f"w{rng.randrange(10**6)}" for _ in range(n)] for tag, n in SIZES.items()}
PHRASES = [["DET", "NOUN"], ["DET", "ADJ", "NOUN"], ["ADJ", "NOUN"], ["NOUN"]]
y = [[*rng.choice(PHRASES), "VERB", *rng.choice(PHRASES)] for _ in range(3000)]
X = [[rng.choice(WORDS[tag]) for tag in tags] for tags in y]
test = X[2000:], y[2000:]

tagger = HMMTagger(model="classic", smoothing=0.1)
print(f"10 labelled sentences: {tagger.fit(X[:10], y[:10]).score(*test):.1%} right")
learner = BaumWelch(tagger, max_iter=10).fit(X[:2000], y[:10] + [None] * 1990)
print(f"and 1,990 raw ones:    {learner.score(*test):.1%} right")

# With no labels at all, two states sort the letters of a text into groups.
with contextlib.redirect_stdout(io.StringIO()):
    import this  # Importing it prints the Zen of Python.
text = codecs.decode(this.s, "rot13").lower()
words = [list(word) for word in re.findall("[a-z]+", text)]
# Each start climbs to a local maximum of its own, so keep the best of several.
fits = [BaumWelch(n_states=2, random_state=seed).fit(words) for seed in range(5)]
best = max(fits, key=lambda fit: fit.log_likelihoods_[-1])
letters = sorted(best.vocabulary_)
states = best.emission_log_prob(letters).argmax(axis=1)
for state in best.classes_:
    print(f"state {state}:", *(a for a, s in zip(letters, states, strict=True) if s == state))
