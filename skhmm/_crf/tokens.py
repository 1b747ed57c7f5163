"""The features of words, and of any further columns that come with them."""

from functools import cache
from itertools import chain

import numpy as np

from skhmm._compile import kernel, unsigned
from skhmm._crf.features import (
    Features,
    Template,
    apply_templates,
    compile_templates,
    extend,
    hash_span,
    hash_spans,
    single,
)
from skhmm._crf.opinions import BEST, N_OPINIONS, OPINION_TEMPLATES, with_opinions
from skhmm._models.interface import TagModel
from skhmm._text.characters import (
    CATEGORY,
    DIGIT,
    LETTER,
    LOWER,
    MARK,
    N_CATEGORIES,
    SCRIPT,
    character_table,
)
from skhmm._text.checks import Rows, describe, lengths_of
from skhmm._text.hashing import Spans
from skhmm._text.symbols import INTEGER_MARK, spell

MAX_COLUMNS = 100

_LONGEST_AFFIX, _LONG_WORD, _LONG_RUN = 6, 12, 4
# The attributes. A shape gives each run of like characters once, and a full shape up to 4 times.
WORD, CASELESS, SHAPE, FULL_SHAPE, LENGTH, SECOND_LETTER, ENDINGS = range(
    N_OPINIONS, N_OPINIONS + 7
)
BEGINNINGS = ENDINGS + _LONGEST_AFFIX
_FURTHER_COLUMNS = BEGINNINGS + _LONGEST_AFFIX

_WORD_TEMPLATES = [
    Template([]),
    *OPINION_TEMPLATES,
    *map(single, (WORD, FULL_SHAPE, SECOND_LETTER)),
    single(CASELESS, 2),
    single(SHAPE, 1),
    single(LENGTH, 1),
    *(single(ENDINGS + size, int(size in (0, 2))) for size in range(_LONGEST_AFFIX)),
    *(single(BEGINNINGS + size, int(size == 0)) for size in range(_LONGEST_AFFIX)),
    Template([(CASELESS, -1), (CASELESS, 0)], before=1),
    Template([(SHAPE, -1), (SHAPE, 0), (SHAPE, 1)]),
    Template([(ENDINGS, 0), (LENGTH, 0)]),
    Template([(BEGINNINGS, 0), (LENGTH, 0)]),
    Template([(ENDINGS + 1, 0), (CASELESS, -1)]),
    Template([(ENDINGS + 1, 0), (ENDINGS + 1, 1)], after=1),
    Template([(CASELESS, 0), (BEST, 1), (BEST, 2)]),
    Template([(CASELESS, 0), (BEST, -1), (BEST, 1)]),
    Template([(CASELESS, 0), (BEST, 2)]),
    Template([(CASELESS, 0), (BEST, -2)]),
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

    def __init__(self, n_columns: int | None, hmm: TagModel, labels: np.ndarray) -> None:
        self._n_columns, self._hmm, self._labels = n_columns, hmm, labels

    def __call__(self, rows: Rows, first: int) -> Features:
        words, *others = split_columns(rows, self._n_columns, first)
        lengths, spans = lengths_of(rows), spell(words, first)
        lattice = self._hmm.lattice(self._hmm.read(words, first), lengths, None, False)
        attributes = with_opinions(lattice, self._labels, _FURTHER_COLUMNS + len(others))
        _describe(character_table(spans.codes), spans, attributes)
        for column, other in enumerate(others, _FURTHER_COLUMNS):
            attributes[:, column] = hash_spans(spell(other, first))
        return apply_templates(_templates(1 + len(others)), attributes, lengths)


@kernel
def _describe(characters: np.ndarray, words: Spans, attributes: np.ndarray) -> None:
    codes = words.codes
    for token in range(len(attributes)):
        start, stop = words.starts[token], words.stops[token]
        attributes[token, WORD] = attributes[token, CASELESS] = hash_span(codes, start, stop)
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
