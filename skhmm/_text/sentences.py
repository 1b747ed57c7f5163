"""Where sentences end: a conditional random field over the gaps between words that may end one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skhmm._crf.features import Features, Template, apply_templates, compile_templates
from skhmm._crf.training import Schedule, Trainer
from skhmm._crf.weights import Weights
from skhmm._inference.forward import best_paths
from skhmm._inference.lattice import chain
from skhmm._inference.scores import to_weights
from skhmm._numba.compile import inlined, kernel, signed, unsigned
from skhmm._structures.hashing import ABSENT, empty_table, find, index_keys, mix, table_of
from skhmm._structures.once import once
from skhmm._structures.spans import Spans
from skhmm._unicode.characters import CATEGORY, NARROW, PUNCTUATION, character_table
from skhmm._unicode.spelling import LONGEST_AFFIX, hash_affixes, hash_shape

_ATTRIBUTES = (
    # Of a word: its spelling, the shapes of its first and last character, whether whitespace
    # follows, the tag that it mostly has, and whether a bracket or a quotation is open after it.
    *("word", "ending", "shape", "length", "opening", "closing", "spaced", "tag", "enclosed"),
    # Of the gap after it: its kind, whether it may end a sentence, and how far off the text's ends
    # are; and the same of the nearest gaps on each side that may end one.
    *("gap", "may_end", "from_start", "to_end", "last_gap", "from_last", "next_gap", "to_next"),
)
_WORD, _ENDING, _SHAPE, _LENGTH, _OPENING, _CLOSING, _SPACED, _TAG, _ENCLOSED = range(9)
_GAP, _MAY_END, _FROM_START, _TO_END, _LAST_GAP, _FROM_LAST, _NEXT_GAP, _TO_NEXT = range(9, 17)

_NAMES = (
    *("", "spaced", "closing", "opening[+1]", "closing opening[+1]", "gap"),
    *("word", "word[+1]", "word[-1] closing", "word word[+1]", "word gap", "closing word[+1]"),
    *("word[-1] word opening[+1]", "word[+1] word[+2]", "ending[-1] closing"),
    *("ending[+1] opening[+1]", "shape spaced shape[+1]", "shape[-1] length[-1] closing"),
    *("shape[-1] length[-1] spaced[-1] gap", "gap shape[+1] spaced[+1] opening[+2]"),
    *("closing[-1] closing", "closing[-2] closing[-1] gap", "opening[+1] spaced[+1] opening[+2]"),
    *("tag tag[+1] opening[+1]", "tag[-1] tag opening[+1]", "closing tag[+1]"),
    *("closing tag[+1] tag[+2]", "opening[+1] tag[+1] tag[+2] tag[+3]"),
    *("enclosed gap", "from_start gap", "to_end gap", "from_last gap"),
    *("last_gap from_last closing", "next_gap to_next closing"),
)
TEMPLATES = tuple(Template(name, gate="may_end") for name in _NAMES)
# How many words before and after its own a template may read.
_BEFORE, _AFTER = 2, 3
_SCHEDULE, _ALPHA = Schedule(rate=0.25, dropped=0.2, epochs=(10, 10)), 0.2
# A kind of gap is passed over if it was seen this often, and ended a sentence this seldom.
_ENOUGH_GAPS, _LEAST_SHARE = 50, 0.005
# A bracket or a quotation that stays open for more words than this is taken to be a stray.
_LONGEST_ENCLOSED = 60
_KEY_BITS = 2**60 - 1
_OPENERS, _CLOSERS, _QUOTES = (tuple(map(ord, marks)) for marks in ("([«“「『", ")]»”」』", '""'))
ANY_STEP = np.ones((3, 3), bool)


class Words(NamedTuple):
    """The words of some texts, in NFC. A gap between two spans is whitespace."""

    spans: Spans
    lengths: np.ndarray  # int64 (texts,): in words


@dataclass(frozen=True, eq=False)
class SentenceModel:
    templates: tuple[Template, ...]
    # Both have rows of a hash and a number: whether a kind of gap may end a sentence, and the tag
    # that a word mostly had.
    gaps: np.ndarray
    tags: np.ndarray
    weights: Weights

    @once
    def _tables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        templates = compile_templates(self.templates, _ATTRIBUTES)
        return templates, _hash_table(self.gaps), _hash_table(self.tags)

    def ends(self, words: Words) -> np.ndarray:
        """Mark the words that end a sentence. The last of each text does."""
        templates, *tables = self._tables
        places, features = _features(templates, words, *tables)
        nodes = to_weights(self.weights.scores(features))
        ends = np.zeros(len(words.spans.starts), bool)
        ends[places] = best_paths(chain(features.lengths, nodes, self.weights.steps))[0]
        ends[np.cumsum(words.lengths)[words.lengths > 0] - 1] = True
        return ends


def train_sentences(
    words: Words, ends: np.ndarray, tags: np.ndarray, weights: np.ndarray
) -> SentenceModel:
    """`ends` marks the words that end a sentence. Each word has a tag, and each text a weight."""
    nothing = np.empty(0, np.int64)
    near, attributes = _attributes(words, None, empty_table(0))
    inner = attributes[:, _MAY_END] > 0
    sides = ~attributes[inner, _CLOSING], attributes[np.roll(inner, 1), _OPENING]
    known = (
        _kinds_of_gap([attributes[inner, _GAP], *sides], ends[near[inner]]),
        _usual_tags(attributes[:, _WORD] & _KEY_BITS, tags[near]),
    )
    templates = compile_templates(TEMPLATES, _ATTRIBUTES)
    places, features = _features(templates, words, *map(_hash_table, known))
    used = features.lengths > 0
    if not used.any():  # Nothing says that a sentence ever ends inside a text.
        cells = nothing, nothing, nothing.astype(np.uint16), nothing.astype(np.float32)
        return SentenceModel((), *known, Weights(*cells, np.zeros((3, 3)), ANY_STEP))
    features = features._replace(lengths=features.lengths[used])
    trainer = Trainer(features, ends[places], ANY_STEP, _SCHEDULE)
    learnt = trainer.train(weights[used], _ALPHA, np.random.RandomState(0))
    return SentenceModel(TEMPLATES, *known, learnt)


def _kinds_of_gap(hashes: list[np.ndarray], ends: np.ndarray) -> np.ndarray:
    """Judge the kinds of gap that are known well enough, and the same for each of their sides.

    Any other gap may end a sentence only after what has ended one and, if it has no space, not
    before what never began one.
    """
    keys = np.concatenate(hashes) & _KEY_BITS
    _, numbers, firsts = index_keys(keys)
    counts = np.bincount(numbers)
    may_end = np.bincount(numbers, np.tile(ends, len(hashes))) >= _LEAST_SHARE * counts
    return np.column_stack([keys[firsts], may_end])[may_end | (counts >= _ENOUGH_GAPS)]


def _usual_tags(hashes: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """A word that was seen once gets none, so that training meets words without a tag too."""
    _, words, firsts = index_keys(hashes)
    _, cells, of_cells = index_keys(words * (tags.max(initial=0) + 1) + tags)
    by_count = of_cells[np.argsort(np.bincount(cells), kind="stable")]
    usual = np.zeros(len(firsts), np.int64)
    usual[words[by_count]] = tags[by_count]  # The commonest is written last.
    return np.column_stack([hashes[firsts], usual])[np.bincount(words) > 1]


def _hash_table(rows: np.ndarray) -> np.ndarray:
    table = table_of(rows[:, 0].copy())
    table[:, 1] = np.append(rows[:, 1], ABSENT)[table[:, 1]]
    return table


def _features(
    templates: np.ndarray, words: Words, gaps: np.ndarray, tags: np.ndarray
) -> tuple[np.ndarray, Features]:
    """Return the words after which a sentence may end, and the features of those alone."""
    near, attributes = _attributes(words, gaps, tags)
    rows, ends = np.flatnonzero(attributes[:, _MAY_END]), np.cumsum(words.lengths)
    features = apply_templates(templates, attributes, np.diff(near.searchsorted(ends), prepend=0))
    return near[rows], features._replace(
        lengths=np.diff(near[rows].searchsorted(ends), prepend=0),
        offsets=features.offsets[np.append(rows, len(near))],
    )


def _attributes(
    words: Words, gaps: np.ndarray | None, tags: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the words that are near a gap which may end a sentence, and their attributes.

    With no table of `gaps`, any inside a text may.
    """
    size = len(words.spans.starts)
    brief, attributes = np.empty((size, 4), np.int64), np.empty((size, len(_ATTRIBUTES)), np.int64)
    near, characters = np.empty(size, np.int64), character_table(words.spans.codes)
    _describe_gaps(characters, words, empty_table(0) if gaps is None else gaps, brief)
    if gaps is None:
        brief[:, 3] = ~np.isin(np.arange(1, size + 1), np.cumsum(words.lengths))
    count = _describe_words(characters, words, tags, brief, near, attributes)
    return near[:count], attributes[:count]


