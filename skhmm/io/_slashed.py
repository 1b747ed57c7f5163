"""Text in which each token is written word/TAG."""

import re
import reprlib
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any, overload

from ._conventions import is_comment
from ._corpus import Corpus, Sentence, check_tagged, read_corpus, write_corpus
from ._files import File, Lines

Ends = str | Collection[str] | None

# The last token of a compound: 电台/n]nt, or 电台/n]/nt in later releases of People's Daily.
_COMPOUND_END = re.compile(r"(.+?/[A-Za-z]+)((?:\]/?[A-Za-z]+){1,9})")
# People's Daily starts each paragraph with its id, and gives some words' readings: 为{wei4}/p.
_PARAGRAPH_ID = re.compile(r"[0-9]{8}-[0-9]{2}-[0-9]{3}-[0-9]{3}/m")
_READING = re.compile(r"(?<=[\u3400-\u9fff])\{(?:[a-zü:]++[1-5]?)++\}")
# The tagged parts of one written word: a/n|b/n in myPOS, and a/NP+b/JX in Korean corpora.
_PART = r"(?:[^/]++|/)/[A-Za-z]++"
_PARTS = re.compile(rf"{_PART}(?:[|+]{_PART})++")
_NEXT_PART = re.compile(rf"({_PART})[|+]?")

RULE = (
    "Words and tags must not be empty, hold whitespace or look like a compound, an id or a "
    "reading, and tags must not hold a slash"
)


@overload
def read_slashed(
    path: File, sentence_end: Ends = ..., *, encoding: str = ..., batch_size: None = ...
) -> Corpus: ...
@overload
def read_slashed(
    path: File, sentence_end: Ends = ..., *, encoding: str = ..., batch_size: int
) -> Iterator[Corpus]: ...
def read_slashed(
    path: File, sentence_end: Ends = None, *, encoding: str = "utf-8", batch_size: int | None = None
) -> Corpus | Iterator[Corpus]:
    """Read ``word/TAG`` tokens, apart by whitespace, with a sentence a line.

    The tag follows the last slash, so ``km/h/NN`` is the word ``km/h``. A bracketed compound
    such as ``[中央/n 电台/n]nt`` reads as its words, and so does ``a/n|b/n``. People's Daily's
    paragraph ids and readings (``为{wei4}``) are left out.

    Parameters
    ----------
    path : path or open file
        The file, plain or gzipped.
    sentence_end : str or collection of str, optional
        The word, or words, that close a sentence. If given, line breaks do not close one, which
        suits files with a token a line. A blank line always does.
    encoding : str, default="utf-8"
        The file's encoding.
    batch_size : int, optional
        If given, return an iterator over ``(X, y)`` batches of this many sentences.

    Returns
    -------
    X : list of lists of str
        The words of each sentence.
    y : list of lists of str
        Their tags.
    """
    parse = partial(parse_slashed, sentence_end=sentence_end)
    return read_corpus(path, parse, encoding, batch_size)


def write_slashed(path: File, X: Any, y: Any, *, encoding: str = "utf-8") -> None:
    """Write ``word/TAG`` tokens, with a sentence a line.

    Parameters
    ----------
    path : path or open file
        Where to write. A path that ends in ``.gz`` is gzipped.
    X : list of lists of str
        The words of each sentence.
    y : list of lists of str
        Their tags.
    encoding : str, default="utf-8"
        The file's encoding.
    """
    write_corpus(path, check_tagged(X, y), render_slashed, parse_slashed, encoding, RULE)


def render_slashed(words: list[str], tags: list[str]) -> str:
    """Return one sentence's line."""
    return " ".join([f"{word}/{tag}" for word, tag in zip(words, tags, strict=True)]) + "\n"


def parse_slashed(lines: Lines, sentence_end: Ends = None) -> Iterator[Sentence]:
    """Yield each sentence's words and tags."""
    ends = {sentence_end} if isinstance(sentence_end, str) else set(sentence_end or ())
    numbers, words, tags = sentence = Sentence([], [], [])
    opened: list[int] = []  # for each bracket still open, the position of its word
    for number, line in lines:
        if line.startswith("#") and is_comment(line, all("/" in i[1:-1] for i in line.split())):
            continue
        items = _items(line)
        for item in items:
            word, _, tag = item.rpartition("/")
            closing = 0
            # With no bracket open, a/b]/NN is an ordinary word and its tag.
            if "]" in (item if opened else tag) and (match := _COMPOUND_END.fullmatch(item)):
                word, _, tag = match[1].rpartition("/")
                closing = match[2].count("]")
            if not word or not tag:
                raise lines.error(number, f"expected word/TAG, found {reprlib.repr(item)}")
            if word[0] == "[" and "]" not in word:
                opened += [len(words)] * (len(word) - 1 - len(word[:-1].lstrip("[")))
            numbers.append(number)
            words.append(word)
            tags.append(tag)
            if closing:
                if closing > len(opened):
                    cause = f"{reprlib.repr(item)} closes a bracket that was not opened"
                    raise lines.error(number, cause)
                for position in opened[-closing:]:
                    words[position] = words[position][1:]
                del opened[-closing:]
            if word in ends:
                yield sentence
                numbers, words, tags = sentence = Sentence([], [], [])
                opened = []
        if words and not (ends and items):
            yield sentence
            numbers, words, tags = sentence = Sentence([], [], [])
            opened = []
    if words:
        yield sentence


def _items(line: str) -> list[str]:
    """Return a line's word/TAG items."""
    items = (_READING.sub("", line) if "{" in line else line).split()
    if items and _PARAGRAPH_ID.fullmatch(items[0]):
        del items[0]
    if "|" in line or "+" in line:
        return [part for item in items for part in _parts(item)]
    return items


def _parts(item: str) -> list[str]:
    # In ASCII, a plus is more likely the word's own, as in Ctrl/Cmd+C/NN.
    is_joined = ("|" in item or not item.isascii()) and _PARTS.fullmatch(item)
    return _NEXT_PART.findall(item) if is_joined else [item]
