"""The contextual segmenter as docs/models.md describes it, in dicts and loops.

It reads texts without whitespace or combining marks, of Chinese, Latin letters, digits and
punctuation. A position is a pair (unit, state).
"""

import math
import unicodedata
from collections import Counter, defaultdict
from itertools import pairwise, product

from enumeration import bmes_allows, states_of

BOUNDARY, ANY_LATIN = "boundary", "a Latin letter"
EDGE = (BOUNDARY, "S")
STEPS = [step for step in product("BMES", repeat=2) if bmes_allows(*step)]
PAIRS = ("MM", "BM", "EB", "SB", "ME", "BE", "ES", "SS")


def fold(text):
    return "".join("0" if c.isdecimal() else unicodedata.normalize("NFKC", c) for c in text)


def script_of(character):
    """Return "LATIN", "DIGIT", "CJK" and so on."""
    return unicodedata.name(fold(character)).split()[0] if character.isalnum() else None


def starts(state):
    return state in "BS"


def ends(state):
    return state in "ES"


def table():
    return defaultdict(Counter)


def guest_scripts(y, weights, recipe):
    sizes, gaps, cuts = Counter(), Counter(), Counter()
    for words, weight in zip(y, weights, strict=True):
        scripts = [*map(script_of, "".join(words))]
        for script, before, state in zip(scripts, [None, *scripts], states_of(words), strict=False):
            sizes[script] += weight
            gaps[script] += weight * (script == before)
            cuts[script] += weight * (script == before and starts(state))
    return {
        script
        for script in ("DIGIT", "LATIN")
        if sizes[script] < recipe.guest_share * sizes.total()
        and (not gaps[script] or cuts[script] < recipe.guest_cuts * gaps[script])
    }


def word_gains(text, path, gains, may_cut, reach=2):
    """Multiply, over the units, the greatest gain of a word that the path agrees with there.

    It must agree on the unit's state, and on those of `reach` units of the word before it.
    """
    best = [1.0] * len(text)
    for start, stop in product(range(len(text) + 1), repeat=2):
        word = fold(text[start:stop])
        if word in gains and may_cut(start) and may_cut(stop):
            for place in range(len(word)):
                first = max(place - reach, 0)
                if path[start + first : start + place + 1] == states_of([word])[first : place + 1]:
                    best[start + place] = max(best[start + place], gains[word])
    return math.prod(best)


def lexicon_gain(n_words, occurrences, recipe):
    return 1 + recipe.lexicon_mass / max(n_words, 100) / (1 + occurrences)