# Saved models hold hashes of the attributes, so their meanings must never change.
@kernel
def _describe_gaps(
    characters: np.ndarray, words: Words, gaps: np.ndarray, brief: np.ndarray
) -> None:
    """Give each word its opening, its closing, its gap, and whether that may end a sentence."""
    (codes, starts, stops), last = words.spans, 0
    for length in words.lengths:
        first, last = last, last + length
        following = signed(0)
        for word in range(last - 1, first - 1, -1):
            closing = hash_shape(characters, codes, stops[word] - 1, stops[word], 1)
            is_spaced = word + 1 < last and starts[word + 1] > stops[word]
            gap = mix(mix(closing, is_spaced), following)
            may_end = find(gaps, gap & _KEY_BITS)
            if may_end == ABSENT:
                may_begin = is_spaced or find(gaps, following & _KEY_BITS) != 0
                may_end = may_begin and find(gaps, ~closing & _KEY_BITS) > 0
            # What closes a bracket or a quotation belongs to the sentence that holds it.
            if word + 1 < last and characters[codes[starts[word + 1]], NARROW] in _CLOSERS:
                may_end = 0
            following = hash_shape(characters, codes, starts[word], starts[word] + 1, 1)
            brief[word, 0], brief[word, 1], brief[word, 2] = following, closing, gap
            brief[word, 3] = word + 1 < last and may_end != 0


