"""The contextual tagger as docs/models.md describes it, in dicts and loops.

It reads words of Latin letters, digits and punctuation. None is the boundary, as word and as tag.
"""

import math
from collections import Counter, defaultdict
from functools import cache
from itertools import groupby, pairwise, product

N_CODE_POINTS = 0x110000


def table():
    return defaultdict(Counter)


def n_types(counts):
    return sum(min(count, 1) for count in counts.values())


def normalised(weights):
    total = sum(weights.values())
    return Counter({key: weight / total for key, weight in weights.items()})


def witten_bell(counts, outcome, k, lower, discount=0.0):
    if not counts:
        return lower
    kept = counts[outcome] - discount * min(counts[outcome], 1)
    return (kept + (k + discount) * n_types(counts) * lower) / (
        counts.total() + k * n_types(counts)
    )


def shape(word):
    kinds = (
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.islower() else "." for c in word
    )
    return "".join(kind for kind, _ in groupby(kinds))[:4], len(word) > 1 and word.isupper()


def word_class(word):
    return None if word is None else (shape(word), word[-1].lower())


def clues(word):
    """Return chains of features, in which each backs off to the one before."""
    lower, sizes = word.lower(), range(1, min(len(word), 6) + 1)
    return {
        "shape": [shape(word)],
        "length": [(shape(word), min(len(word), 8))],
        "ending": [(shape(word), lower[-size:]) for size in sizes],
        "beginning": [lower[:size] for size in sizes],
    }


