"""The default tagger: a second-order lattice over each token's candidates."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from skhmm._compile import inlined, kernel, unsigned
from skhmm._inference.forward import best_paths
from skhmm._inference.lattice import Lattice, chain, chain_steps, layer_bounds, set_layer
from skhmm._models.candidates import (
    CANDIDATE,
    LEAST_ODDS,
    Candidates,
    find_candidates,
    no_candidates,
    owners_of,
    widen,
)
from skhmm._models.contexts import NEXT, PLACES, PREVIOUS, Contexts, TagChain, WordPairs
from skhmm._models.counts import Layout, Tallies, Tally, share
from skhmm._models.entries import Entries, read_entry
from skhmm._models.guesser import build_guesser
from skhmm._models.interface import UNFIXED, fix_labels
from skhmm._text.characters import character_table
from skhmm._text.checks import Rows
from skhmm._text.hashing import ABSENT, Spans, find, find_spans, index_spans, pair_key, pair_keys
from skhmm._text.schemes import standalone
from skhmm._text.symbols import INTEGER_MARK, spell

_NO_TABLE = np.empty((0, 0))


class Tokens(NamedTuple):
    spans: Spans
    words: np.ndarray  # int64: places in the vocabulary, or ABSENT


class ContextualTagger:
    layout: Layout = {
        "emissions": tuple((name, at) for at in (-1, 0) for name in ("symbols", "labels")),
        "transitions": tuple(("labels", at) for at in (-2, -1, 0)),
    }
    prunes = True

    def __init__(self, tallies: Tallies, legal: np.ndarray, smoothing: float) -> None:
        self.legal = legal
        self._vocabulary = spell([tallies.vocabulary("symbols")])
        self._table = index_spans(self._vocabulary)[0]
        n_words, n_tags = len(self._vocabulary.starts), tallies.n_labels
        alone = np.flatnonzero(standalone(legal))
        self._standalone = alone if len(alone) else np.arange(n_tags)

        tag_chain = TagChain(tallies.label_pairs(relative=True), smoothing)
        self._prior = tag_chain.prior[:-1] / tag_chain.prior[:-1].sum()
        following = tag_chain.following[:, :-1] * legal[:, :-1]
        self.transitions = share(following, following.sum(axis=1, keepdims=True))

        pairs = WordPairs(_boundary_last(tallies, "emissions", n_words, n_tags, n_words, n_tags))
        cells = pairs.cells.select(pairs.cells.columns[0] < n_words)
        self._word_counts = np.bincount(cells.columns[0], cells.counts, n_words)
        self._guesser, classes = build_guesser(self._vocabulary, cells, self._prior, smoothing)
        # The boundary has a class of its own.
        classes = np.append(classes, len(self._guesser.masses))
        neighbours, self._context_rows = pairs.neighbours(tag_chain, classes)
        trigrams = tag_chain.trigrams(_boundary_last(tallies, "transitions", *[n_tags] * 3))
        self._contexts = Contexts(
            tag_chain.columns, tag_chain.bigrams(legal), *trigrams, neighbours
        )

        every_word = Tokens(self._vocabulary, np.arange(n_words))
        words, offsets, cells = self._candidates(every_word, no_candidates())
        keys = pair_keys(np.array([n_words, classes[-1]]), np.array(n_tags))
        rows = [self._context_rows[self._context_rows[:, 0] == key, 1] for key in keys]
        self._boundary = np.array([(n_tags, np.concatenate(rows)[0], 1)], CANDIDATE)
        self._known = Candidates(
            np.append(words, n_words),
            np.append(offsets, offsets[-1] + 1),
            np.append(cells, self._boundary),
        )
        self._pairs = pairs.entries(tag_chain, self._known)

    def read(self, rows: Rows, first: int) -> Tokens:
        spans = spell(rows, first)
        return Tokens(spans, find_spans(self._table, self._vocabulary, spans))

    def _candidates(
        self, tokens: Tokens, known: Candidates, table: np.ndarray = _NO_TABLE
    ) -> Candidates:
        characters = character_table(tokens.spans.codes)
        found = find_candidates(
            *tokens, known, characters, self._guesser, self._context_rows, self._standalone, table
        )
        return Candidates(tokens.words, *found)

    def lattice(
        self, tokens: Tokens, lengths: np.ndarray, fixed: np.ndarray | None, relaxed: bool
    ) -> Lattice:
        candidates = self._candidates(tokens, self._known)
        if relaxed:
            candidates = widen(candidates, self._legal_path(candidates, lengths, fixed))
        if fixed is not None:
            candidates = widen(candidates, fixed) if not relaxed else candidates
            wanted = fixed[owners_of(candidates)]
            candidates.cells["chance"] *= (wanted == UNFIXED) | (wanted == candidates.cells["tag"])
        return Lattice(*_weigh(self._contexts, self._pairs, self._known, lengths, candidates))

    def _legal_path(
        self, candidates: Candidates, lengths: np.ndarray, fixed: np.ndarray | None
    ) -> np.ndarray:
        """Find a way round dead ends, by a first-order chain in which every tag is a candidate."""
        weights = np.tile(self._prior * LEAST_ODDS, (len(candidates.words) + 1, 1))
        weights[owners_of(candidates), candidates.cells["tag"]] += candidates.cells["chance"]
        steps = chain_steps(self._contexts.bigrams.T.astype(np.float64))
        path, _ = best_paths(chain(lengths, fix_labels(weights, fixed), steps))
        return path if fixed is None else np.where(fixed == UNFIXED, path, fixed)

    @cached_property
    def _letter_log_chances(self) -> np.ndarray:
        """By code point, its log-probability in the spelling of a new word. NUL ends the word."""
        codes, starts, _ = self._vocabulary
        counts = np.bincount(codes, minlength=INTEGER_MARK + 1).astype(np.float64)
        counts[0] = len(starts)
        counts += np.count_nonzero(counts) / len(counts)
        return np.log(counts / counts.sum())

    def _word_log_chances(self, tokens: Tokens) -> np.ndarray:
        """Return log P(word). New words share as much as there are distinct ones in training."""
        (codes, starts, stops), letters = tokens.spans, self._letter_log_chances
        sums = np.append(0, np.cumsum(letters[codes]))
        n_types = np.minimum(self._word_counts, 1).sum()
        counts = np.append(np.maximum(self._word_counts, 1e-12), n_types)
        spelling = (sums[stops] - sums[starts] + letters[0]) * (tokens.words == ABSENT)
        return np.log(counts[tokens.words] / counts.sum()) + spelling

    def log_likelihoods(self, read: Tokens, lengths: np.ndarray, totals: np.ndarray) -> np.ndarray:
        sentences = np.arange(len(lengths)).repeat(lengths)
        return totals + np.bincount(sentences, self._word_log_chances(read), len(lengths))

    def emission_probabilities(self, read: Tokens) -> np.ndarray:
        table = np.empty((len(read.words), len(self._prior)))
        self._candidates(read, no_candidates(), table)
        chances = np.exp(np.maximum(self._word_log_chances(read), -600))
        return np.maximum(table, 1e-30) * chances[:, None] / self._prior


def _boundary_last(tallies: Tallies, name: str, *sizes: int) -> Tally:
    columns, counts = tallies.relative_rows(name)
    return Tally([np.where(c < 0, size, c) for c, size in zip(columns, sizes, strict=True)], counts)


@inlined
def _weigh_nodes(
    contexts: Contexts, before: np.ndarray, here: np.ndarray, weights: np.ndarray, node: int
) -> None:
    """Weigh each pair of candidates for two words in a row."""
    columns, neighbours = contexts.columns, contexts.neighbours
    for i in range(len(here)):
        t, context = unsigned(here[i].tag), unsigned(here[i].context)
        for j in range(len(before)):
            u = unsigned(before[j].tag)
            weight = np.float64(here[i].chance) * contexts.bigrams[t, u]
            weight *= neighbours[unsigned(before[j].context), NEXT, unsigned(columns[t])]
            weights[unsigned(node)] = weight * neighbours[context, PREVIOUS, unsigned(columns[u])]
            node += 1


@kernel
def _weigh(
    contexts: Contexts, pairs: Entries, known: Candidates, lengths: np.ndarray, tokens: Candidates
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return a lattice's arrays. A node is a token's candidate with one of the token before."""
    offsets, boundary, outside = tokens.offsets, known.cells[-1:], known.words[-1]
    bounds = layer_bounds(lengths)
    n_nodes, n_steps = 0, 0
    for sentence in range(len(lengths)):
        fan_in, groups, end = 1, 1, bounds[sentence + 1] - sentence - 1
        for token in range(bounds[sentence] - sentence, end + 1):
            fan_out = offsets[unsigned(token + 1)] - offsets[unsigned(token)] if token < end else 1
            n_nodes, n_steps = n_nodes + groups * fan_out, n_steps + fan_in * groups * fan_out
            fan_in, groups = groups, fan_out
    layers = np.empty((bounds[-1], 5), np.int32)
    labels, weights = np.empty(n_nodes, np.int32), np.empty(n_nodes, np.float64)
    steps = np.empty(n_steps, np.float32)

    node, step = 0, 0
    for sentence in range(len(lengths)):
        earlier, before, word_before, last = boundary, boundary, outside, bounds[sentence + 1] - 1
        for layer in range(bounds[sentence], last + 1):
            here, word, token = boundary, outside, unsigned(layer - sentence)
            if layer < last:
                here, word = tokens.cells[offsets[token] : offsets[token + 1]], tokens.words[token]
            entry = find(pairs.table, pair_key(word_before, word))
            _weigh_nodes(contexts, before, here, weights, node)
            while entry != ABSENT:
                places, factor, entry = read_entry(entry, pairs.more)
                weights[unsigned(node + places // PLACES * len(before) + places % PLACES)] *= factor
            set_layer(layers, layer, len(earlier), len(before), len(here), node, step)
            for i in range(len(here)):
                for j in range(len(before)):
                    row = contexts.trigram_rows[unsigned(here[i].tag), unsigned(before[j].tag)]
                    # The end is one node, so there the pairs' weights go on the steps.
                    factor = 1.0 if layer < last else min(max(weights[node], 1e-20), 1e20)
                    factor *= weights[unsigned(node)] > 0
                    for k in range(len(earlier)):
                        column = unsigned(contexts.columns[unsigned(earlier[k].tag)])
                        steps[unsigned(step)] = factor * contexts.trigrams[unsigned(row), column]
                        step += 1
                    labels[unsigned(node)] = here[i].tag
                    node += 1
            if layer == last:
                size = len(earlier) * len(before)
                set_layer(layers, last, size, 1, 1, node - 1, step - size)
                weights[node - 1] = 1.0
            earlier, before, word_before = before, here, word
    return bounds, layers, labels, weights, steps
