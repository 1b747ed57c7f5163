"""Find names in raw text, and help the tagger with a list of known places.

The sentences are made up from templates, and model-labelled.
"""

import random

from skhmm import CRFTagger, EntityTagger
from skhmm.metrics import tagging_report

NAMES = {
    "PER": "Ada Byron, Grace, Alan Turing, Emmy Noether, Kurt, Sofia, Paul Erdős, Niels, Hertha",
    "LOC": "London, New York, Cape Town, Kyoto, São Paulo, Lima, Buenos Aires, Hanoi, Addis Ababa",
}
PEOPLE, PLACES = (names.split(", ") for names in NAMES.values())
# The last two say nothing of whether a name is a person's or a place's.
TEMPLATES = ["PER flew to LOC.", "We met PER in LOC.", "We like LOC!", "We like PER!"]
rng = random.Random(0)


def make_texts(n_texts, people, places):
    X, y = [], []
    for template in rng.choices(TEMPLATES, k=n_texts):
        text, entities = template, []
        for label, names in (("PER", people), ("LOC", places)):
            if (start := text.find(label)) >= 0:
                name = rng.choice(names)
                text = text.replace(label, name)
                entities.append((start, start + len(name), label))
        X.append(text)
        y.append(entities)
    return X, y


# Each stretch of the training text has names of its own, as documents do, and so has the test text.
parts = [make_texts(20, PEOPLE[i : i + 1], PLACES[i : i + 1]) for i in range(6)]
X, y = ([item for part in side for item in part] for side in zip(*parts, strict=True))
X_test, y_test = make_texts(100, PEOPLE[6:], PLACES[6:])

print(f"F1 alone: {EntityTagger().fit(X, y).score(X_test, y_test):.2f}")

# A match is only a feature, so training decides how far to trust the list.
gazetteer = dict.fromkeys([*PLACES, "Sofia"], "city")
model = EntityTagger(CRFTagger(gazetteer=gazetteer)).fit(X, y)
print(f"F1 with the gazetteer: {model.score(X_test, y_test):.2f}\n")
print(tagging_report(y_test, model.predict(X_test), X=X_test))

text = "Hertha flew to Buenos Aires. We like Hanoi!"
[entities], [confidences] = model.predict([text], return_confidence=True)
for (start, end, label), confidence in zip(entities, confidences, strict=True):
    print(f"{text[start:end]}: {label}, {confidence:.0%}")

print(f"\n{model.explain('We like Hanoi!')}")
