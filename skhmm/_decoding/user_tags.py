"""The tags that the user gives to words."""

from collections.abc import Mapping, Sequence, Set
from itertools import chain
from typing import Any

import numpy as np

from skhmm._decoding.interface import UNFIXED
from skhmm._structures.spans import find_spans, index_spans
from skhmm._unicode.tokens import spell_tokens
from skhmm._validation.checks import Rows, Symbol, describe, is_ordered
from skhmm._validation.symbols import normalised

# Each is a candidate, and the pairs of two words' candidates must fit one layer of a lattice.
MAX_TAGS_OF_A_WORD = 64


def check_user_tags(user_tags: Any) -> dict[Symbol, list[Symbol]]:
    """Return the tags of each word, whose spelling is in NFC."""
    if not isinstance(user_tags, Mapping):
        raise TypeError(
            f'user_tags must be a dict such as {{"Oslo": "PROPN", "run": ["NOUN", "VERB"]}}, '
            f"got {describe(user_tags)}."
        )
    checked: dict[Symbol, list[Symbol]] = {}
    for word, given in zip(normalised(user_tags), user_tags.values(), strict=True):
        tags = list(given) if isinstance(given, Set) or is_ordered(given) else [given]
        if not all(
            isinstance(v, str | int | np.integer) and type(v) is not bool for v in [word, *tags]
        ):
            raise TypeError(
                f"user_tags has {describe(given)} for {describe(word)}; words and tags must be "
                f"strings or integers."
            )
        checked[word] = tags = checked.get(word, []) + tags
        if not 0 < len(tags) <= MAX_TAGS_OF_A_WORD:
            raise ValueError(
                f"user_tags has {len(tags)} tags for {describe(word)}; a word takes from 1 to "
                f"{MAX_TAGS_OF_A_WORD}."
            )
    return checked


class UserTags:
    """Finds the user's words among tokens."""

    def __init__(self, tags: Mapping[Symbol, list[Symbol]], classes: Sequence[Symbol]) -> None:
        labels = {tag: label for label, tag in enumerate(classes)}
        # The last row is for any other word. A short row repeats its first label.
        self._labels = np.full((len(tags) + 1, max(map(len, tags.values()))), UNFIXED)
        for row, (word, wanted) in zip(self._labels, tags.items(), strict=False):
            for tag in set(wanted).difference(labels):
                raise ValueError(
                    f"user_tags gives {describe(word)} the tag {describe(tag)}, which is not one "
                    f"of those in classes_."
                )
            row[:], row[: len(wanted)] = labels[wanted[0]], [labels[tag] for tag in wanted]
        self._words = spell_tokens([list(tags)])
        self._table = index_spans(self._words)[0]

    def labels(self, rows: Rows, first: int) -> np.ndarray:
        """Return the labels that each token may have, as a model's `fixed`."""
        token = next(chain.from_iterable(rows), "") if isinstance(rows, list | tuple) else ""
        if isinstance(token, Mapping):
            raise TypeError("user_tags needs words, but the tokens are dicts. Pass fixed= instead.")
        if isinstance(token, tuple | list):  # The word is the first column.
            rows = [[t[0] if isinstance(t, tuple | list) and t else t for t in row] for row in rows]
        return self._labels[find_spans(self._table, self._words, spell_tokens(rows, first))]
