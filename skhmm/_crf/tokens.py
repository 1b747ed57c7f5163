"""The features of words, and of any further columns that come with them."""

from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np

from skhmm._crf.features import (
    MISSING,
    Features,
    Template,
    apply_templates,
    compile_templates,
    extend,
    gated,
    hash_span,
    hash_spans,
    single,
    to_key,
    to_keys,
)
from skhmm._crf.hmm_posteriors import (
    BEST,
    IN_DOUBT,
    N_POSTERIOR_ATTRIBUTES,
    POSTERIOR_TEMPLATES,
    SECOND,
    with_hmm_posteriors,
)
from skhmm._crf.weights import Weights
from skhmm._hmm.tagger.model import ContextualTagger
from skhmm._numba.compile import kernel, unsigned
from skhmm._structures.hashing import ABSENT, empty_table, find, index_keys
from skhmm._structures.spans import Spans
from skhmm._structures.symbols import INTEGER_MARK, spell
from skhmm._unicode.characters import (
    CATEGORY,
    DIGIT,
    LETTER,
    LOWER,
    MARK,
    N_CATEGORIES,
    SCRIPT,
    character_table,
)
from skhmm._validation.checks import Rows, Symbol, describe, lengths_of

MAX_COLUMNS = 100

_LONGEST_AFFIX, _LONG_WORD, _LONG_RUN = 6, 12, 4
# The attributes. A shape gives each run of like characters once, and a full shape up to 4 times.
WORD, CASELESS, SHAPE, FULL_SHAPE, LENGTH, SECOND_LETTER = range(
    N_POSTERIOR_ATTRIBUTES, N_POSTERIOR_ATTRIBUTES + 6
)
# A word that has a summary is SUMMARISED, and any other word is SPELT.
SUMMARISED, SPELT, ENDINGS = range(SECOND_LETTER + 1, SECOND_LETTER + 4)
BEGINNINGS = ENDINGS + _LONGEST_AFFIX
_FURTHER_COLUMNS = BEGINNINGS + _LONGEST_AFFIX

# A summary is one feature whose weights are the sum of those of a word's spelling.
_REACH, _MOST_SUMMARY_CELLS = 2, 4_000_000
_SUMMARY = single(SUMMARISED, _REACH)

_WORD_TEMPLATES = [
    _SUMMARY,
    *POSTERIOR_TEMPLATES,
    *gated(
        SPELT,
        Template([]),
        *map(single, (WORD, FULL_SHAPE, SECOND_LETTER)),
        single(CASELESS, _REACH),
        single(SHAPE, 1),
        single(LENGTH, 1),
        *(single(ENDINGS + size, int(size in (0, 2))) for size in range(_LONGEST_AFFIX)),
        *(single(BEGINNINGS + size, int(size == 0)) for size in range(_LONGEST_AFFIX)),
        Template([(ENDINGS, 0), (LENGTH, 0)]),
        Template([(BEGINNINGS, 0), (LENGTH, 0)]),
    ),
    Template([(CASELESS, -1), (CASELESS, 0)], before=1),
    *gated(
        IN_DOUBT,
        Template([(SHAPE, -1), (SHAPE, 0), (SHAPE, 1)]),
        Template([(ENDINGS + 1, 0), (CASELESS, -1)]),
        Template([(ENDINGS + 1, 0), (ENDINGS + 1, 1)], after=1),
        Template([(CASELESS, 0), (BEST, 1), (BEST, 2)]),
        Template([(CASELESS, 0), (BEST, -1), (BEST, 1)]),
        Template([(CASELESS, 0), (BEST, 2)]),
        Template([(CASELESS, 0), (BEST, -2)]),
        # These are for names in scripts without capitals.
        Template([(BEGINNINGS, 0), (LENGTH, 0), (LENGTH, 1)], after=1),
        Template([(LENGTH, 0), (CASELESS, 1)]),
        Template([(LENGTH, 0), (CASELESS, -1)]),
        Template([(BEST, 0), (ENDINGS, 0)]),
        Template([(BEST, 0), (ENDINGS, 1)], after=1),
        Template([(BEST, 0), (SECOND, 0)], before=1, after=1),
    ),
]


@cache
def _templates(n_columns: int) -> np.ndarray:
    templates = list(_WORD_TEMPLATES)
    for column in range(_FURTHER_COLUMNS, _FURTHER_COLUMNS + n_columns - 1):
        templates += [
            single(column, 2),
            Template([(column, -1), (column, 0)], before=2, after=1),
            Template([(column, -2), (column, -1), (column, 0)], before=2),
            Template([(CASELESS, 0), (column, 0)], before=1, after=1),
            Template([(CASELESS, 0), (column, -1)], before=1),
            Template([(CASELESS, 0), (column, 1)], after=1),
        ]
    return compile_templates(templates)


