"""The features of words, and of any further columns that come with them."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from skhmm._crf.config import CRFConfig
from skhmm._crf.features import (
    MISSING,
    Features,
    Template,
    apply_templates,
    around,
    compile_templates,
    gated,
    hash_span,
    hash_spans,
    to_key,
    to_keys,
)
from skhmm._crf.hmm_posteriors import POSTERIOR_ATTRIBUTES, POSTERIOR_TEMPLATES, with_hmm_posteriors
from skhmm._crf.initial import INIT_ATTRIBUTES, INIT_TEMPLATES
from skhmm._crf.weights import Weights
from skhmm._hmm.tagger.model import ContextualTagger
from skhmm._numba.compile import kernel, unsigned
from skhmm._structures.hashing import ABSENT, empty_table, find, index_keys
from skhmm._structures.spans import Spans
from skhmm._structures.symbols import INTEGER_MARK
from skhmm._unicode.characters import LOWER, character_table
from skhmm._unicode.spelling import LONGEST_AFFIX, hash_affixes, hash_shape
from skhmm._unicode.tokens import spell_tokens
from skhmm._validation.checks import Rows, Symbol, describe, lengths_of

MAX_COLUMNS = 100

_LONG_WORD, _LONG_RUN = 12, 4
_SIZES = range(1, LONGEST_AFFIX + 1)
# A shape gives each run of like characters once, and a full shape up to four times.
_SPELLING = (
    *("word", "caseless", "shape", "full_shape", "length", "second_letter"),
    *(f"{affix}{size}" for affix in ("ending", "beginning") for size in _SIZES),
)
# A word that has a summary is "summarised", and any other word is "spelt".
_ATTRIBUTES = (*POSTERIOR_ATTRIBUTES, *_SPELLING, "summarised", "spelt")
WORD, CASELESS, SHAPE, FULL_SHAPE, LENGTH, SECOND_LETTER = map(_ATTRIBUTES.index, _SPELLING[:6])
ENDINGS, BEGINNINGS, SUMMARISED, SPELT = map(
    _ATTRIBUTES.index, ("ending1", "beginning1", "summarised", "spelt")
)
_FURTHER_COLUMNS = len(_ATTRIBUTES)

# A summary is one feature whose weights are the sum of those of a word's spelling.
_REACH, _MOST_SUMMARY_CELLS = 2, 4_000_000
_SUMMARY = around("summarised", _REACH)

WORD_TEMPLATES = (
    *POSTERIOR_TEMPLATES,
    *map(Template, ("", "word", "full_shape", "second_letter")),
    around("caseless", 2),
    around("shape", 1),
    around("length", 1),
    *(around(f"ending{size}", int(size in (1, 3))) for size in _SIZES),
    *(around(f"beginning{size}", int(size == 1)) for size in _SIZES),
    Template("ending1 length"),
    Template("beginning1 length"),
    Template("caseless[-1] caseless", before=1),
    *gated(
        "in_doubt",
        Template("shape[-1] shape shape[+1]"),
        Template("ending2 caseless[-1]"),
        Template("ending2 ending2[+1]", after=1),
        Template("caseless best[+1] best[+2]"),
        Template("caseless best[-1] best[+1]"),
        Template("caseless best[+2]"),
        Template("caseless best[-2]"),
        # These are for names in scripts without capitals.
        Template("beginning1 length length[+1]", after=1),
        Template("length caseless[+1]"),
        Template("length caseless[-1]"),
        Template("best ending1"),
        Template("best ending1[+1]", after=1),
        around("best second", 1),
    ),
)
WORD_INIT_TEMPLATES = (
    *INIT_TEMPLATES,
    Template("best init_best"),
    Template("caseless init_best"),
    Template("shape init_best"),
    Template("caseless init_best[+1]"),
    Template("caseless init_best[-1]"),
)


def token_templates(n_columns: int | None, has_init: bool) -> tuple[Template, ...]:
    """Return the templates that a new model gets."""
    templates = [*WORD_TEMPLATES, *WORD_INIT_TEMPLATES * has_init]
    for column in _further_columns(n_columns):
        templates += [
            around(column, 2),
            Template(f"{column}[-1] {column}", before=2, after=1),
            Template(f"{column}[-2] {column}[-1] {column}", before=2),
            around(f"caseless {column}", 1),
            Template(f"caseless {column}[-1]", before=1),
            Template(f"caseless {column}[+1]", after=1),
        ]
    return tuple(templates)


def _further_columns(n_columns: int | None) -> list[str]:
    return [f"column{number}" for number in range(1, n_columns or 1)]


def _is_of_spelling(template: Template) -> bool:
    """Whether a word alone decides this feature, so that its summary can stand for it."""
    own = all(name in _SPELLING and not offset for name, offset in template.parts)
    plain = template.gate is None and template.value is None
    return own and plain and max(template.before, template.after) <= _REACH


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

    def __init__(self, config: CRFConfig, hmm: ContextualTagger, labels: np.ndarray) -> None:
        self._n_columns, self._hmm, self._labels = config.n_columns, hmm, labels
        self._form = config.normal_forms[0]
        self._init = config.init
        templates = [
            t._replace(gate="spelt") if _is_of_spelling(t) else t for t in config.templates
        ]
        attributes = [*_ATTRIBUTES, *_further_columns(config.n_columns)]
        attributes += () if config.init is None else INIT_ATTRIBUTES
        self._templates = compile_templates([_SUMMARY, *templates], attributes)
        self._of_spelling = self._templates[1:][[*map(_is_of_spelling, config.templates)]]
        # The words that have a summary: a hash table of their numbers, and their attributes.
        self._known = empty_table(0), np.empty((0, _FURTHER_COLUMNS), np.int64)

    def summarise(self, words: Sequence[Symbol], weights: Weights) -> Weights:
        """From now on, give these words one feature for their spelling. Returns weights with those.

        The scores stay the same, and take less than half as many look-ups.
        """
        width = 2 * _REACH + 1
        words = words[: _MOST_SUMMARY_CELLS // (width * len(weights.legal))]
        spans, alone = (
            spell_tokens([words], 0, self._form),
            np.zeros((len(words), _FURTHER_COLUMNS), np.int64),
        )
        _describe(character_table(spans.codes), spans, *self._known, alone)
        # Each word in the middle of a sentence whose other positions have no attributes.
        attributes = np.zeros((len(words) * width, alone.shape[1]), np.int64)
        lengths = np.full(len(words), width)
        attributes[_REACH::width] = alone
        scores = weights.scores(apply_templates(self._of_spelling, attributes, lengths))[:-1]
        # The lowest bit keeps a hash from being MISSING.
        alone[:, SUMMARISED], alone[:, SPELT] = alone[:, WORD] | 1, MISSING
        table, _, firsts = index_keys(to_keys(alone[:, WORD]))
        self._known = table, alone[firsts]
        summaries = apply_templates(self._templates[:1], alone, np.array([len(words)]))
        return weights.extended(summaries.keys[firsts], scores.reshape(len(words), -1)[firsts])

    def __call__(self, rows: Rows, first: int) -> Features:
        words, *others = split_columns(rows, self._n_columns, first)
        lengths, read = lengths_of(rows), self._hmm.read(words, first)
        lattice = self._hmm.lattice(read, lengths, None, False)
        attributes = with_hmm_posteriors(lattice, self._labels, _FURTHER_COLUMNS + len(others))
        spans = read.spans if self._form == "NFC" else spell_tokens(words, first, self._form)
        _describe(character_table(spans.codes), spans, *self._known, attributes)
        for column, other in enumerate(others, _FURTHER_COLUMNS):
            attributes[:, column] = hash_spans(spell_tokens(other, first, self._form))
        if self._init is not None:
            given = words if self._init.reads_words else rows
            attributes = np.hstack([attributes, self._init.attributes(given, first)])
        return apply_templates(self._templates, attributes, lengths)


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
        row, size = attributes[token], stop - start
        row[WORD], row[CASELESS], row[SPELT] = word, word, 1
        if size and codes[start] == INTEGER_MARK:
            continue  # The digits of an integer token mean nothing.
        row[CASELESS] = hash_affixes(characters, codes, start, size, 1, 1, True, row[BEGINNINGS:])
        n_last = min(size, LONGEST_AFFIX)
        hash_affixes(characters, codes, stop - 1, n_last, -1, 1, False, row[ENDINGS:])
        row[SHAPE] = hash_shape(characters, codes, start, stop, 1)
        row[FULL_SHAPE] = hash_shape(characters, codes, start, stop, _LONG_RUN)
        row[LENGTH] = min(size, _LONG_WORD)
        if size > 1:
            row[SECOND_LETTER] = characters[codes[start + 1], LOWER]
