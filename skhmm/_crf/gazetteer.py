"""Finding the phrases of a list among tokens, however either was cut."""

import unicodedata
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from skhmm._crf.features import MISSING, Template, around
from skhmm._numba.compile import kernel
from skhmm._structures.hashing import ABSENT
from skhmm._structures.spans import Spans
from skhmm._structures.symbols import spell
from skhmm._structures.trie import ROOT, Trie, build_trie, child
from skhmm._validation.checks import Rows, describe, lengths_of

# The kind of the phrase that a token is in, with the token's place in it; then the same for a
# match in any case.
GAZETTEER_ATTRIBUTES = ("listed", "listed_caseless")
GAZETTEER_TEMPLATES = (
    around("listed", 1),
    around("listed_caseless", 1),
    Template("listed_caseless shape"),
    Template("listed best"),
    Template("listed_caseless best"),
    Template("listed caseless[-1]"),
    Template("listed shape[-1] shape[+1]"),
)
_LONGEST_PHRASE = 1000
# By whether a token is the first of its phrase (1) and the last (2).
_PLACES = "IBES"


def uses_gazetteer(templates: Iterable[Template]) -> bool:
    return any(name in GAZETTEER_ATTRIBUTES for t in templates for name, _ in t.parts)


class Gazetteer:
    def __init__(self, gazetteer: Any) -> None:
        entries = [_check_entry(*entry) for entry in _entries(gazetteer)]
        self._lists = [_Phrases(entries, caseless) for caseless in (False, True)]

    def attributes(self, words: Rows) -> np.ndarray:
        """Return the table of `GAZETTEER_ATTRIBUTES`."""
        return np.column_stack([part.hashes[part.match(words)] for part in self._lists])

    def names(self, words: Rows) -> list[list[str]]:
        """Return the same in words, an attribute at a time."""
        return [[part.names[number] for number in part.match(words)] for part in self._lists]


class _Phrases:
    def __init__(self, entries: list[tuple[str, list[str]]], caseless: bool) -> None:
        self._caseless, kinds = caseless, dict[str, set[str]]()
        for phrase, own in entries:
            kinds.setdefault(self._spelt(phrase), set()).update(own)
        self._trie = build_trie(spell([list(kinds)]))
        joined = ["|".join(sorted(own)) for own in kinds.values()]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(joined))}
        self._kinds = np.array([numbers[name] for name in joined], np.int64)
        self.names = [f"{place}-{name}" for name in numbers for place in _PLACES] + [""]
        encoded = (name.encode("utf-8", "surrogatepass") for name in self.names[:-1])
        self.hashes = np.array([*(1 + zlib.crc32(name) for name in encoded), MISSING], np.int64)

    def _spelt(self, text: str) -> str:
        # Decomposed, so that it does not matter where one token ends and the next begins.
        text = unicodedata.normalize("NFD", "".join(text.split()))
        return text.casefold() if self._caseless else text

    def match(self, words: Rows) -> np.ndarray:
        """Return each token's place in `names`. The leftmost match wins, and then the longest."""
        spans = spell([[self._spelt(str(word)) for word in row] for row in words])
        return _match(self._trie, self._kinds, spans, lengths_of(words))


def _entries(gazetteer: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(gazetteer, Mapping):
        return gazetteer.items()
    if isinstance(gazetteer, list | tuple | set | frozenset):
        return ((phrase, "phrase") for phrase in gazetteer)
    raise TypeError(
        f'gazetteer must be a dict such as {{"New York": "city"}}, got {describe(gazetteer)}.'
    )


def _check_entry(phrase: Any, kind: Any) -> tuple[str, list[str]]:
    kinds = list(kind) if isinstance(kind, list | tuple | set | frozenset) else [kind]
    if not isinstance(phrase, str) or not kinds or not all(isinstance(k, str) for k in kinds):
        raise TypeError(
            f"gazetteer has {describe(kind)} for {describe(phrase)}; a phrase must be a string, "
            f"and its kind a string or a list of them."
        )
    if not phrase.strip() or len(phrase) > _LONGEST_PHRASE:
        raise ValueError(
            f"gazetteer has the phrase {describe(phrase)}, which is blank or has more than "
            f"{_LONGEST_PHRASE:,} characters."
        )
    return phrase, kinds


@kernel
def _match(trie: Trie, kinds: np.ndarray, words: Spans, lengths: np.ndarray) -> np.ndarray:
    found, stop = np.empty(len(words.starts), np.int64), 0
    for length in lengths:
        first, stop = stop, stop + length
        while first < stop:
            node, token, last, entry = ROOT, first, first, ABSENT
            while token < stop and node != ABSENT and words.stops[token] > words.starts[token]:
                for index in range(words.starts[token], words.stops[token]):
                    node = child(trie.children, node, words.codes[index])
                if trie.entries[node] != ABSENT:
                    last, entry = token, trie.entries[node]
                token += 1
            for token in range(first, last + 1):
                place = (token == first) + 2 * (token == last)
                found[token] = ABSENT if entry == ABSENT else 4 * kinds[entry] + place
            first = last + 1
    return found
