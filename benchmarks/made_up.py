"""Seeded, made-up sequences in shapes that the corpora lack. Each maker returns tokens and tags."""

import random
from itertools import accumulate


def _vocabulary(rng, size, endings=("",)):
    """Return a function that draws from `size` invented words, by Zipf's law."""
    syllables = [a + b for a in "bcdfghklmnprstvw" for b in ("a", "e", "i", "o", "u", "an", "er")]
    words = [
        "".join(rng.choices(syllables, k=rng.randint(1, 3))) + rng.choice(endings)
        for _ in range(size)
    ]
    shares = list(accumulate(1 / (rank + 3) for rank in range(size)))
    return lambda: rng.choices(words, cum_weights=shares)[0]


def _rows(records):
    """Split records of (text, tag) fields into the tokens and the tags of each."""
    pairs = [[(word, tag) for text, tag in row for word in text.split()] for row in records]
    return [[w for w, _ in row] for row in pairs], [[tag for _, tag in row] for row in pairs]


def addresses(n):
    rng = random.Random(0)
    name, town = _vocabulary(rng, 9000), _vocabulary(rng, 2000, ("", "", "ton", "ville", "burg"))
    kind, state = _vocabulary(rng, 40), _vocabulary(rng, 50)

    def some(draw):
        return " ".join(draw() for _ in range(rng.choice((1, 1, 1, 2))))

    def record():
        number, way = str(int(10 ** rng.uniform(0, 4.5))), rng.choice(["n", "s", "e", "w", "north"])
        street = rng.choice([some(name), some(name), town(), f"{rng.randint(4, 99)}th", kind()])
        fields = [
            (0.08, f"{name()} {rng.choice([name(), kind(), 'inc'])}", "recipient"),
            (0.9, number, "number"),
            (0.3, way, "before"),
            (0.05, kind(), "kind before"),
            (1, street, "street"),
            (0.8, kind() + rng.choice(["", "", "."]), "kind"),
            (0.08, rng.choice("nsew"), "after"),
            (0.2, f"{rng.choice(['apt', 'suite', '#', ''])} {rng.randint(1, 400)}", "unit"),
            (0.75, some(town), "town"),
            (0.7, rng.choice([state()[:2], state()[:2], state()]), "state"),
            (0.6, str(rng.randint(10000, 99999)), "code"),
        ]
        case, commas = rng.choice([str.title, str.title, str.upper, str.lower]), rng.random()
        return [
            (case(text) + "," * (tag in ("kind", "unit", "town") and rng.random() < commas), tag)
            for chance, text, tag in fields
            if rng.random() < chance
        ]

    return _rows([record() for _ in range(n)])


def names(n):
    rng = random.Random(1)
    given = _vocabulary(rng, 3000, ("", "", "a", "ie", "y"))
    family = _vocabulary(rng, 30000, ("", "", "", "son", "ez", "ski"))
    title, trade, legal = (_vocabulary(rng, size) for size in (12, 300, 8))

    def record():
        first = (rng.choice([given] * 9 + [family])(), "given")
        last = (rng.choice([family] * 9 + [given])(), "family")
        middle = rng.choice([(given(), "middle"), (given()[0] + rng.choice(["", "."]), "initial")])
        rest = [first, middle][: rng.choice((1, 1, 2))]
        firm = " ".join(rng.choice([family, trade, trade])() for _ in range(rng.randint(1, 3)))
        fields = rng.choice(
            [[*rest, last]] * 5
            + [[(last[0] + ",", "family"), *rest]] * 2
            + [[(title(), "title"), *rest, last], [*rest, last, (title(), "suffix")]]
            + [[first, ("and", "and"), (given(), "given"), last], [last, first]]
            + [[(firm, "firm"), (legal(), "legal")], [(f"{firm} {trade()}", "firm")]] * 2
        )
        case = rng.choice([str.title, str.upper])
        return [(case(text), tag) for text, tag in fields]

    return _rows([record() for _ in range(n)])


def requests(n):
    """Slot filling: a slot's kind of value is shared with other slots, and cues tell them apart."""
    rng = random.Random(2)
    filler, cue = _vocabulary(rng, 300), _vocabulary(rng, 60)
    values = [_vocabulary(rng, size) for size in (8, 12, 30, 60, 200, 1000, 5000)]
    slots = [(f"slot{i}", values[i % 7], [cue() for _ in range(3)]) for i in range(24)]
    intents = [(filler(), rng.sample(slots, 5)) for _ in range(10)]

    def record():
        verb, choices = rng.choices(intents, range(1, 11))[0]
        fields = [(filler(), "O"), (verb, "O")]
        for slot, value, cues in rng.sample(choices, rng.randint(1, 3)):
            fields += [(filler(), "O")] * (rng.random() < 0.4)
            fields += [(rng.choice(cues), "O")] * (rng.random() < 0.85)
            fields += [(filler(), "O")] * (rng.random() < 0.2)
            fields += [(value(), f"{part}-{slot}") for part in "BII"[: rng.choice((1, 1, 2, 3))]]
        return fields

    return _rows([record() for _ in range(n)])


def proteins(n):
    """Long runs of three states, which twenty letters only hint at."""
    rng, letters = random.Random(3), "ACDEFGHIKLMNPQRSTVWY"
    common = [rng.uniform(1, 4) for _ in letters]
    leanings = {
        (state, phase): [share * rng.lognormvariate(0, 0.3) for share in common]
        for state in "hec"
        for phase in range(4)
    }
    for state in "hec":
        shared = [rng.lognormvariate(0, 0.35) for _ in letters]
        for phase in range(4):
            leanings[state, phase] = [
                a * b for a, b in zip(leanings[state, phase], shared, strict=True)
            ]

    def record():
        fields = []
        for _ in range(rng.randint(5, 20)):
            for state in ("c", rng.choice("he")):
                length = rng.randint(*{"c": (2, 12), "h": (5, 16), "e": (3, 8)}[state])
                fields += [
                    (rng.choices(letters, leanings[state, i % 4])[0], state) for i in range(length)
                ]
        return fields

    return _rows([record() for _ in range(n)])
