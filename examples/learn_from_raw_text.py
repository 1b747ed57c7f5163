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
learner = BaumWelch(tagger, max_iter=10).fit(X[10:2000])  # It starts from the fitted tagger.
print(f"and 1,990 raw ones:    {learner.score(*test):.1%} right")
few_tags = [[tag if rng.random() < 0.05 else None for tag in tags] for tags in y[:2000]]
print(f"one tag in twenty:     {BaumWelch().fit(X[:2000], few_tags).score(*test):.1%} right")

# With no labels at all, two states sort the letters of a text into groups.
with contextlib.redirect_stdout(io.StringIO()):
    import this  # Importing it prints the Zen of Python.
text = codecs.decode(this.s, "rot13").lower()
learner = BaumWelch(n_states=2, random_state=0).fit([list(re.sub("[^a-z]+", "_", text))])
letters = sorted(learner.vocabulary_)
states = learner.emission_log_prob(letters).argmax(axis=1)
for state in learner.classes_:
    print(f"state {state}:", *(a for a, s in zip(letters, states, strict=True) if s == state))
