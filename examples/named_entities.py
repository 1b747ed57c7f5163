"""Find names with chunk tags, and help the tagger with a list of known places.

The sentences are made up from templates, and model-labelled.
"""

import random

from sklearn.model_selection import cross_val_score

from skhmm import HMMTagger
from skhmm.metrics import entity_f1_scorer

NAMES = {
    "PER": ["Ada Byron", "Grace", "Alan Mathison Turing", "Emmy Noether", "Kurt"],
    "LOC": ["London", "New York", "Cape Town", "Kyoto", "Rio de Janeiro"],
}
TEMPLATES = ["PER flew to LOC", "LOC welcomed PER", "we met PER in LOC", "we like PER"]

rng = random.Random(0)
X, y = [], []
for template in rng.choices(TEMPLATES, k=100):
    X.append([])
    y.append([])
    for slot in template.split():
        words = rng.choice(NAMES.get(slot, [slot])).split()
        X[-1] += words
        y[-1] += [f"B-{slot}", *[f"I-{slot}"] * (len(words) - 1)] if slot in NAMES else ["O"]

print("Entity F1 by fold:", cross_val_score(HMMTagger(), X, y, scoring=entity_f1_scorer))
tagger = HMMTagger().fit(X, y)
print("Scheme:", tagger.scheme_)

sentence = ["we", "like", "Buenos", "Aires"]
print("Alone:", tagger.predict([sentence])[0])
# The scheme carries one fixed tag over to the rest of the name.
fixed = ["I-LOC" if word == "Aires" else None for word in sentence]
print("With a known place:", tagger.predict([sentence], fixed=[fixed])[0])
