"""Bringing two files into line, where each may have cut the same text into other sentences."""

import unicodedata
from bisect import bisect_right
from itertools import accumulate, chain, pairwise, zip_longest
from typing import NamedTuple

from skhmm._cli.corpora import Labelled, Rows

_N_NAMED = 10


class Aligned(NamedTuple):
    """Two files, and where each must be cut for their parts to spell the same texts."""

    gold: Labelled
    predicted: Labelled
    cuts: tuple[list[int], list[int]]  # numbers of sentences
    sentence_f1: float | None  # None where both have the same sentences

    def join(self, gold: list[list], predicted: list[list]) -> list[list[list]]:
        """Return rows of the two files, with those of each part joined."""
        return [
            [list(chain.from_iterable(rows[start:stop])) for start, stop in pairwise(cuts)]
            for rows, cuts in zip((gold, predicted), self.cuts, strict=True)
        ]


def align(gold: Labelled, predicted: Labelled) -> Aligned:
    """Raise ValueError, naming the lines, unless both files spell the same text."""
    if _texts(gold.words) != _texts(predicted.words):
        gold, predicted = gold.as_written(), predicted.as_written()
    texts = _texts(gold.words)
    if predicted.format in ("slashed", "segmented"):
        predicted.words = _with_spaces(predicted.words, "".join(texts))
    others = _texts(predicted.words)
    if "".join(texts) != "".join(others):
        raise ValueError(_difference((gold, predicted), (texts, others)))
    ends = [[0, *accumulate(map(len, side))] for side in (texts, others)]
    spans = [set(pairwise(side)) for side in ends]
    f1 = 2 * len(spans[0] & spans[1]) / (len(texts) + len(others))
    shared = sorted({*ends[0]} & {*ends[1]})[1:]
    left, right = ([0, *(bisect_right(side, end) - 1 for end in shared)] for side in ends)
    return Aligned(gold, predicted, (left, right), None if texts == others else f1)


def _letters(text: str) -> str:
    return unicodedata.normalize("NFD", "".join(text.split()))


def _texts(words: Rows) -> list[str]:
    return [_letters("".join(row)) for row in words]


def _with_spaces(rows: Rows, text: str) -> Rows:
    """Undo the underscores that stand for a word's spaces: those that `text` does not have."""
    if sum(word.count("_") for row in rows for word in row) <= text.count("_"):
        return rows
    position = 0

    def restore(word: str) -> str:
        nonlocal position
        word, *parts = word.split("_")
        position += len(_letters(word))
        for part in parts:
            is_own = text.startswith("_", position)
            position += is_own + len(_letters(part))
            word += ("_" if is_own else " ") + part
        return word

    return [list(map(restore, row)) for row in rows]


def _difference(files: tuple[Labelled, Labelled], texts: tuple[list[str], list[str]]) -> str:
    counts = ""
    if len(texts[0]) == len(texts[1]):
        differing = [[i for i, (a, b) in enumerate(zip(*texts, strict=True)) if a != b]] * 2
    else:
        at = next(i for i, (a, b) in enumerate(zip_longest(*map("".join, texts))) if a != b)
        differing = [[bisect_right([*accumulate(map(len, side))][:-1], at)] for side in texts]
        counts = (
            f"{files[0].name} has {len(texts[0])} sentences "
            f"but {files[1].name} has {len(texts[1])}. "
        )
    places = [
        f"{file.name}, line{'s' if len(indices) > 1 else ''} "
        + ", ".join(str(file.numbers[index]) for index in indices[:_N_NAMED])
        for file, indices in zip(files, differing, strict=True)
    ]
    more = f" and {n_more} more" if (n_more := len(differing[0]) - _N_NAMED) > 0 else ""
    return f"{counts}The text differs at {places[0]}{more} ({places[1]})."
