"""The default tagger: a second-order lattice over each token's candidates."""

from typing import NamedTuple

import numpy as np

from skhmm._decoding.interface import PRUNED_SHARE, UNFIXED, TagModel, fix_labels
from skhmm._hmm.classic import additive_transitions
from skhmm._hmm.counts import CountsView
from skhmm._hmm.model import ContextualHMM
from skhmm._hmm.tagger.candidates import (
    CANDIDATE,
    NO_CONTEXT,
    RARE_PROB,
    Candidates,
    TagFacts,
    find_candidates,
    no_candidates,
    owners_of,
    widen,
)
from skhmm._hmm.tagger.contexts import Contexts, TagChain, WordPairs
from skhmm._hmm.tagger.guesser import Guesser, build_guesser
from skhmm._hmm.tagger.lattice import build_lattice
from skhmm._hmm.tagger.recipe import TaggerRecipe
from skhmm._hmm.tagger.word_probs import WordProbs
from skhmm._inference.forward import any_dead_end, best_paths
from skhmm._inference.lattice import NO_FAINT_STEP, Lattice, chain, chain_steps
from skhmm._inference.posteriors import posteriors, spare_for_pruned
from skhmm._numba.compile import DirectCall, kernel
from skhmm._structures.entries import Entries
from skhmm._structures.hashing import pair_keys
from skhmm._structures.spans import Spans, find_spans, index_spans
from skhmm._structures.symbols import join_tokens, spell, with_ends
from skhmm._unicode.characters import CHARACTERS, Characters, character_table, is_ready
from skhmm._unicode.tokens import spell_tokens
from skhmm._validation.checks import Rows, lengths_of
from skhmm._validation.schemes import standalone

_NO_TABLE = np.empty((0, 0))
# The pseudo-count in `transitions`. People read that table, so it stays close to the counts.
_SHOWN_COUNT = 0.01


class Tokens(NamedTuple):
    spans: Spans
    words: np.ndarray  # int64: places in the vocabulary, or ABSENT


class TaggerTables(NamedTuple):
    places: np.ndarray  # a hash table of the vocabulary
    vocabulary: Spans
    known: Candidates
    guesser: Guesser
    facts: TagFacts
    contexts: Contexts
    pairs: Entries


