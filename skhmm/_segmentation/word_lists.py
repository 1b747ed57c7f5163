"""Checking the lists of words that users give a segmenter."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple, cast

import numpy as np

from skhmm._structures.spans import Spans, index_spans
from skhmm._structures.symbols import spell
from skhmm._unicode.characters import FOLDED, character_table
from skhmm._validation.checks import describe, lengths_of

# Matching may try each entry at each character, so its length bounds the cost.
MAX_WORD_LENGTH = 1000

_MOST_COUNT = 1e100
TAGS_HINT = "To give a word its tag, pass user_tags to a tagger."

_WORDS = 'words such as ["图书馆"] (skhmm.io.read_words reads a file of them)'


def entries_of(words: Any, name: str, wanted: str = _WORDS) -> list[Any]:
    if (
        not isinstance(words, Collection)
        or isinstance(words, str | bytes)
        or hasattr(type(words), "columns")
    ):
        raise TypeError(f"{name} must be a list or a set of {wanted}, got {describe(words)}.")
    return list(words)


def check_word(word: Any, index: int, name: str) -> str:
    if not isinstance(word, str):
        raise TypeError(f"Entry {index} of {name} has {describe(word)}, which is not a string.")
    # The first line of a file may begin with a byte-order mark.
    trimmed = unicodedata.normalize("NFC", word.removeprefix("\ufeff").strip())
    if not 0 < len(trimmed) <= MAX_WORD_LENGTH:
        raise ValueError(
            f"Entry {index} of {name} has {describe(word)}; a word must have from 1 to "
            f"{MAX_WORD_LENGTH:,} characters, whitespace around it aside."
        )
    return trimmed


def spell_as(words: Sequence[str], column: int) -> Spans:
    """Return words in the spelling that a column of the character table gives."""
    codes, starts, stops = spell([words])
    return Spans(character_table(codes)[codes, column], starts, stops)


class Lexicon(NamedTuple):
    """Words that are distinct when they are folded."""

    words: list[str]
    spelt: Spans  # folded
    counts: np.ndarray | None
    mass: float | None = None  # The gain that the words share, in place of the recipe's.
    phrases: "Lexicon | None" = None  # The entries without their spaces, if some have any.


def check_lexicon(lexicon: Any) -> Lexicon:
    """Whitespace parts an entry into several, except for a model that has words with spaces."""
    entries = entries_of(lexicon, "lexicon")
    counts = _check_counts(lexicon) if isinstance(lexicon, Mapping) else None
    if _are_clean(entries):
        return weigh_words(entries, counts)
    parts = [check_word(word, index, "lexicon").split() for index, word in enumerate(entries)]
    words = [word for some in parts for word in some]
    phrases = weigh_words([*map("".join, parts)], counts) if len(words) > len(parts) else None
    counts = None if counts is None else counts.repeat(lengths_of(parts))
    return weigh_words(words, counts)._replace(phrases=phrases)


def weigh_words(words: list[str], counts: np.ndarray | None) -> Lexicon:
    """Return clean words as a lexicon. Those that fold alike become one, with all their counts."""
    codes, starts, stops = spelt = spell_as(words, FOLDED)
    firsts = index_spans(spelt)[1]
    kept = np.flatnonzero(firsts == np.arange(len(firsts)))
    return Lexicon(
        np.fromiter(words, object, len(words))[kept].tolist(),
        Spans(codes, starts[kept], stops[kept]),
        None if counts is None else np.bincount(firsts, counts)[kept],
    )


def _are_clean(entries: list[Any]) -> bool:
    """Whether `check_word` would leave each entry as it is, and one word. This is far quicker."""
    try:
        text = "".join(entries)
    except TypeError:
        return False
    return (
        all(entries)
        and max(map(len, entries), default=0) <= MAX_WORD_LENGTH
        and "\ufeff" not in text
        and text.split(maxsplit=1) == [text]
        and unicodedata.is_normalized("NFC", text)
    )


def _check_counts(lexicon: Mapping[Any, Any]) -> np.ndarray:
    values = list(lexicon.values())
    if all(issubclass(kind, Real) for kind in {*map(type, values)}):
        counts = np.array(values)
        if np.all((counts >= 0) & (counts <= _MOST_COUNT)):
            return counts.astype(np.float64)
    word, value = next(
        (word, value)
        for word, value in lexicon.items()
        if not (isinstance(value, Real) and 0 <= cast(float, value) <= _MOST_COUNT)
    )
    hint = f" {TAGS_HINT}" if isinstance(value, str) else ""
    raise (ValueError if isinstance(value, Real) else TypeError)(
        f"lexicon gives {word!r:.50} the count {describe(value)}; a count is a number from 0 "
        f"to {_MOST_COUNT:g}.{hint}"
    )
