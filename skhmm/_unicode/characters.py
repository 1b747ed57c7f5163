"""What Unicode says about each character, in a table that kernels can read.

Describing all of Unicode takes seconds, so the table is filled a block at a time, as text needs it.
"""

import functools
import threading
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import regex

from skhmm._numba.compile import inlined, kernel, unsigned
from skhmm._structures.symbols import INTEGER_MARK, to_codes, to_text

# The columns: the character's NFKC form, if that is one character; that with all digits as "0";
# its lower case; its category, script and grapheme break class; and its part in NFC.
NARROW, FOLDED, LOWER, CATEGORY, SCRIPT, BREAK, COMPOSITION = range(7)

_CATEGORIES = (
    r"\p{Nd}",
    r"\P{Numeric_Type=None}",
    r"[\p{Lu}\p{Lt}]",
    *(rf"\p{{{name}}}" for name in ("Ll", "Lm", "Lo", "M", "P", "S")),
)
DIGIT, NUMERAL, UPPER_CASE, LOWER_CASE, MODIFIER, LETTER, MARK, PUNCTUATION, SIGN = range(9)
UNCLASSED, SPACE = 9, 10
N_CATEGORIES = 11

# Digits, then scripts that put spaces between words, then those that do not. Saved CRFs hold the
# numbers of scripts and categories, so those must never change.
_UNSPACED = (
    r"\p{Line_Break=SA}\p{Line_Break=ID}\p{Line_Break=CJ}\p{Line_Break=NS}\p{Common}\p{Han}"
    r"\p{Katakana}\p{Bopomofo}\p{Yi}\p{Tibetan}\p{Javanese}\p{Balinese}\p{Buginese}\p{Batak}"
)
_SPACED_SCRIPTS = (
    *(rf"\p{{{name}}}" for name in ("Nd", "Latin", "Cyrillic", "Greek", "Hangul", "Arabic")),
    *(rf"\p{{{name}}}" for name in ("Hebrew", "Devanagari", "Armenian", "Georgian")),
    rf"[^{_UNSPACED}]",
)
_SCRIPTS = (*_SPACED_SCRIPTS, r"\p{Han}", r"\p{Hiragana}", r"\p{Katakana}", r"\p{Thai}", r"\p{Any}")
DIGITS, LATIN = 0, 1
N_SPACED = len(_SPACED_SCRIPTS)
NO_SCRIPT = len(_SCRIPTS)  # Neither a letter nor a number.
N_SCRIPTS = NO_SCRIPT + 1

# The classes that UAX #29 cuts grapheme clusters by. An extender's part in Indic conjuncts is
# told apart, and line ends are controls like any other, since whitespace always cuts.
_BREAKS = (
    r"[\p{GCB=Control}\r\n]",
    r"\p{GCB=ZWJ}",
    r"(?=\p{GCB=Extend})\p{InCB=Linker}",
    r"(?=\p{GCB=Extend})\p{InCB=Extend}",
    r"\p{GCB=Extend}",
    r"\p{GCB=SpacingMark}",
    r"\p{GCB=Prepend}",
    r"\p{GCB=Regional_Indicator}",
    r"\p{Extended_Pictographic}",
    r"\p{InCB=Consonant}",
    *(rf"\p{{GCB={name}}}" for name in ("L", "V", "T", "LV", "LVT")),
    r"\p{InCB=Linker}",
)
CONTROL, JOINER, LINKER, CONJUNCT_EXTENDER, EXTENDER, SPACING_MARK, PREPEND = range(7)
FLAG_LETTER, PICTOGRAPH, CONSONANT, JAMO_L, JAMO_V, JAMO_T, HANGUL_LV, HANGUL_LVT = range(7, 15)
LONE_LINKER, PLAIN = 15, 16
# The context that UAX #29 needs, as bits. The text so far ends in: the first letter of a flag; a
# pictograph and any extenders; those and a joiner; an Indic linker and any of its extenders.
_HALF_FLAG, _PICTURE, _JOINED_PICTURE, _LINKED = 1, 2, 4, 8