class ContextualTagger(ContextualHMM, TagModel):
    default_recipe = TaggerRecipe()
    prunes = True

    def __init__(
        self, view: CountsView, legal: np.ndarray, smoothing: float, recipe: TaggerRecipe
    ) -> None:
        self.legal = legal
        vocabulary = spell([view.vocabulary("symbols")])
        n_words, n_tags = len(vocabulary.starts), view.n_labels

        tag_chain = TagChain(view, smoothing, recipe)
        self._prior = tag_chain.prior[:-1] / tag_chain.prior[:-1].sum()
        self.transitions = additive_transitions(tag_chain.pairs, legal, _SHOWN_COUNT * smoothing)

        pairs = WordPairs(view, recipe)
        cells = pairs.cells.select((pairs.cells.columns[0] < n_words) & (pairs.cells.counts > 0))
        word_counts = np.bincount(cells.columns[0], cells.counts, n_words)
        self._word_probs = WordProbs(vocabulary, word_counts)
        guesser, classes = build_guesser(vocabulary, cells, self._prior, smoothing, recipe.guess)
        # The boundary has a class of its own.
        classes = np.append(classes, len(guesser.rows))
        neighbours, context_rows = pairs.neighbours(tag_chain, classes)
        contexts = Contexts(tag_chain.bigrams(legal), *tag_chain.trigrams(), neighbours)
        alone = np.flatnonzero(standalone(legal) & ~legal.all())
        least_odds = float(recipe.least_odds if legal.all() else recipe.least_chunk_odds)
        facts = TagFacts(context_rows, tag_chain.columns, alone, least_odds)

        every_word = Tokens(vocabulary, np.arange(n_words))
        words, offsets, found = _candidates(every_word, no_candidates(), guesser, facts)
        # The boundary's row is its word's or, if there was only one sentence, its class's.
        keys = pair_keys(np.array([n_words, classes[-1]]), np.array(n_tags))
        row = context_rows[np.isin(context_rows[:, 0], keys), 1].max(initial=NO_CONTEXT)
        boundary = np.array([(n_tags, tag_chain.columns[-1], row, 1)], CANDIDATE)
        known = Candidates(
            np.append(words, n_words),
            np.append(offsets, offsets[-1] + 1),
            np.append(found, boundary),
        )
        places, entries = index_spans(vocabulary)[0], pairs.entries(tag_chain, known)
        self.tables = TaggerTables(places, vocabulary, known, guesser, facts, contexts, entries)
        self._call, self._marginal_call = DirectCall(), DirectCall()

    def read(self, rows: Rows, first: int) -> Tokens:
        spans = spell_tokens(rows, first)
        return Tokens(spans, find_spans(self.tables.places, self.tables.vocabulary, spans))

    def best_path(self, rows: Rows) -> np.ndarray | None:
        if not (spans := join_tokens(rows)):
            return None
        return self._call(_tag, self.tables, CHARACTERS, *spans, lengths_of(rows), True, None)

    def marginals(self, rows: Rows) -> np.ndarray | None:
        if not (spans := join_tokens(rows)):
            return None
        call = self._marginal_call
        return call(_tag, self.tables, CHARACTERS, *spans, lengths_of(rows), None, self.legal)

    def lattice(
        self, tokens: Tokens, lengths: np.ndarray, fixed: np.ndarray | None, relaxed: bool
    ) -> Lattice:
        _, _, known, guesser, facts, contexts, pairs = self.tables
        candidates = _candidates(tokens, known, guesser, facts)
        if relaxed:
            path = self._legal_path(candidates, lengths, fixed)
            candidates = widen(candidates, path, facts.columns)
        if fixed is not None:
            for labels in fixed.T:
                candidates = widen(candidates, labels, facts.columns)
            wanted, tags = fixed[owners_of(candidates)], candidates.cells["tag"][:, None]
            candidates.cells["prob"] *= ((wanted == UNFIXED) | (wanted == tags)).any(axis=1)
        return Lattice(*build_lattice(contexts, pairs, known, lengths, candidates))

    def _legal_path(
        self, candidates: Candidates, lengths: np.ndarray, fixed: np.ndarray | None
    ) -> np.ndarray:
        """Find a legal path where the candidates allow none, by a first-order chain of all tags."""
        weights = np.tile(self._prior * RARE_PROB, (len(candidates.words) + 1, 1))
        weights[owners_of(candidates), candidates.cells["tag"]] += candidates.cells["prob"]
        steps = chain_steps(self.tables.contexts.bigrams.T.astype(np.float64))
        return best_paths(chain(lengths, fix_labels(weights, fixed), steps))[0]

    def log_likelihoods(self, read: Tokens, lengths: np.ndarray, totals: np.ndarray) -> np.ndarray:
        return totals + self._word_probs.log_sums(*read, lengths)

    def emission_probabilities(self, read: Tokens) -> np.ndarray:
        table = np.empty((len(read.words), len(self._prior)))
        _candidates(read, no_candidates(), self.tables.guesser, self.tables.facts, table)
        probs = np.exp(self._word_probs.log_sums(*read, np.ones_like(read.words)).clip(-600))
        return np.maximum(table, 1e-30) * probs[:, None] / self._prior


def _candidates(
    tokens: Tokens,
    known: Candidates,
    guesser: Guesser,
    facts: TagFacts,
    table: np.ndarray = _NO_TABLE,
) -> Candidates:
    characters = character_table(tokens.spans.codes)
    return Candidates(
        tokens.words, *find_candidates(*tokens, known, characters, guesser, facts, table)
    )


@kernel
def fused_lattice(
    tables: TaggerTables, characters: Characters, spans: Spans, lengths: np.ndarray
) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """Return the tokens' places in the vocabulary, and the fields of their lattice."""
    places, vocabulary, known, guesser, facts, contexts, pairs = tables
    words = find_spans(places, vocabulary, spans)
    found = find_candidates(spans, words, known, characters.table, guesser, facts, np.empty((0, 0)))
    return words, build_lattice(contexts, pairs, known, lengths, Candidates(words, *found))


@kernel
def _tag(
    tables: TaggerTables,
    characters: Characters,
    codes: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    lengths: np.ndarray,
    viterbi: bool | None,
    legal: np.ndarray | None,
) -> np.ndarray | None:
    """Return the best paths or, given `legal`, the marginals; or None if Python has to step in.

    That is so for a token with a NUL, text that fails `is_ready`, and a sentence with no path.
    One of the last two arguments is None, so that numba compiles only the other's branch.
    """
    spans = Spans(codes, *with_ends(codes, starts, stops))
    if len(spans.starts) != lengths.sum() or not is_ready(characters, codes):
        return None
    _, fields = fused_lattice(tables, characters, spans, lengths)
    if viterbi is not None:
        path, log_weights = best_paths(Lattice(*fields, NO_FAINT_STEP))
        return None if any_dead_end(log_weights) else path
    if legal is not None:
        table, totals = posteriors(Lattice(*fields, NO_FAINT_STEP), len(legal) - 1, np.empty(0))
        spare_for_pruned(table, lengths, legal, PRUNED_SHARE)
        return None if any_dead_end(totals) else table
    return None