def split_columns(rows: Rows, n_columns: int | None, first: int = 0) -> list[Rows]:
    """Return the sentences of each column. Plain tokens have None for their number of columns."""
    if n_columns is None:
        return [rows]
    tokens = list(chain.from_iterable(rows))
    if not ({tuple, list}.issuperset(map(type, tokens)) and {n_columns} >= {*map(len, tokens)}):
        for index, row in enumerate(rows, first):
            for position, token in enumerate(row):
                if not isinstance(token, tuple | list) or len(token) != n_columns:
                    raise TypeError(
                        f"Sentence {index} of X has {describe(token)} at position {position}; "
                        f"like the first training token, each must be a tuple of {n_columns} "
                        f"columns. Features that vary in number go in a dict."
                    )
    return [[[token[column] for token in row] for row in rows] for column in range(n_columns)]


class TokenReader:
    """Describes tokens. `hmm` reads their first column, and `labels` renumbers its tags."""

    def __init__(self, n_columns: int | None, hmm: ContextualTagger, labels: np.ndarray) -> None:
        self._n_columns, self._hmm, self._labels = n_columns, hmm, labels
        # The words that have a summary: a hash table of their numbers, and their attributes.
        self._known = empty_table(0), np.empty((0, _FURTHER_COLUMNS), np.int64)

    def summarise(self, words: Sequence[Symbol], weights: Weights) -> Weights:
        """From now on, give these words one feature for their spelling. Returns weights with those.

        The scores stay the same, and take less than half as many look-ups.
        """
        width = 2 * _REACH + 1
        words = words[: _MOST_SUMMARY_CELLS // (width * len(weights.legal))]
        spans, alone = spell([words]), np.zeros((len(words), _FURTHER_COLUMNS), np.int64)
        _describe(character_table(spans.codes), spans, *self._known, alone)
        # Each word in the middle of a sentence whose other positions have no attributes.
        attributes, lengths = (
            np.zeros((len(words) * width, alone.shape[1]), np.int64),
            np.full(len(words), width),
        )
        attributes[_REACH::width] = alone
        scores = weights.scores(apply_templates(_templates(1), attributes, lengths))[:-1]
        # The lowest bit keeps a hash from being MISSING.
        alone[:, SUMMARISED], alone[:, SPELT] = alone[:, WORD] | 1, MISSING
        table, _, firsts = index_keys(to_keys(alone[:, WORD]))
        self._known = table, alone[firsts]
        summaries = apply_templates(compile_templates([_SUMMARY]), alone, np.array([len(words)]))
        return weights.extended(summaries.keys[firsts], scores.reshape(len(words), -1)[firsts])

    def __call__(self, rows: Rows, first: int) -> Features:
        words, *others = split_columns(rows, self._n_columns, first)
        lengths, read = lengths_of(rows), self._hmm.read(words, first)
        lattice = self._hmm.lattice(read, lengths, None, False)
        attributes = with_hmm_posteriors(lattice, self._labels, _FURTHER_COLUMNS + len(others))
        _describe(character_table(read.spans.codes), read.spans, *self._known, attributes)
        for column, other in enumerate(others, _FURTHER_COLUMNS):
            attributes[:, column] = hash_spans(spell(other, first))
        return apply_templates(_templates(1 + len(others)), attributes, lengths)


@kernel
def _describe(
    characters: np.ndarray,
    words: Spans,
    table: np.ndarray,
    known: np.ndarray,
    attributes: np.ndarray,
) -> None:
    codes = words.codes
    for token in range(len(attributes)):
        start, stop = words.starts[token], words.stops[token]
        word = hash_span(codes, start, stop)
        number = find(table, to_key(word, 0))
        if number != ABSENT:
            for column in range(WORD, _FURTHER_COLUMNS):
                attributes[token, column] = known[unsigned(number), column]
            continue
        attributes[token, WORD], attributes[token, CASELESS], attributes[token, SPELT] = (
            word,
            word,
            1,
        )
        if start < stop and codes[start] == INTEGER_MARK:
            continue  # The digits of an integer token mean nothing.
        beginning = ending = shape = full_shape = 1
        last, run = -1, 0
        for offset in range(stop - start):
            code = unsigned(codes[unsigned(start + offset)])
            kind, lower = characters[code, CATEGORY], characters[code, LOWER]
            beginning = extend(beginning, ord("0") if kind == DIGIT else lower)
            if offset < _LONGEST_AFFIX:
                ending = extend(ending, characters[unsigned(codes[stop - 1 - offset]), LOWER])
                attributes[token, BEGINNINGS + offset] = beginning
                attributes[token, ENDINGS + offset] = ending
            if offset == 1:
                attributes[token, SECOND_LETTER] = lower
            if kind == LETTER:
                kind = N_CATEGORIES + characters[code, SCRIPT]
            elif kind >= MARK:
                kind = last if kind == MARK else 256 + lower  # Punctuation stands for itself.
            run, last = run + 1 if kind == last else 0, kind
            shape = extend(shape, kind) if run == 0 else shape
            full_shape = extend(full_shape, kind) if run < _LONG_RUN else full_shape
        attributes[token, CASELESS], attributes[token, LENGTH] = (
            beginning,
            min(stop - start, _LONG_WORD),
        )
        attributes[token, SHAPE], attributes[token, FULL_SHAPE] = shape, full_shape
