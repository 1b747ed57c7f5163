"""Streaming raw text through a `TextTagger`, with the answers that the whole text would get."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple

from skhmm._cli.mistakes import refuse_other_formats
from skhmm._cli.streams import Input
from skhmm._text import decoder

# What `Lines` leaves out too: byte-order marks that start a line, and the first CR of CR CR LF.
_ARTEFACT = re.compile(r"(?<=[\r\n])\ufeff+|\r(?=\r\n)")
# A paragraph's last window is decoded again once more of it has come, so let a few gather.
_N_WINDOWS = 5


class Passage(NamedTuple):
    """A paragraph, or a part of a long one, with its sentences of (word, tag)."""

    text: str
    sentences: list[list[tuple[str, Any]]]
    starts_paragraph: bool = True
    ends_paragraph: bool = True


def passages(tagger: Any, source: Input, stated: bool) -> Iterator[list[Passage]]:
    """Yield, after each read, the passages that no later text can change.

    Unless its format was `stated`, check that the input is text.
    """
    rest, is_new = "", True
    for piece in _cleaned(source.pieces()):
        if not stated:
            refuse_other_formats(source.name, piece.splitlines(), "text")
            stated = True
        rest += piece
        stops = [match.end() for match in decoder.BLANK_LINE.finditer(rest)]
        if stops:
            yield _paragraphs(tagger, [rest[i:j] for i, j in pairwise([0, *stops])], is_new)
            rest, is_new = rest[stops[-1] :], True
        if len(rest) > _N_WINDOWS * decoder.WINDOW:
            windows = list(tagger._decoder().windows(rest))
            for (start, found), (stop, _) in pairwise(windows):
                text = rest[start:stop]
                yield [Passage(text, _sentences(text, found, tagger.classes_), is_new, False)]
                is_new &= text.isspace()
            rest = rest[windows[-1][0] :]
    yield _paragraphs(tagger, [rest], is_new)


def _cleaned(pieces: Iterable[str]) -> Iterator[str]:
    last, held = "\n", ""
    for piece in pieces:
        text = last + held + piece
        if "\ufeff" in text or "\r\r" in text:
            text = _ARTEFACT.sub("", text)
        # A line feed may be about to follow.
        end = max(len(text.rstrip("\r")), len(text) - 2, 1)
        last, held = text[end - 1].replace("\r", "\n"), text[end:]
        yield text[1:end]
    yield held


def _paragraphs(tagger: Any, texts: list[str], is_new: bool) -> list[Passage]:
    first, *others = map(Passage, texts, tagger.predict(texts))
    return [first._replace(starts_paragraph=is_new), *others]


def _sentences(text: str, found: decoder.Located, classes: Any) -> list[list[tuple[str, Any]]]:
    words = map(text.__getitem__, map(slice, found.starts.tolist(), found.stops.tolist()))
    pairs = zip(words, classes[found.labels].tolist(), strict=True)
    return [list(islice(pairs, length)) for length in found.n_words.tolist()]
