"""Segmented text: words apart by whitespace, or characters with their BMES states."""

import reprlib
from collections.abc import Iterator
from typing import Any, overload

import regex

from ._columns import parse_columns
from ._conventions import is_comment
from ._corpus import Corpus, Sentence, check_strings, read_corpus, write_corpus
from ._files import File, Lines

_GRAPHEME = regex.compile(r"\X")


@overload
def read_segmented(path: File, *, encoding: str = ..., batch_size: None = ...) -> Corpus: ...
@overload
def read_segmented(path: File, *, encoding: str = ..., batch_size: int) -> Iterator[Corpus]: ...
def read_segmented(
    path: File, *, encoding: str = "utf-8", batch_size: int | None = None
) -> Corpus | Iterator[Corpus]:
    """Read a sentence a line, with its words apart by any whitespace.

    Parameters
    ----------
    path : path or open file
        The file, plain or gzipped. Blank lines hold no sentence.
    encoding : str, default="utf-8"
        The file's encoding.
    batch_size : int, optional
        If given, return an iterator over ``(X, y)`` batches of this many sentences.

    Returns
    -------
    X : list of str
        Each sentence's words, joined with no spaces.
    y : list of lists of str
        The words.
    """
    return read_corpus(path, parse_segmented, encoding, batch_size)


@overload
def read_bmes(path: File, *, encoding: str = ..., batch_size: None = ...) -> Corpus: ...
@overload
def read_bmes(path: File, *, encoding: str = ..., batch_size: int) -> Iterator[Corpus]: ...
def read_bmes(
    path: File, *, encoding: str = "utf-8", batch_size: int | None = None
) -> Corpus | Iterator[Corpus]:
    """Read a character and its state a line, with blank lines between sentences.

    The states, in either case, are B, M and E for the beginning, middle and end of a word, and
    S for a word of one character. An illegal sequence is an error.

    Parameters
    ----------
    path : path or open file
        The file, plain or gzipped.
    encoding : str, default="utf-8"
        The file's encoding.
    batch_size : int, optional
        If given, return an iterator over ``(X, y)`` batches of this many sentences.

    Returns
    -------
    X : list of str
        The text of each sentence.
    y : list of lists of str
        Its words.
    """
    return read_corpus(path, parse_bmes, encoding, batch_size)


def write_segmented(path: File, y: Any, *, encoding: str = "utf-8") -> None:
    """Write a sentence a line, with a space between its words.

    Parameters
    ----------
    path : path or open file
        Where to write. A path that ends in ``.gz`` is gzipped.
    y : list of lists of str
        The words of each sentence.
    encoding : str, default="utf-8"
        The file's encoding.
    """

    def render(text: str, words: list[str]) -> str:
        return " ".join(words) + "\n"

    rule = "Words must not be empty or hold whitespace, and a line must not read # key = value"
    write_corpus(path, _check_words(y), render, parse_segmented, encoding, rule)


def write_bmes(path: File, y: Any, *, encoding: str = "utf-8") -> None:
    """Write a character, a tab and its state on each line, and a blank line after each sentence.

    Parameters
    ----------
    path : path or open file
        Where to write. A path that ends in ``.gz`` is gzipped.
    y : list of lists of str
        The words of each sentence.
    encoding : str, default="utf-8"
        The file's encoding.
    """

    def render(text: str, words: list[str]) -> str:
        states = "".join("S" if len(w) == 1 else f"B{'M' * (len(w) - 2)}E" for w in words if w)
        return "".join(f"{c}\t{state}\n" for c, state in zip(text, states, strict=True)) + "\n"

    rule = "Words must not be empty or only whitespace, or hold a tab or line break"
    write_corpus(path, _check_words(y), render, parse_bmes, encoding, rule)


def _check_words(y: Any) -> list[tuple[str, list[str]]]:
    return [("".join(words), list(words)) for words in check_strings(y, "y", "word")]


def parse_segmented(lines: Lines) -> Iterator[Sentence]:
    """Yield the text and the words of each line that has any."""
    for number, line in lines:
        if (words := line.split()) and not is_comment(line, could_be_data=True):
            yield Sentence([number], "".join(words), words)


def parse_bmes(lines: Lines) -> Iterator[Sentence]:
    """Yield each sentence's text and words."""
    for numbers, characters, states in parse_columns(lines):
        words, start = [], 0
        for position, (character, state) in enumerate(zip(characters, states, strict=True)):
            if len(character) > 1 and not _GRAPHEME.fullmatch(character):
                cause = f"expected one character, found {reprlib.repr(character)}"
                raise lines.error(numbers[position], cause)
            going_on, closing = ("B", "S") if position == start else ("M", "E")
            if state.upper() == closing:
                words.append("".join(characters[start : position + 1]))
                start = position + 1
            elif state.upper() != going_on:
                cause = f"expected the state {going_on} or {closing}, found {reprlib.repr(state)}"
                raise lines.error(numbers[position], cause)
        if start < len(characters):
            raise lines.error(numbers[-1], "the sentence ends inside a word; expected E or S")
        # A labelled space belongs to the text, but is no word.
        if words := [word for word in words if not word.isspace()]:
            yield Sentence(numbers, "".join(characters), words)
