"""Tokens that are known by their form: addresses, dates, times, and the user's own patterns."""

import math
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import regex

from skhmm._numba.compile import inlined, kernel, unsigned
from skhmm._segmentation.units import CUT, GAP, JOIN, START, STOP, Units
from skhmm._segmentation.word_lists import entries_of
from skhmm._structures.symbols import to_text
from skhmm._unicode.characters import (
    CATEGORY,
    DIGITS,
    N_SPACED,
    NARROW,
    NO_SCRIPT,
    SCRIPT,
    SPACE,
    character_table,
)
from skhmm._validation.checks import describe

# The processor time that one pattern may take on a chunk of texts, in seconds.
_SECONDS, _SECONDS_PER_CHARACTER = 1.0, 1e-5
# Compiling has no timeout, and its memory grows with the least count of each repeat.
_MOST_COPIES = 100_000
_COUNTED_REPEAT = regex.compile(r"(\)\s*)?(?<!\\)\{\s*([0-9]+)")

# Parts of the built-in pattern. As subroutines of the pattern itself they are six times as slow.
_LETTER = r"\p{Latin}\p{Cyrillic}\p{Greek}\p{M}0-9"
_LABEL = rf"(?: [{_LETTER}] [-_{_LETTER}]{{0,62}}+ (?<![-_]) )"
_INNER = rf"[-/_~%=&\#+@$*|.,:;!?'{_LETTER}]"
# Brackets come in pairs, and the punctuation of the sentence stays outside.
_REST = rf"(?: {_INNER} | \( {_INNER}{{0,200}}+ \) | \[ {_INNER}{{0,200}}+ \] )* (?<![.,:;!?'*|])"
_DAY, _MONTH, _YEAR = "(?:3[01]|[12][0-9]|0?[1-9])", "(?:1[0-2]|0?[1-9])", "[12][0-9]{3}"
_TIME = r"(?:2[0-4]|[01]?[0-9]) :[0-5][0-9] (?: :[0-5][0-9] (?:\.[0-9]{1,9})? )?"
_DATES = {
    mark: rf"""
    (?: {_YEAR} [{mark}] {_MONTH} [{mark}] {_DAY}
            (?: T {_TIME} (?: Z | [-+][0-9]{{2}}:?[0-9]{{2}} )? )?
      | {_DAY} [{mark}] {_DAY} [{mark}] (?: {_YEAR} {"| [0-9]{2}" * (mark == "/")} )
    )"""
    for mark in "-/."
}
# A date's own mark may join it to another date. With other digits it makes a longer code, such as
# a telephone number.
_LONE_DATE = "|".join(
    rf"""
    (?: (?<! [0-9][{mark}] ) | (?<= (?<![0-9]) {date} [{mark}] ) )
    {date} (?! :?[0-9] ) (?: (?! [{mark}][0-9] ) | (?= [{mark}] {date} (?![0-9]) ) )"""
    for mark, date in _DATES.items()
)
# Every repeat is bounded or ends the match, so that the time is linear.
_BUILT_IN = regex.compile(
    rf"""
    (?<! [{_LETTER}] )
    (?: (?:mailto:)? [{_LETTER}] [-_.+%'{_LETTER}]{{0,63}}+ @ {_LABEL} (?:\.{_LABEL}){{1,8}}
      | (?: [A-Za-z][A-Za-z0-9+]{{1,15}}:// | (?i:www)\. (?=[{_LETTER}]) ) (?=[^.,:;!?]) {_REST}
      | (?:{_LABEL}\.){{1,8}} (?:com|org|net|edu|gov|info|io|cn|co\.[a-z]{{2}})
            (?:\.[a-z]{{2}})? (?![{_LETTER}]) (?::[0-9]{{2,5}})? (?:/{_REST})?
    )
    | (?<![0-9]) (?=[0-9]) (?: {_LONE_DATE} )
    | (?<! [0-9] | [0-9][.:] ) {_TIME} (?! [0-9] | :[0-9] )
    """,
    regex.VERBOSE,
)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}"
_CONTEXT = rf"[{_UNSPACED}\u3001-\u3011，；！？（）]"
_NUMBER = r"(?:0|[1-9][0-9]{0,8}) (?:\.[0-9]{1,9})?"
# Treebanks of spaced text differ on a range of plain numbers, so their models decide on it unless
# unspaced text is beside it.
_BESIDE_UNSPACED = rf"(?: (?<= {_CONTEXT} {_NUMBER} - ) | (?= [0-9.]{{1,19}}+ [%℃]? {_CONTEXT} ) )"
# How far from its stretch `_range_hyphen` looks: a digit and a unit of two letters.
_REACH = 3
# Full-width forms count as narrow ones, but for those that part the clauses of unspaced text.
_NARROWED = {
    code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，；！？（）"
}
_AT, _COLON, _HYPHEN, _POINT, _SLASH = map(ord, "@:-./")

