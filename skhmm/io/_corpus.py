"""What all formats share: gathering parsed sentences, and writing only what reads back."""

import io
import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

from skhmm._validation.checks import Rows, check_rows, check_same_lengths, check_symbols, describe

from ._files import File, Lines, open_lines, output_encoding, write_text

Corpus = tuple[list[Any], list[list[str]]]


class Sentence(NamedTuple):
    """One item of X and of y. Formats with a token a line give every token's line number."""

    numbers: list[int]
    x: Any
    y: list[str]


Parser = Callable[[Lines], Iterator[Sentence]]


def read_sentences(file: File, parse: Parser, encoding: str) -> Iterator[Sentence]:
    """Yield the sentences of a file as they are read."""
    with open_lines(file, encoding) as lines:
        yield from parse(lines)


def read_corpus(
    file: File, parse: Parser, encoding: str, batch_size: int | None
) -> Corpus | Iterator[Corpus]:
    """Return (X, y), or an iterator over such pairs of `batch_size` sentences."""
    sentences = read_sentences(file, parse, encoding)
    if batch_size is None:
        return _gather(sentences)
    if not isinstance(batch_size, Integral) or batch_size < 1:
        raise ValueError(f"batch_size must be a positive integer, got {describe(batch_size)}.")
    return iter(lambda: _gather(islice(sentences, batch_size)), ([], []))


def _gather(sentences: Iterable[Sentence]) -> Corpus:
    X, y = [], []
    for sentence in sentences:
        X.append(sentence.x)
        y.append(sentence.y)
    return X, y


def check_strings(values: Any, name: str, item: str) -> Rows:
    """Return rows of strings. An integer is refused, since it would read back as a string."""
    return check_symbols(check_rows(values, name), name, item, integers=False)


def check_tagged(X: Any, y: Any) -> list[tuple[list[str], list[str]]]:
    """Return each sentence's tokens and tags."""
    X, y = check_strings(X, "X", "token"), check_strings(y, "y", "tag")
    check_same_lengths(X, y, ("X", "y"))
    return [(list(tokens), list(tags)) for tokens, tags in zip(X, y, strict=True)]


def write_corpus(
    file: File,
    sentences: Sequence[tuple[Any, list[str]]],
    render: Callable[[Any, list[str]], str],
    parse: Parser,
    encoding: str,
    rule: str,
    unit: str = "Sentence",
) -> None:
    """Write the sentences if `parse` gets them back. `rule` says what the format can hold.

    Asking the reader itself, rather than listing forbidden characters, keeps the two in step.
    """
    encoding = output_encoding(file, encoding)

    def refusal(index: int, cause: str) -> ValueError:
        return ValueError(
            f"{unit} {index} cannot be written: {reprlib.repr(sentences[index])} {cause}."
        )

    texts = [render(*sentence) for sentence in sentences]
    for index, text in enumerate(texts):
        # Some encodings swap a character for a similar one instead of failing.
        if text.encode(encoding, "replace").decode(encoding, "replace") != text:
            raise refusal(index, f"has characters that encoding={encoding!r} lacks")
    text = "".join(texts)
    parsed = parse(Lines("", io.StringIO(text, newline="")))
    for index, sentence in enumerate(sentences):
        if not sentence[1]:
            raise refusal(index, "is empty, and readers pass over blank lines")
        if not _comes_next(parsed, sentence):
            raise refusal(index, f"would read back differently. {rule}")

    write_text(file, text, encoding)


def _comes_next(parsed: Iterator[Sentence], sentence: tuple[Any, list[str]]) -> bool:
    try:
        return next(parsed)[1:] == sentence
    except (StopIteration, ValueError):
        return False
