"""Find phrases from two columns, words and parts of speech, with a conditional random field.

The sentences are made up from a small grammar, and model-labelled. For CoNLL-2000, use
``X, y = skhmm.io.read_columns("train.txt", token=(0, 1))``.
"""

import random

from sklearn.model_selection import GridSearchCV

from skhmm import CRFTagger, HMMTagger
from skhmm.metrics import entity_f1_scorer

PHRASES = {"NP": ["DT NN", "DT JJ NN", "NN", "NN NN", "JJ NN"], "VP": ["VB", "MD VB"], "PP": ["IN"]}
CLAUSES = ["NP VP", "NP VP NP", "NP VP PP NP", "NP PP NP VP NP"]
CLOSED = {"DT": ["the", "a"], "MD": ["will", "may"], "IN": ["in", "near"]}

rng = random.Random(0)


def word(pos):
    # Nouns, verbs and adjectives are nonsense, so only the second column tells them apart.
    return rng.choice(CLOSED[pos]) if pos in CLOSED else "".join(rng.choices("aeioklmnst", k=5))


X, y = [], []
for clause in rng.choices(CLAUSES, k=300):
    X.append([])
    y.append([])
    for phrase in clause.split():
        parts = rng.choice(PHRASES[phrase]).split()
        X[-1] += [(word(pos), pos) for pos in parts]
        y[-1] += [f"B-{phrase}", *[f"I-{phrase}"] * (len(parts) - 1)]

words = [[token for token, _ in row] for row in X]
hmm = HMMTagger().fit(words[:200], y[:200])
print(f"HMM, from words: F1 {entity_f1_scorer(hmm, words[200:], y[200:]):.3f}")

search = GridSearchCV(CRFTagger(), {"alpha": [0.3, 3]}, scoring=entity_f1_scorer, cv=3)
search.fit(X[:200], y[:200])
print(f"CRF, from both columns: F1 {search.score(X[200:], y[200:]):.3f}", search.best_params_)

sentence = [("the", "DT"), ("old", "JJ"), ("cat", "NN"), ("may", "MD"), ("sleep", "VB")]
print(search.predict([sentence])[0])
