"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, overload

from skhmm._validation.checks import describe

from ._corpus import Corpus, Sentence, check_tagged, read_corpus, write_corpus
from ._files import File, Lines

FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")

_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")


@overload
def read_conllu(
    path: File, column: str = ..., *, encoding: str = ..., batch_size: None = ...
) -> Corpus: ...
@overload
def read_conllu(
    path: File, column: str = ..., *, encoding: str = ..., batch_size: int
) -> Iterator[Corpus]: ...
def read_conllu(
    path: File, column: str = "upos", *, encoding: str = "utf-8", batch_size: int | None = None
) -> Corpus | Iterator[Corpus]:
    """Read the words of a CoNLL-U file, with one of its columns as their tags.

    Comments, multiword ranges (``1-2``) and empty nodes (``2.1``) are not words. An
    underscore is returned as it stands.

    Parameters
    ----------
    path : path or open file
        The file, plain or gzipped.
    column : str, default="upos"
        The column that holds the tags: "upos", "xpos", "feats", "deprel" or any other.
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
    parse = partial(parse_conllu, field=field_index(column))
    return read_corpus(path, parse, encoding, batch_size)


def write_conllu(
    path: File, X: Any, y: Any, column: str = "upos", *, encoding: str = "utf-8"
) -> None:
    """Write words and tags as CoNLL-U, with an underscore in every other column.

    Parameters
    ----------
    path : path or open file
        Where to write. A path that ends in ``.gz`` is gzipped.
    X : list of lists of str
        The words of each sentence.
    y : list of lists of str
        Their tags.
    column : str, default="upos"
        The column for the tags.
    encoding : str, default="utf-8"
        The file's encoding.
    """
    field = field_index(column)

    def render(words: list[str], tags: list[str]) -> str:
        rows = [[str(i), word, *"________"] for i, word in enumerate(words, 1)]
        for row, tag in zip(rows, tags, strict=True):
            row[field] = tag
        return "".join("\t".join(row) + "\n" for row in rows) + "\n"

    rule = "A field must not be empty, hold a tab or line break, or start or end with a space"
    parse = partial(parse_conllu, field=field)
    write_corpus(path, check_tagged(X, y), render, parse, encoding, rule)


def field_index(column: str) -> int:
    """Return the position of a named column."""
    if not isinstance(column, str) or column.lower() not in FIELDS:
        raise ValueError(f"column must be one of {', '.join(FIELDS)}; got {describe(column)}.")
    return FIELDS.index(column.lower())


def parse_conllu(lines: Lines, field: int) -> Iterator[Sentence]:
    """Yield each sentence's words, and the values of one field."""
    numbers, words, tags = sentence = Sentence([], [], [])
    for number, line in lines:
        fields = line.split("\t")
        if fields[0] == str(len(words) + 1) and len(fields) == len(FIELDS):
            word, tag = fields[1].strip(" "), fields[field].strip(" ")
            if not word or not tag:
                name = FIELDS[field if word else 1].upper()
                raise lines.error(number, f"{name} is empty; CoNLL-U writes _ for no value")
            numbers.append(number)
            words.append(word)
            tags.append(tag)
        elif not line or line.isspace():
            if words:
                yield sentence
                numbers, words, tags = sentence = Sentence([], [], [])
        elif line.startswith("#"):
            continue
        elif len(fields) != len(FIELDS):
            cause = f"expected {len(FIELDS)} fields apart by tabs, found {len(fields)}"
            raise lines.error(number, cause)
        elif not _RANGE_OR_EMPTY_NODE.fullmatch(fields[0]):
            cause = f"expected the ID {len(words) + 1}, found {fields[0][:20]!r}"
            hint = "; a blank line must end each sentence" if fields[0] == "1" else ""
            raise lines.error(number, cause + hint)
    if words:
        yield sentence