Patterns = Sequence[regex.Pattern]


@cache
def _range_hyphen(is_spaced: bool) -> regex.Pattern:
    """Match the hyphen of a range, which a model would take for a minus sign."""
    return regex.compile(
        rf"""
        - (?=[0-9])
        (?: (?<= [0-9] [{_UNSPACED}%℃°] - )
          | (?<= [0-9] (?<unit> [{_UNSPACED}]{{2}} ) - ) (?= {_NUMBER} \g<unit> )
          | (?<= (?<! [-/.{_LETTER}] ) {_NUMBER} - )
                (?= [0-9.]{{1,19}}+ (?![-/]) ) {_BESIDE_UNSPACED * is_spaced}
          | (?<= (?<! [0-9] ) (?: {_DATES["/"]} | {_DATES["."]} | {_TIME} ) - )
        )
        """,
        regex.VERBOSE,
    )


def check_patterns(patterns: Any) -> Patterns:
    compiled = []
    for index, pattern in enumerate(entries_of(patterns, "patterns", r'strings such as [r"#\w+"]')):
        if not isinstance(pattern, str):
            raise TypeError(
                f"Entry {index} of patterns is {describe(pattern)}; give a regular expression "
                f"as a string, with any flags inside it, such as (?i)."
            )
        if _n_copies(pattern) > _MOST_COPIES:
            raise ValueError(
                f"Entry {index} of patterns, {describe(pattern)}, has counted repeats that "
                f"multiply to more than {_MOST_COPIES:,}. Use + or * in their place."
            )
        try:
            compiled.append(regex.compile(unicodedata.normalize("NFC", pattern)))
        except (regex.error, ValueError, KeyError, RecursionError) as error:
            raise ValueError(
                f"Entry {index} of patterns, {describe(pattern)}, is not a regular expression: "
                f"{error}."
            ) from None
    return compiled


def _n_copies(pattern: str) -> float:
    """Bound how often compiling writes out one part, as if all repeats of groups were nested."""
    repeats = [(bool(group), float(n)) for group, n in _COUNTED_REPEAT.findall(pattern)]
    nested = math.prod(max(n, 1) for is_group, n in repeats if is_group)
    return nested * max([1, *(n for is_group, n in repeats if not is_group)])


def impose_patterns(units: Units, is_spaced: bool, patterns: Patterns = (), first: int = 0) -> None:
    """Keep the built-in kinds and the patterns' matches whole. `first` numbers texts in errors."""
    found = [
        *built_in_matches(units.codes, units.sizes, is_spaced),
        *_matches(units, patterns, first),
    ]
    if found:
        impose_matches(units.table, ranked(found))


def ranked(matches: Iterable[tuple[int, int]]) -> np.ndarray:
    """Of matches that overlap the leftmost wins, and then the longest."""
    in_order = sorted(matches, key=lambda match: (match[0], -match[1]))
    return np.array(in_order, np.int64).reshape(-1, 2)


@kernel
def impose_matches(table: np.ndarray, matches: np.ndarray) -> None:
    """Set the gaps in and around each of the `ranked` matches that no earlier one overlaps.

    A match takes in the rest of a grapheme cluster, and leaves out whitespace at its ends.
    """
    first = taken = 0
    for match in range(len(matches)):
        while first < len(table) and table[first, STOP] <= matches[match, 0]:
            first += 1
        end = first
        while first >= taken and end < len(table) and table[end, START] < matches[match, 1]:
            table[end, GAP] = JOIN
            end += 1
        if end > first:
            table[first - 1, GAP] = table[end - 1, GAP] = CUT
            taken = end


