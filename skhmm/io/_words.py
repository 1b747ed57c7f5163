"""Word lists, jieba's dictionaries included."""

import re
import reprlib
import unicodedata
from collections.abc import Iterator, Set
from typing import Any

from skhmm._validation.checks import as_list, check_texts

from ._corpus import Sentence, read_sentences, write_corpus
from ._files import File, Lines

_COUNT = re.compile(r"[0-9]+(\.[0-9]+)?")
_TAG = re.compile(r"[a-z]+")
# What jieba's own tags look like. After Latin letters, these could equally be a phrase's end.
_JIEBA_TAG = re.compile(r"[a-z]{1,2}|eng|nrt|nrfg")


def read_words(path: File, *, encoding: str = "utf-8") -> list[str]:
    """Read a word a line, for a segmenter's ``lexicon`` or ``user_words``.

    Lines may be jieba's ``word [count] [tag]``; counts and tags are dropped. A word may hold
    spaces. If it ends in what could be a count or a tag, put a count after it: ``Route 66 1``.

    Parameters
    ----------
    path : path or open file
        The file, plain or gzipped.
    encoding : str, default="utf-8"
        The file's encoding.

    Returns
    -------
    words : list of str
        The words, in the file's order.
    """
    return [entry.x for entry in read_sentences(path, _parse_words, encoding)]


def write_words(path: File, words: Any, *, encoding: str = "utf-8") -> None:
    """Write a word a line. A word with a space gets the count 1, which marks where it ends.

    Parameters
    ----------
    path : path or open file
        Where to write. A path that ends in ``.gz`` is gzipped.
    words : list or set of str
        The words. A set is written in sorted order.
    encoding : str, default="utf-8"
        The file's encoding.
    """
    words = sorted(words) if isinstance(words, Set) else as_list(words, "words", '["春天", "书"]')
    entries = [(word, [word]) for word in check_texts(words, "words")]

    def render(word: str, _: list[str]) -> str:
        return f"{word} 1\n" if len(word.split()) > 1 else f"{word}\n"

    rule = "A word must not be empty, hold a tab or line break, or start or end with whitespace"
    write_corpus(path, entries, render, _parse_words, encoding, rule, unit="Word")


def _parse_words(lines: Lines) -> Iterator[Sentence]:
    for number, line in lines:
        if line := line.strip():
            try:
                word = _word(line)
            except ValueError as error:
                raise lines.error(number, f"in {reprlib.repr(line)}, {error}") from None
            yield Sentence([number], word, [word])


def _word(line: str) -> str:
    if "\t" in line:
        word, _, rest = line.partition("\t")
        extras = rest.split()
        if len(extras) > 2 or not all(_COUNT.fullmatch(e) or e.isascii() for e in extras):
            raise ValueError("only a count and a tag may follow the word")
    else:
        word, *extras = line.rsplit(None, _count_extras(line.rsplit(None, 2)))
    if extras[:1] == ["0"]:
        raise ValueError("the count 0 tells jieba that this is no word; remove the line")
    return word.rstrip()


def _count_extras(parts: list[str]) -> int:
    """Return how many of a line's last parts are a count or a tag."""
    if len(parts) == 1:
        return 0
    if _COUNT.fullmatch(parts[-1]):
        return 1
    if _TAG.fullmatch(parts[-1]):
        if len(parts) == 3 and _COUNT.fullmatch(parts[1]):
            return 2
        if unicodedata.east_asian_width(parts[-2][-1]) in ("W", "F"):
            return 1
        if _JIEBA_TAG.fullmatch(parts[-1]):
            raise ValueError(
                f"{parts[-1]!r} could be a tag or part of the word; put a count after the word"
            )
    return 0