class ReferenceTagger:
    """`allows` tells which tag may follow which, under a chunk scheme."""

    def __init__(self, X, y, weights, smoothing, recipe, allows=None):
        self.smoothing, self.recipe, self.allows = smoothing, recipe, allows
        self.tags = sorted({tag for row in y for tag in row})
        weights = [weight * len(weights) / sum(weights) for weight in weights]
        windows = [
            (*window, weight)
            for words, tags, weight in zip(X, y, weights, strict=True)
            for window in self.windows(words, tags)
        ]
        self.cells, self.word_pairs, totals = table(), table(), Counter()
        for _, (before, u), (word, t), weight in windows:
            self.cells[word][t] += weight
            self.word_pairs[before, word][u, t] += weight
            totals[t] += weight
        self.prior = normalised(totals)
        ranked = [None, *sorted(self.tags, key=lambda tag: -totals[tag])]
        self.column = {tag: min(rank, 31) for rank, tag in enumerate(ranked)}

        self.triples, self.by_tag, self.by_word, self.by_class = table(), table(), table(), table()
        for earlier, before, here, weight in windows:
            self.triples[self.column[earlier[1]], before[1]][here[1]] += weight
            for factor, (word, tag), other in self.neighbours(earlier, before, here):
                self.by_tag[factor, tag][other] += weight
                self.by_word[factor, word, tag][self.column[other]] += weight
        for (factor, word, tag), counts in self.by_word.items():
            for column, count in counts.items():
                self.by_class[factor, word_class(word), tag][column] += min(count, 1)

        self.words = {word: counts for word, counts in self.cells.items() if word is not None}
        self.types, self.by_clue, self.kin = {}, table(), table()
        for word, counts in self.words.items():
            self.types[word] = {tag: n / max(counts.total(), 1) for tag, n in counts.items()}
            for name, chain in clues(word).items():
                for clue in chain:
                    self.by_clue[name, clue].update(self.types[word])
            for tag, other in product(counts, repeat=2):
                self.kin[tag][other] += (
                    self.types[word][tag] * min(counts[other], 1) * (tag != other)
                )
        self.candidates, self.factors = cache(self.candidates), cache(self.factors)

    @staticmethod
    def windows(words, tags):
        padded = [(None, None)] * 2 + [*zip(words, tags, strict=True), (None, None)]
        return zip(padded, padded[1:], padded[2:], strict=False)

    @staticmethod
    def neighbours(earlier, before, here):
        """List the recipe's factors in which a word, with its tag, tells of another tag."""
        return [
            ("next_tag", before, here[1]),
            ("previous_tag", here, before[1]),
            ("tag_after_next", earlier, here[1]),
        ]

    def guess(self, word):
        prior = normalised({tag: self.prior[tag] for tag in self.tags})

        def estimate(name, tag, lower):
            k = getattr(self.recipe.guess, f"{name}_backoff") * self.smoothing
            for clue in clues(word)[name]:
                lower = witten_bell(self.by_clue[name, clue], tag, k, lower)
            return lower

        of_any_word = Counter({tag: len(self.tags) * prior[tag] for tag in self.tags})
        for shares in self.types.values():
            of_any_word.update(shares)
        weights = {}
        for tag, by_type in normalised(of_any_word).items():
            by_shape = estimate("shape", tag, by_type)
            odds = estimate("beginning", tag, by_type) / by_type
            odds *= estimate("length", tag, by_shape) / by_shape
            weights[tag] = estimate("ending", tag, by_shape) * math.sqrt(odds)

        casings = Counter()
        for other, shares in self.types.items():
            if other != word and other.lower() == word.lower():
                casings.update(shares)
        part = self.recipe.guess.casing_part / max(casings.total(), 1)
        return {
            tag: (1 - part * casings.total()) * prob + part * casings[tag]
            for tag, prob in normalised(weights).items()
        }

    def tag_probs(self, word):
        probs, recipe = self.guess(word), self.recipe.guess
        if word not in self.words:
            return probs
        counts, prior = self.words[word], normalised({tag: self.prior[tag] for tag in self.tags})
        kin = Counter()
        for tag, share in normalised(counts).items():
            for other, prob in normalised(self.kin[tag] + prior).items():
                kin[other] += share * prob
        k, part = recipe.word_backoff * self.smoothing, recipe.kin_part
        return {
            tag: witten_bell(counts, tag, k, (1 - part) * prob + part * kin[tag])
            for tag, prob in probs.items()
        }

    def candidates(self, word):
        if word is None:
            return {None: 1.0}
        probs = self.tag_probs(word)
        ranked = sorted(self.tags, key=probs.get, reverse=True)
        odds = self.recipe.least_chunk_odds if self.allows else self.recipe.least_odds
        chosen = [tag for tag in ranked[:8] if probs[tag] >= odds * probs[ranked[0]]]
        if self.allows:
            chosen.append(next(tag for tag in ranked if self.allows(None, tag)))
        return {tag: probs[tag] for tag in chosen}

    def given_tag(self, factor, tag, other):
        k = self.recipe.bigram.backoff * self.smoothing
        return witten_bell(self.by_tag[factor, tag], other, k, self.prior[other])

    def neighbour(self, name, word, tag, other):
        recipe, column, smoothing = self.recipe, self.column[other], self.smoothing
        alike = [t for t in self.column if self.column[t] == column]
        by_tag = sum(self.given_tag(name, tag, t) for t in alike)
        odds = smoothing * recipe.discount / (1 - recipe.discount)
        discount, factor = odds / (1 + odds), getattr(recipe, name)
        counts = self.by_class[name, word_class(word), tag]
        prob = witten_bell(counts, column, recipe.class_backoff * smoothing, by_tag, discount)
        if self.cells[word][tag] > 1:
            counts = self.by_word[name, word, tag]
            prob = witten_bell(counts, column, factor.backoff * smoothing, prob, discount)
        return (prob / by_tag) ** factor.power

    def word_pair(self, before, u, word, t):
        choices = [*product(self.candidates(before), self.candidates(word))]
        counts = {tags: self.word_pairs[before, word][tags] for tags in choices}
        if len(choices) == 1 or not counts[u, t]:
            return 1.0
        shares = normalised(self.cells[before])[u] * normalised(self.cells[word])[t]
        affinity = math.sqrt(self.given_tag("next_tag", u, t) / self.prior[t])
        factor = self.recipe.word_pair
        expected = n_types(counts) * shares * affinity * factor.backoff * self.smoothing
        return (1 + counts[u, t] / expected) ** factor.power

    def factors(self, earlier, before, here):
        recipe, v, u, (word, t) = self.recipe, earlier[1], before[1], here
        bigram, k = self.given_tag("next_tag", u, t), recipe.trigram.backoff * self.smoothing
        trigram = witten_bell(self.triples[self.column[v], u], t, k, bigram)
        weight = self.candidates(word)[t] / self.prior[t] ** recipe.prior_power
        weight *= bigram**recipe.bigram.power * (trigram / bigram) ** recipe.trigram.power
        for name, teller, other in self.neighbours(earlier, before, here):
            weight *= self.neighbour(name, *teller, other)
        return weight * self.word_pair(*before, *here)

    def paths(self, words):
        """Return the weight of each legal sequence of candidates."""
        return {
            tags: math.prod(self.factors(*window) for window in self.windows(words, tags))
            for tags in product(*map(self.candidates, words))
            if not self.allows or all(self.allows(*step) for step in pairwise([None, *tags, None]))
        }

    def word_prob(self, word):
        counts = {known: tags.total() for known, tags in self.words.items()}
        total = sum(counts.values()) + n_types(counts)
        if word in counts:
            return counts[word] / total
        letters = Counter(letter for known in counts for letter in [*known, "end"])
        spelling = (witten_bell(letters, letter, 1, 1 / N_CODE_POINTS) for letter in [*word, "end"])
        return n_types(counts) / total * math.prod(spelling)

    def log_likelihood(self, words):
        return math.log(sum(self.paths(words).values()) * math.prod(map(self.word_prob, words)))