def _matches(units: Units, patterns: Patterns, first: int) -> Iterator[tuple[int, int]]:
    if not patterns:
        return
    joined, bounds = to_text(units.codes), [0, *np.cumsum(units.sizes).tolist()]
    for index, pattern in enumerate(patterns):
        deadline = time.process_time() + _SECONDS + _SECONDS_PER_CHARACTER * len(joined)
        for number, (start, stop) in enumerate(pairwise(bounds), first):
            left = max(deadline - time.process_time(), 0)
            try:
                matches = pattern.finditer(joined[start:stop], concurrent=False, timeout=left)
                spans = [match.span() for match in matches]
            except (TimeoutError, MemoryError):
                raise ValueError(
                    f"Entry {index} of patterns, {describe(pattern.pattern)}, takes too long on "
                    f"text {number}. Bound its repeats, as with {{1,50}} in place of +, and avoid "
                    f"one whose parts can match the same characters, as in (a|aa)+."
                ) from None
            yield from ((start + i, start + j) for i, j in spans if i < j)


def built_in_matches(
    codes: np.ndarray, sizes: np.ndarray, is_spaced: bool
) -> Iterator[tuple[int, int]]:
    for left, start, stop, right in find_suspects(character_table(codes), codes, sizes).tolist():
        text = to_text(codes[left:right]).translate(_NARROWED)
        for match in _BUILT_IN.finditer(text[start - left : stop - left]):
            yield start + match.start(), start + match.end()
        for match in _range_hyphen(is_spaced).finditer(text):
            if start <= (place := left + match.start()) < stop:
                yield place, place + 1


@kernel
def find_suspects(characters: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the stretches that may hold a built-in kind, which spares the rest a slow search.

    A row is a stretch's start and end, between those of its context.
    """
    suspects, count, stop = np.empty((len(codes) // 2, 4), np.int64), 0, 0
    for size in sizes:
        done, stop = stop, stop + size
        while True:
            mark = _next_mark(characters, codes, done + 1, stop - 1)
            if mark == stop - 1:
                break
            start, end = mark, mark + 1
            while start > done and _is_inside(characters, codes[start - 1]):
                start -= 1
            while end < stop and _is_inside(characters, codes[end]):
                end += 1
            suspects[count, 0], suspects[count, 1] = max(start - _REACH, stop - size), start
            suspects[count, 2], suspects[count, 3] = end, min(end + _REACH, stop)
            done, count = end, count + 1
    return suspects[:count]


@inlined
def _is_inside(characters: np.ndarray, code: int) -> bool:
    """Whether a character is neither whitespace nor a letter of a script without spaces."""
    is_unspaced = N_SPACED <= characters[code, SCRIPT] < NO_SCRIPT
    return characters[code, CATEGORY] != SPACE and not is_unspaced


@inlined
def _next_mark(characters: np.ndarray, codes: np.ndarray, start: int, stop: int) -> int:
    """Find a mark that stands as it does in an address, date, time or range; or return `stop`."""
    for index in range(start, stop):
        mark = characters[unsigned(codes[unsigned(index)]), NARROW]
        if mark != _AT and mark != _COLON and not _HYPHEN <= mark <= _SLASH:
            continue
        before, after = characters[codes[index - 1], SCRIPT], characters[codes[index + 1], SCRIPT]
        if mark == _AT or (mark == _SLASH and characters[codes[index - 1], NARROW] == _COLON):
            return index
        if mark == _HYPHEN and after == DIGITS:
            for other in range(max(index - _REACH, 0), index):
                if characters[codes[other], SCRIPT] == DIGITS:
                    return index
        elif before == after == DIGITS and mark != _COLON:
            # A decimal number has one such mark, and a date has a second close to it.
            for other in range(index + 2, min(index + 4, stop)):
                if characters[codes[other], NARROW] == mark:
                    return index
        elif before == after == DIGITS or (mark == _POINT and max(before, after) < N_SPACED):
            return index
    return stop