@kernel
def _describe_words(
    characters: np.ndarray,
    words: Words,
    tags: np.ndarray,
    brief: np.ndarray,
    near: np.ndarray,
    attributes: np.ndarray,
) -> int:
    (codes, starts, stops), affixes = words.spans, np.empty(LONGEST_AFFIX, np.int64)
    last, count = 0, 0
    for length in words.lengths:
        first, last = last, last + length
        opened, is_quoted, earlier, its_row = -_LONGEST_ENCLOSED - 1, False, first - 1, -1
        n_near = brief[first : min(first + _BEFORE, last), 3].sum()
        for word in range(first, last):
            start, stop = starts[word], stops[word]
            mark = characters[unsigned(codes[start]), NARROW]
            is_open = word - opened <= _LONGEST_ENCLOSED
            if characters[unsigned(mark), CATEGORY] == PUNCTUATION:
                if mark in _CLOSERS or (mark in _QUOTES and is_open and is_quoted):
                    opened, is_open = -_LONGEST_ENCLOSED - 1, False
                    if word > first and earlier == word - 1 and start == stops[earlier]:
                        attributes[its_row, _MAY_END] = 0  # as for the closers that are known
                elif mark in _OPENERS or mark in _QUOTES:
                    opened, is_open, is_quoted = word, True, mark in _QUOTES
            n_near += brief[word + _BEFORE, 3] if word + _BEFORE < last else 0
            n_near -= brief[word - _AFTER - 1, 3] if word - _AFTER > first else 0
            if not n_near:
                continue
            row, near[count], size = attributes[count], word, stop - start
            row[_OPENING], row[_CLOSING], row[_GAP], row[_MAY_END] = brief[word]
            row[_WORD] = hash_affixes(characters, codes, start, size, 1, 1, True, affixes)
            row[_ENDING] = hash_affixes(
                characters, codes, stop - 1, min(size, 2), -1, 1, True, affixes
            )
            row[_SHAPE], row[_LENGTH] = hash_shape(characters, codes, start, stop, 1), min(size, 5)
            row[_SPACED] = 1 + (word + 1 < last and starts[word + 1] > stop)
            row[_TAG] = 2 + find(tags, row[_WORD] & _KEY_BITS)
            row[_ENCLOSED] = 1 + is_open + (is_open and is_quoted)
            row[_FROM_START], row[_TO_END] = _magnitude(word - first), _magnitude(last - 1 - word)
            row[_FROM_LAST], row[_LAST_GAP] = _magnitude(word - earlier), 1
            row[_TO_NEXT], row[_NEXT_GAP] = row[_TO_END], 1
            if row[_MAY_END]:
                if its_row >= 0:
                    before = attributes[its_row]
                    row[_LAST_GAP], before[_NEXT_GAP] = before[_GAP], row[_GAP]
                    before[_TO_NEXT] = row[_FROM_LAST]
                earlier, its_row = word, count
            count += 1
    return count


@inlined
def _magnitude(count: int) -> int:
    return 1 + (count > 0) + (count > 1) + (count > 2) + (count > 4) + (count > 8)
