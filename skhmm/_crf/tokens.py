"""The features of words, and of any further columns that come with them."""

import re
from collections.abc import Sequence
from copy import copy
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from skhmm._crf.columns import column_templates, name_values, read_column, split_columns
from skhmm._crf.config import Column, CRFConfig
from skhmm._crf.evidence import Evidence, NamedFeatures, name_labels
from skhmm._crf.features import (
    MISSING,
    Features,
    Template,
    apply_templates,
    around,
    compile_templates,
    gated,
    hash_span,
    to_key,
    to_keys,
)
from skhmm._crf.gazetteer import (
    GAZETTEER_ATTRIBUTES,
    GAZETTEER_TEMPLATES,
    Gazetteer,
    uses_gazetteer,
)
from skhmm._crf.hmm_posteriors import POSTERIOR_ATTRIBUTES, POSTERIOR_TEMPLATES, with_hmm_posteriors
from skhmm._crf.initial import INIT_ATTRIBUTES, INIT_TEMPLATES
from skhmm._crf.weights import Weights
from skhmm._hmm.state import HMMState
from skhmm._hmm.tagger.model import ContextualTagger, TaggerTables
from skhmm._numba.compile import kernel, unsigned
from skhmm._structures.hashing import ABSENT, empty_table, find, index_keys
from skhmm._structures.spans import Spans
from skhmm._structures.symbols import INTEGER_MARK
from skhmm._unicode.characters import LOWER, character_table
from skhmm._unicode.spelling import LONGEST_AFFIX, hash_affixes, hash_shape
from skhmm._unicode.tokens import spell_tokens
from skhmm._validation.checks import Rows, Symbol, lengths_of
from skhmm._validation.symbols import normalised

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
# Whether the training text has a word as it is, in lower case and in any other case; and whether
# it begins its sentence. A capital means more on a word that is never seen without one.
CHUNK_TEMPLATES = (around("casings", 1), Template("casings shape"), Template("casings best"))
WORD_INIT_TEMPLATES = (
    *INIT_TEMPLATES,
    Template("best init_best"),
    Template("caseless init_best"),
    Template("shape init_best"),
    Template("caseless init_best[+1]"),
    Template("caseless init_best[-1]"),
)


def token_templates(
    columns: Sequence[Column], has_chunks: bool, has_init: bool, has_gazetteer: bool
) -> tuple[Template, ...]:
    """Return the templates that a new model gets."""
    further = map(column_templates, _names_of(columns), columns)
    return (
        *WORD_TEMPLATES,
        *chain.from_iterable(further),
        *CHUNK_TEMPLATES * has_chunks,
        *WORD_INIT_TEMPLATES * has_init,
        *GAZETTEER_TEMPLATES * has_gazetteer,
    )


def _names_of(columns: Sequence[Column]) -> list[str]:
    return [f"column{number + 1}" for number in range(len(columns))]


def _is_of_spelling(template: Template) -> bool:
    """Whether a word alone decides this feature, so that its summary can stand for it."""
    own = all(name in _SPELLING and not offset for name, offset in template.parts)
    plain = template.gate is None and template.value is None
    return own and plain and max(template.before, template.after) <= _REACH


class WordTables(NamedTuple):
    """A reader of plain words, for kernels."""

    hmm: TaggerTables
    labels: np.ndarray
    n_attributes: int
    templates: np.ndarray
    known: np.ndarray
    summaries: np.ndarray
    casings: np.ndarray
    casing_flags: np.ndarray  # Empty if no template needs them.