# COMPOSITION is the combining class plus these bits: NFC never has the character; it may join the
# letter before it; something may join it.
_NEVER, _JOINS, _IS_JOINED = 256, 512, 1024

_MOST_MARKS = 1000
_BLOCK = 128
# A block's flags: its rows of the table are not filled yet; NFC may change its characters.
_UNFILLED, _UNSTABLE = 1, 2


class Characters(NamedTuple):
    table: np.ndarray  # int32 (code points, 7)
    blocks: np.ndarray  # uint8 (blocks,)


_table = np.zeros((INTEGER_MARK + 1, 7), np.int32)
_blocks = np.full(INTEGER_MARK // _BLOCK + 1, _UNFILLED, np.uint8)
CHARACTERS = Characters(_table, _blocks)
_table[INTEGER_MARK] = INTEGER_MARK, INTEGER_MARK, INTEGER_MARK, UNCLASSED, NO_SCRIPT, PLAIN, 0
_blocks[-1] = 0
_lock = threading.Lock()


def character_table(codes: np.ndarray) -> np.ndarray:
    """Return the table, by code point and column, with at least the rows of `codes` filled."""
    if _survey(_blocks, codes) & _UNFILLED:
        with _lock:
            needed = np.bincount(codes // _BLOCK, minlength=len(_blocks)) > 0
            blocks = np.flatnonzero(needed & (_blocks == _UNFILLED))
            rows = (blocks[:, None] * _BLOCK + np.arange(_BLOCK)).astype(np.int32)
            _fill(rows.ravel())
            _blocks[blocks] = _UNSTABLE * (_table[rows, COMPOSITION] & ~_IS_JOINED).any(axis=1)
    return _table


def is_composed(codes: np.ndarray) -> bool:
    """Whether the text is sure to be in NFC. It also fills the text's rows of the table."""
    if is_ready(CHARACTERS, codes):
        return True
    letters = np.flatnonzero(character_table(codes)[codes, COMPOSITION] & 255 == 0)
    if is_ready(CHARACTERS, codes):
        return True
    # Python takes quadratic time to put marks in order.
    if np.diff(letters, prepend=-1, append=len(codes)).max() > _MOST_MARKS + 1:
        raise ValueError(f"The text has more than {_MOST_MARKS:,} combining marks in a row.")
    return False


@kernel
def _survey(blocks: np.ndarray, codes: np.ndarray) -> int:
    """Return the union of the flags of the blocks that `codes` fall in."""
    found = np.uint8(0)
    for index in range(len(codes)):
        found |= blocks[unsigned(codes[index]) // unsigned(_BLOCK)]
    return int(found)


@kernel
def is_ready(characters: Characters, codes: np.ndarray) -> bool:
    """Whether the text's rows of the table are filled, and the text is sure to be in NFC.

    This is the quick check of UAX #15. A character that it answers with "maybe" fails only after
    a letter that can be joined.
    """
    found = _survey(characters.blocks, codes)
    if found != _UNSTABLE:
        return found == 0
    faults, letter, last = 0, 0, 0
    for index in range(len(codes)):
        part = characters.table[unsigned(codes[index]), COMPOSITION]
        order = part & 255
        # The shift turns the letter's _IS_JOINED into _JOINS. Marks must also be in order.
        faults |= part & (_NEVER | (letter & _IS_JOINED) >> 1) | (order > 0) & (order < last)
        letter, last = letter if order else part, order
    return faults == 0


@functools.cache
def _composing() -> tuple[set[int], set[int]]:
    """Return the characters that come first, and second, in what NFC joins."""
    # Hangul is joined by arithmetic: a consonant or an open syllable, and a vowel or a final.
    firsts = {*range(0x1100, 0x1113), *range(0xAC00, 0xD7A4, 28)}
    seconds = {*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)}
    for parts in filter(None, map(unicodedata.decomposition, map(chr, range(0x20000)))):
        if parts[0] != "<" and " " in parts:
            first, second = (int(part, 16) for part in parts.split())
            firsts.add(first)
            seconds.add(second)
    return firsts, seconds


def _composition(text: str, codes: np.ndarray) -> np.ndarray:
    def each(function: Callable[[str], object], dtype: type) -> np.ndarray:
        return np.fromiter(map(function, text), dtype, len(text))

    firsts, seconds = _composing()
    return (
        each(unicodedata.combining, np.int32)
        + _NEVER * ~each(functools.partial(unicodedata.is_normalized, "NFC"), bool)
        + _JOINS * np.isin(codes, [*seconds])
        # A later mark may also join a letter that is made of parts, by going between them.
        + _IS_JOINED * (np.isin(codes, [*firsts]) | each(unicodedata.decomposition, bool))
    )


def _fill(codes: np.ndarray) -> None:
    text = to_text(codes)
    normalise = functools.partial(unicodedata.normalize, "NFKC")
    narrow = "".join(
        # A spacing accent normalises to a space and a mark: two characters, so it stays.
        usual if len(usual) == 1 else character
        for character, usual in zip(text, map(normalise, text), strict=True)
    )
    category = _classify(narrow, _CATEGORIES)
    category[np.fromiter(map(str.isspace, text), bool)] = SPACE
    script = _classify(narrow, _SCRIPTS)
    script[category > LETTER] = NO_SCRIPT
    _table[codes, NARROW] = to_codes(narrow)
    _table[codes, FOLDED] = np.where(category == DIGIT, ord("0"), to_codes(narrow))
    _table[codes, LOWER] = to_codes("".join([character.lower()[0] for character in narrow]))
    _table[codes, CATEGORY] = category
    _table[codes, SCRIPT] = script
    _table[codes, BREAK] = _classify(text, _BREAKS)
    _table[codes, COMPOSITION] = _composition(text, codes)


def _classify(text: str, patterns: tuple[str, ...]) -> np.ndarray:
    """Return the first pattern that each character matches, or else the number of patterns."""
    classes = np.full(len(text), len(patterns))
    for number in reversed(range(len(patterns))):
        for run in regex.finditer(f"(?:{patterns[number]})+", text):
            classes[run.start() : run.end()] = number
    return classes


@inlined
def continues_cluster(before: int, after: int, context: int) -> tuple[bool, int]:
    """Whether two characters, given by their break classes, are in one grapheme cluster.

    Also returns the `context` for the next call. It is 0 at the start of a text.
    """
    if before == PLAIN and after == PLAIN:
        return False, 0
    if before == CONTROL or after == CONTROL:
        joined = False
    elif after <= SPACING_MARK or before == PREPEND:
        joined = True
    elif before == JAMO_L:
        joined = JAMO_L <= after <= HANGUL_LVT and after != JAMO_T
    elif after == JAMO_V or after == JAMO_T:
        after_vowel = before == JAMO_V or before == HANGUL_LV
        joined = after_vowel or (after == JAMO_T and (before == JAMO_T or before == HANGUL_LVT))
    else:
        joined = (
            (after == FLAG_LETTER and context == _HALF_FLAG)
            or (after == PICTOGRAPH and context & _JOINED_PICTURE != 0)
            or (after == CONSONANT and context & _LINKED != 0)
        )
    in_picture = context & _PICTURE != 0 and JOINER <= after <= EXTENDER
    in_link = context & _LINKED != 0 and JOINER <= after <= CONJUNCT_EXTENDER
    return joined, (
        _HALF_FLAG * (after == FLAG_LETTER and context != _HALF_FLAG)
        + _PICTURE * (after == PICTOGRAPH or (in_picture and after != JOINER))
        + _JOINED_PICTURE * (in_picture and after == JOINER)
        + _LINKED * (after == LINKER or after == LONE_LINKER or in_link)
    )