class ReferenceSegmenter:
    def __init__(self, y, weights, smoothing, recipe, lexicon=()):
        weights = [weight * len(weights) / sum(weights) for weight in weights]
        self.smoothing, self.recipe = smoothing, recipe
        self.guests = guest_scripts(y, weights, recipe)

        # Each table maps a history to the counts of what follows it.
        self.trigrams, words = table(), Counter()
        for row, weight in zip(y, weights, strict=True):
            for a, b, c in self.triples("".join(row), states_of(row)):
                self.trigrams[a, b][c] += weight
            for word in row:
                words[fold(word)] += weight
        self.bigrams = table()
        for (_, b), following in self.trigrams.items():
            for c, count in following.items():
                self.bigrams[b][c] += min(count, 1)
        # One row for each type of bigram. All that follows counts these.
        types = [(b, c, min(n, 1)) for b, row in self.bigrams.items() for c, n in row.items()]
        self.unigrams, self.steps_from, self.steps = table(), table(), Counter()
        self.states = table()
        for b, c, count in types:
            self.unigrams[b[1]][c] += count
            self.steps_from[b][c[1]] += count
            self.steps[b[1], c[1]] += count
            self.states[c[0]][c[1]] += count
        self.units = set(self.states)
        self.kinds = {self.kind(unit) for unit in self.units}
        self.by_classes, self.by_kinds = table(), table()
        for b, c, count in types:
            self.by_classes[self.unit_class(b[0]), self.unit_class(c[0])][b[1], c[1]] += count
            self.by_kinds[self.kind(b[0]), self.kind(c[0])][starts(c[1])] += count

        self.count_changes()
        self.training_gains = {
            word: self.training_gain(word, count)
            for word, count in words.items()
            if 2 <= len(word) <= 24
        }
        entries = Counter()
        for word in lexicon:
            entries[fold(word)] += lexicon[word] if isinstance(lexicon, dict) else 0
        self.gains = self.training_gains | {
            word: self.training_gains.get(word, 1) * self.entry_gain(word, entries)
            for word in entries
        }

    def training_gain(self, word, count):
        recipe, k = self.recipe, self.recipe.reliability.backoff
        gain = recipe.word_gain**3 * recipe.length_gain ** (min(len(word), recipe.long_word) - 2)
        reliability = (count + k) / (max(count, self.occurrences(word)) + k)
        power = 2 * recipe.reliability.power / len(word)
        return max(gain ** min(count, 1) * reliability**power, 1)

    def entry_gain(self, word, entries):
        occurrences = self.occurrences(word)
        gain = lexicon_gain(len(entries), occurrences, self.recipe)
        if not entries.total():
            return gain
        share = entries[word] / entries.total() * min(len(entries) / 100, 1)
        alone = math.sqrt(self.product(word, states_of([word])))
        added = self.recipe.count_weight * share / (1 + occurrences) ** 2
        return gain * min((1 + added / alone) ** (2 / len(word)), 1e5)

    def group(self, unit):
        """A mark that training saw is a group of its own. Other units go by their script."""
        if unit == BOUNDARY:
            return BOUNDARY, None
        script = self.kind(unit)[0]
        return script, unit if script is None and unit in self.units else None

    def count_changes(self):
        self.by_bigram, self.by_groups, self.by_scripts = table(), table(), table()
        self.votes, totals = table(), table()
        for (_, (b, state)), following in self.trigrams.items():
            for (c, _), count in following.items():
                self.by_bigram[b, c, starts(state)][ends(state)] += count
        for (b, c, begins), counts in self.by_bigram.items():
            left, right = self.group(b), self.group(c)
            for cut, count in counts.items():
                self.by_groups[left, right, begins][cut] += min(count, 1)
                self.by_scripts[left[0], right[0]][cut] += count
                totals[left, right][cut] += count
        for (left, right), counts in totals.items():
            for cut, count in counts.items():
                self.votes[left[0], right[0]][cut] += count / max(counts.total(), 1)

    def change(self, b, c):
        (b, state), c, factor = b, c[0], self.recipe.change
        left, right = self.group(b), self.group(c)
        if left == right and left[0] not in (None, BOUNDARY):
            return 1

        def drawn(counts, k, prior):
            return [(counts[cut] + k * prior[cut]) / (counts.total() + k) for cut in (0, 1)]

        tables = self.by_scripts, self.votes
        joins = min(drawn(counts[left[0], right[0]], 2, [0.5, 0.5])[0] for counts in tables)
        shares = [joins, 1 - joins]
        shares = drawn(self.by_groups[left, right, starts(state)], factor.backoff, shares)
        shares = drawn(self.by_bigram[b, c, starts(state)], self.recipe.change_count, shares)
        return (shares[ends(state)] / max(shares)) ** factor.power

    def units_of(self, text):
        folds_latin = "LATIN" in self.guests
        return [ANY_LATIN if folds_latin and script_of(c) == "LATIN" else c for c in fold(text)]

    def triples(self, text, path):
        padded = [EDGE, EDGE, *zip(self.units_of(text), path, strict=True), EDGE]
        return zip(padded, padded[1:], padded[2:], strict=False)

    def occurrences(self, word):
        units, counts = self.units_of(word), Counter()
        width = min(len(units), 3)
        for (a, b), following in self.trigrams.items():
            for c, count in following.items():
                counts[(a[0], b[0], c[0])[-width:]] += count
        return min(counts[tuple(units[i : i + width])] for i in range(len(units) - width + 1))

    @staticmethod
    def kind(unit):
        if unit == BOUNDARY:
            return BOUNDARY
        character = "a" if unit == ANY_LATIN else unit
        category = unicodedata.category(character)
        return script_of(character), category if character.isalnum() else category[0]

    def unit_class(self, unit):
        alone = (self.states[unit]["S"] + 0.1) / (self.states[unit].total() + 1)
        return self.kind(unit), sum(alone >= edge for edge in self.recipe.alone_bins)

    def kneser_ney(self, counts, outcome, discounts, lower):
        def discount(count):
            once, more = discounts
            usual = once * min(count, 1) + (more - once) * min(max(count - 1, 0), 1)
            return count and count / (1 + (count - usual) / (usual * self.smoothing))

        if not counts:
            return lower
        given_up = sum(map(discount, counts.values()))
        return (counts[outcome] - discount(counts[outcome]) + given_up * lower) / counts.total()

    def language_model(self, a, b, c):
        """P(c | a, b)."""
        recipe, k = self.recipe, self.recipe.step_count
        after = [self.steps[step] + k for step in STEPS if step[0] == b[1]]
        step = (self.steps[b[1], c[1]] + k) / sum(after)
        uniform = step / (len(self.units) + len(self.kinds) + 1)
        unigram = self.kneser_ney(self.unigrams[b[1]], c, recipe.unit_discounts, uniform)
        seen, factor = self.steps_from[b], recipe.step_after_unit
        k = factor.backoff * self.smoothing
        odds = ((seen[c[1]] / step + k) / (seen.total() + k)) ** factor.power
        own, factor = self.states[c[0]], recipe.state_of_unit
        prior = sum(n for step, n in self.steps.items() if step[1] == c[1]) / self.steps.total()
        odds *= (
            (own[c[1]] / prior + factor.backoff) / (own.total() + factor.backoff)
        ) ** factor.power
        odds *= recipe.backoff_odds[PAIRS.index(b[1] + c[1])]
        bigram = self.kneser_ney(self.bigrams[b], c, recipe.discounts, unigram * odds)
        return self.kneser_ney(self.trigrams[a, b], c, recipe.discounts, bigram)

    def step_prior(self, step):
        return (self.steps[step] + 1) / (self.steps.total() + len(STEPS))

    def gap(self, b, c):
        cut, factor = starts(c[1]), self.recipe.gap
        prior = sum(self.step_prior(step) for step in STEPS if starts(step[1]) == cut)
        counts = self.by_kinds[self.kind(b[0]), self.kind(c[0])]
        by_kinds = (counts[cut] + 2 * prior) / (counts.total() + 2)
        counts, k = Counter(), factor.backoff * self.smoothing
        for first, second in STEPS:
            counts[starts(second)] += self.bigrams[b[0], first][c[0], second]
        return ((counts[cut] + k * by_kinds) / (counts.total() + k)) ** factor.power

    def classes(self, b, c):
        step, factor = (b[1], c[1]), self.recipe.classes
        counts = self.by_classes[self.unit_class(b[0]), self.unit_class(c[0])]
        odds = counts[step] / self.step_prior(step) + factor.backoff
        return (odds / (counts.total() + factor.backoff)) ** factor.power

    def product(self, text, path):
        """Multiply all the factors but the words' gains."""
        triples = [*self.triples(text, path)]
        weight = math.prod(self.language_model(*triple) for triple in triples)
        for b, c in [(EDGE, EDGE), *((b, c) for _, b, c in triples)]:
            weight *= self.gap(b, c) * self.classes(b, c) * self.change(b, c)
            weight *= self.recipe.cut_odds ** ends(c[1])
        return weight

    def paths(self, text, with_lexicon=True):
        """Return the weight of each sequence of states that the rules allow."""
        scripts = [None, *map(script_of, text), None]

        def may_cut(gap):
            return scripts[gap] != scripts[gap + 1] or scripts[gap] not in self.guests

        gains, weights = self.gains if with_lexicon else self.training_gains, {}
        for cuts in product((False, True), repeat=len(text) - 1):
            edges = [0, *(gap for gap, cut in enumerate(cuts, 1) if cut), len(text)]
            if not all(map(may_cut, edges)):
                continue
            path = states_of(text[start:stop] for start, stop in pairwise(edges))
            weights[path] = math.sqrt(
                word_gains(text, path, gains, may_cut) * self.product(text, path)
            )
        return weights

    def log_likelihood(self, text):
        n_classes = sum(unit in ("0", ANY_LATIN) for unit in self.units_of(text))
        total = sum(self.paths(text, with_lexicon=False).values())
        return 2 * math.log(total) - n_classes * math.log(1000)