class TokenReader:
    """Describes tokens. `hmm` reads their first column, and `labels` renumbers its tags."""

    def __init__(self, config: CRFConfig, hmm: HMMState, labels: np.ndarray) -> None:
        self._config, self._labels = config, labels
        self._hmm: ContextualTagger = hmm.model
        self._form = config.normal_forms[0]
        self._gazetteer: Gazetteer | None = None
        templates = [
            t._replace(gate="spelt") if _is_of_spelling(t) else t for t in config.templates
        ]
        self._attributes = [*_ATTRIBUTES, *_names_of(config.columns)]
        self._attributes += () if config.init is None else INIT_ATTRIBUTES
        self._attributes += GAZETTEER_ATTRIBUTES if uses_gazetteer(config.templates) else ()
        self._casings = None
        if any(name == "casings" for t in config.templates for name, _ in t.parts):
            self._attributes.append("casings")
            self._casings = _Casings(hmm.counts.vocabularies["symbols"])
        self._templates = compile_templates([_SUMMARY, *templates], self._attributes)
        self._of_spelling = self._templates[1:][[*map(_is_of_spelling, config.templates)]]
        # The words that have a summary: a hash table of their numbers, and their attributes.
        self._known = _no_summaries()

    def summarise(self, words: Sequence[Symbol], weights: Weights) -> Weights:
        """From now on, give these words one feature for their spelling. Returns weights with those.

        The scores stay the same, and take less than half as many look-ups.
        """
        width = 2 * _REACH + 1
        words = words[: _MOST_SUMMARY_CELLS // (width * len(weights.legal))]
        alone = _spell_alone(words, self._form)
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

    def tables(self) -> WordTables | None:
        """Return all that it reads by, unless there is more to a token than its word."""
        config, casings = self._config, self._casings
        if (
            config.n_columns
            or config.init
            or uses_gazetteer(config.templates)
            or self._form != "NFC"
        ):
            return None
        flags = (
            (casings.table, casings.flags) if casings else (empty_table(0), np.empty(0, np.int64))
        )
        described = self._labels, len(self._attributes), self._templates
        return WordTables(self._hmm.tables, *described, *self._known, *flags)

    def with_gazetteer(self, gazetteer: Gazetteer | None) -> "TokenReader":
        reader = copy(self)
        reader._gazetteer = gazetteer
        return reader

    def __call__(self, rows: Rows, first: int) -> Features:
        lengths = lengths_of(rows)
        attributes, own = self._read(rows, first, lengths, self._known)
        features = apply_templates(self._templates, attributes, lengths)
        for part in own:
            features = features.beside(part.features)
        return features

    def _read(
        self, rows: Rows, first: int, lengths: np.ndarray, known: tuple[np.ndarray, np.ndarray]
    ) -> tuple[np.ndarray, list[NamedFeatures]]:
        """Return the table of attributes, and the features that no template makes."""
        config, own = self._config, []
        words, *others = split_columns(rows, config.n_columns, first)
        read = self._hmm.read(words, first)
        lattice = self._hmm.lattice(read, lengths, None, False)
        attributes = with_hmm_posteriors(lattice, self._labels, len(self._attributes))
        spans = read.spans if self._form == "NFC" else spell_tokens(words, first, self._form)
        describe_words(character_table(spans.codes), spans, *known, attributes)
        for number, column in enumerate(config.columns):
            reading = read_column(column, others[number], number + 1, first, self._form)
            attributes[:, _FURTHER_COLUMNS + number] = reading.attribute
            own += [] if reading.own is None else [reading.own]
        if config.init is not None:
            given = words if config.init.reads_words else rows
            attributes[:, self._place(INIT_ATTRIBUTES)] = config.init.attributes(given, first)
        if self._gazetteer is not None:
            attributes[:, self._place(GAZETTEER_ATTRIBUTES)] = self._gazetteer.attributes(words)
        if self._casings is not None:
            attributes[:, -1] = self._casings.of(attributes[:, CASELESS], read.words, lengths)
        return attributes, own

    def _place(self, names: Sequence[str]) -> slice:
        start = self._attributes.index(names[0])
        return slice(start, start + len(names))

    def evidence(self, row: Sequence[Any], classes: Sequence[Symbol]) -> Evidence:
        config = self._config
        attributes, own = self._read([row], 0, lengths_of([row]), _no_summaries())
        table = dict(zip(self._attributes, attributes.T, strict=True))
        [words], *others = split_columns([row], config.n_columns)
        shown = name_labels(table, "", classes) | _name_spelling(words)
        for name, column, [values] in zip(
            _names_of(config.columns), config.columns, others, strict=True
        ):
            shown[name] = name_values(column, values, table[name])
        if config.init is not None:
            shown |= name_labels(table, "init_", config.init.classes)
        if self._casings is not None:
            shown["casings"] = _Casings.names(table["casings"])
        if self._gazetteer is not None:
            shown |= zip(GAZETTEER_ATTRIBUTES, self._gazetteer.names([words]), strict=True)
        return Evidence(config.templates, table, shown, own)


class _Casings:
    """In which cases a vocabulary has each word."""

    _FLAGS = ("seen", "seen in lower case", "seen with capitals", "first")

    def __init__(self, words: Sequence[Symbol]) -> None:
        caseless = _spell_alone(words, "NFC")[:, CASELESS]
        self.table, numbers, firsts = index_keys(to_keys(caseless))
        self.flags = np.zeros(len(firsts) + 1, np.int64)  # The last is for any other word.
        is_lower = np.array([str(word) == str(word).lower() for word in words])
        np.bitwise_or.at(self.flags, numbers, np.where(is_lower, 2, 4))

    def of(self, caseless: np.ndarray, places: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """`places` are those of the tokens in the vocabulary."""
        return find_casings(self.table, self.flags, caseless.copy(), places, lengths)

    @classmethod
    def names(cls, attribute: np.ndarray) -> list[str]:
        rows = ((value - 1) >> np.arange(len(cls._FLAGS)) & 1 for value in attribute)
        return [", ".join(compress(cls._FLAGS, row)) or "unseen" for row in rows]


@kernel
def find_casings(
    table: np.ndarray,
    flags: np.ndarray,
    hashes: np.ndarray,
    places: np.ndarray,
    lengths: np.ndarray,
) -> np.ndarray:
    stop = 0
    for length in lengths:
        start, stop = stop, stop + length
        for token in range(start, stop):
            cases = flags[find(table, to_key(hashes[token], 0))]
            hashes[token] = 1 + (places[token] != ABSENT) + cases + 8 * (token == start)
    return hashes


def _spell_alone(words: Sequence[Symbol], form: Any) -> np.ndarray:
    """Return the attributes that these words have wherever they are."""
    spans = spell_tokens([words], 0, form)
    attributes = np.zeros((len(words), _FURTHER_COLUMNS), np.int64)
    describe_words(character_table(spans.codes), spans, *_no_summaries(), attributes)
    return attributes


def _no_summaries() -> tuple[np.ndarray, np.ndarray]:
    return empty_table(0), np.empty((0, _FURTHER_COLUMNS), np.int64)


def _name_spelling(words: Sequence[Symbol]) -> dict[str, Sequence[Any]]:
    """Return what `describe_words` hashes, as people write it."""
    texts = normalised(map(str, words))
    lower = [text.lower() for text in texts]
    folded = [re.sub(r"\d", "0", text) for text in lower]
    kinds = ["".join(map(_name_kind, text)) for text in texts]
    return {
        "word": words,
        "caseless": folded,
        "shape": [re.sub(r"(.)\1+", r"\1", shape) for shape in kinds],
        "full_shape": [re.sub(rf"((.)\2{{{_LONG_RUN - 1}}})\2+", r"\1", shape) for shape in kinds],
        "second_letter": [text[1:2] for text in lower],
        **{f"ending{size}": [text[-size:] for text in lower] for size in _SIZES},
        **{f"beginning{size}": [text[:size] for text in folded] for size in _SIZES},
    }


def _name_kind(character: str) -> str:
    if not character.isalnum():
        return character
    return "0" if character.isnumeric() else "X" if character.isupper() else "x"


@kernel
def describe_words(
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
