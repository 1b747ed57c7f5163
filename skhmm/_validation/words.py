"""Words against the texts that they spell."""

from collections.abc import Sequence
from itertools import chain, pairwise, zip_longest

import numpy as np

from skhmm._validation.checks import Rows, check_same_count, check_symbols, lengths_of
from skhmm._validation.packed import offsets_of
from skhmm._validation.symbols import normalised


def check_spelling(texts: Sequence[str], words: Rows, names: tuple[str, str]) -> bool:
    """Refuse words that do not spell their text, whitespace aside.

    Returns whether both sides have the very same characters. If not, they have them in NFD.
    """
    check_same_count(texts, words, names)
    is_same = True
    for index, (text, spelt) in enumerate(zip(texts, join_words(words, names[1]), strict=True)):
        if text == spelt:
            continue
        text, spelt = "".join(text.split()), "".join(spelt.split())
        if text != spelt:
            is_same, (text, spelt) = False, normalised((text, spelt))
        if text != spelt:
            at = next(i for i, (a, b) in enumerate(zip_longest(text, spelt)) if a != b)
            first, second = (repr(s[at : at + 10]) if s[at:] else "nothing" for s in (text, spelt))
            raise ValueError(
                f"Sentence {index} is not the same text in {names[0]} and {names[1]}: after "
                f"{at} characters, whitespace aside, {names[0]} has {first} "
                f"but {names[1]} has {second}."
            )
    return is_same


def decomposed(words: Rows) -> Rows:
    return [normalised(row, "NFD") for row in words]


def join_words(words: Rows, name: str) -> list[str]:
    if hasattr(words, "joined"):  # Arrow's strings
        joined, offsets = words.joined()
        ends = offsets[offsets_of(lengths_of(words))].tolist()
        return [joined[start:stop] for start, stop in pairwise(ends)]
    try:
        return list(map("".join, words))
    except TypeError:
        check_symbols(words, name, "word", integers=False)
        raise


def word_lengths(words: Rows) -> np.ndarray:
    """Return the length of each word of all the rows, whitespace aside."""
    if hasattr(words, "joined"):
        joined, offsets = words.joined()
        if joined.split(maxsplit=1) == [joined]:
            return np.diff(offsets)
    flat = list(chain.from_iterable(words))
    joined = "".join(flat)
    if joined.split(maxsplit=1) != [joined]:
        flat = ["".join(word.split()) for word in flat]
    return lengths_of(flat)
