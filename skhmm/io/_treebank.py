"""CoNLL-U as running text: paragraphs, their sentences, and the spaces between words."""

import re
import reprlib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import regex

from skhmm._validation.checks import check_rows, check_same_count, check_texts, describe

from ._conllu import FIELDS, Block, check_column, field_index, fits_field, parse_blocks
from ._conventions import UPOS, unquote
from ._files import File, Lines, open_lines, write_text

Tagged = list[tuple[str, str]]
Treebank = tuple[list[str], list[list[Tagged]]]

# So few marks only part a treebank's sources, and would leave nothing to cross-validate over.
_FEW_PARAGRAPHS = 5
_SENTENCES_IN_A_TEXT = 20

_NEW_PARAGRAPH = re.compile(r"# *new(par|doc)\b")

_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": "\\\\"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}
_ESCAPE = re.compile(r"\\([strnp\\]|u[0-9A-Fa-f]{4})")
# A combining mark would merge with the letter of an escape before it, under NFC.
_TO_ESCAPE = regex.compile(r'(?V1)[[\s\x1c-\x1f|\\"\p{M}\p{Cs}\ufffd]&&[\x00-\uffff]]')
# UTF-8 has no lone surrogates, and the UD validator takes U+FFFD for a decoding error.
_UNWRITABLE = re.compile("[\ud800-\udfff\ufffd]")


def read_treebank(path: File, column: str = "upos", *, encoding: str = "utf-8") -> Treebank:
    """Read a CoNLL-U file as raw texts with their sentences, words and tags.

    A text is a paragraph, which ``# newpar`` or ``# newdoc`` starts. In a file that marks five
    or fewer, a text also ends after 20 sentences. Its spaces are those that ``SpaceAfter`` and
    ``SpacesAfter`` give.

    A multiword token whose parts spell it is those words (``do``, ``n't``). Any other (``du``,
    for ``de le``) is one word, whose tag joins theirs (``ADP+DET``). So the words of a text
    always spell it, whitespace aside.

    Parameters
    ----------
    path : path or open file
        The file, plain or gzipped.
    column : str, default="upos"
        The column that holds the tags, as in :func:`read_conllu`.
    encoding : str, default="utf-8"
        The file's encoding.

    Returns
    -------
    X : list of str
        The texts.
    y : list of lists of lists of (str, str)
        For each text its sentences, each a list of ``(word, tag)``.
    """
    column = check_column(column)
    with open_lines(path, encoding) as lines:
        return gather_texts(list(parse_treebank(lines, column)))


def write_treebank(
    path: File, X: Any, y: Any, column: str | None = None, *, encoding: str = "utf-8"
) -> None:
    """Write texts with their sentences, words and tags as CoNLL-U, a paragraph for each text.

    The format demands NFC, so text is written in that form. A text with no words is left out.

    Parameters
    ----------
    path : path or open file
        Where to write. A path that ends in ``.gz`` is gzipped.
    X : list of str
        The texts.
    y : list of lists of lists of tuples
        For each text its sentences, each a list of ``(word, tag)`` or of ``(start, end, tag)``.
    column : str, optional
        The column for the tags. By default "upos" if they are all universal, or else "xpos".
    encoding : str, default="utf-8"
        The file's encoding.
    """
    X, y = check_texts(X), check_rows(y, "y", '[[[("Hi", "INTJ")]]]')
    check_same_count(X, y, ("X", "y"))
    for index, word in ((i, w) for i, text in enumerate(y) for row in text for w in row):
        if not isinstance(word, tuple | list) or len(word) not in (2, 3):
            raise TypeError(
                f"Text {index} of y has {describe(word)} in a sentence, "
                f"where (word, tag) or (start, end, tag) is expected."
            )
    renderer = TreebankRenderer(column or column_for({w[-1] for t in y for s in t for w in s}))
    write_text(path, "".join(map(renderer.render, X, y)), encoding)


class SpacedSentence(NamedTuple):
    """A sentence, whose text ends with the whitespace that parts it from the next."""

    starts_paragraph: bool
    text: str
    tagged: Tagged


def parse_treebank(lines: Lines, column: str) -> Iterator[SpacedSentence]:
    """Yield each sentence with its text."""
    for block in parse_blocks(lines, column):
        _merge_ranges(block, lines)
        words, pieces = block.words, []
        for position, misc in enumerate(block.misc):
            if "Space" in misc:
                before, spelling, after = _spacing(misc)
                words[position] = spelling or words[position]
                pieces.append(before + words[position] + after)
            else:
                pieces.append(words[position] + " ")
        tagged = list(zip(words, block.tags, strict=True))
        if any(map(str.isspace, words)):
            tagged = [pair for pair in tagged if not pair[0].isspace()]
        if tagged:
            is_first = any(map(_NEW_PARAGRAPH.match, block.comments))
            yield SpacedSentence(is_first, "".join(pieces), tagged)


def gather_texts(sentences: Sequence[SpacedSentence]) -> Treebank:
    """Join sentences into texts."""
    is_marked = sum(sentence.starts_paragraph for sentence in sentences) > _FEW_PARAGRAPHS
    longest = len(sentences) if is_marked else _SENTENCES_IN_A_TEXT
    texts: list[list[SpacedSentence]] = []
    for sentence in sentences:
        if sentence.starts_paragraph or not texts or len(texts[-1]) == longest:
            texts.append([])
        texts[-1].append(sentence)
    X = ["".join([sentence.text for sentence in text]).strip() for text in texts]
    return X, [[sentence.tagged for sentence in text] for text in texts]


def _merge_ranges(block: Block, lines: Lines) -> None:
    """Make the block's words those of the text, with the spacing of their multiword tokens."""
    limit = len(block.words)
    for number, id, form, misc in reversed(block.ranges):
        first, last = (int(end[:18]) for end in id.split("-"))
        if not 1 <= first <= last <= limit:
            raise lines.error(number, f"the range {id[:20]} overlaps another or lacks its words")
        if not (form := form.strip()):
            raise lines.error(number, "FORM is empty; CoNLL-U writes _ for no value")
        limit = first - 1
        parts = slice(limit, last)
        if "Space" not in misc:
            misc = block.misc[last - 1]
        if "".join(block.words[parts]) == form:
            block.misc[parts] = ["SpaceAfter=No"] * (last - first) + [misc]
        else:
            block.words[parts], block.misc[parts] = [form], [misc]
            block.tags[parts] = ["+".join(block.tags[parts])]


@lru_cache(maxsize=256)
def _spacing(misc: str) -> tuple[str, str, str]:
    """Return the whitespace before a word, its exact spelling if given, and that after it."""
    notes = {key: value for key, _, value in (note.partition("=") for note in misc.split("|"))}
    before, spelling, after = (
        _unescape(notes.get(key, "")) for key in ("SpacesBefore", "SpacesInToken", "SpacesAfter")
    )
    if not after.isspace():
        after = "" if notes.get("SpaceAfter") == "No" else " "
    return before if before.isspace() else "", spelling, after


def _unescape(value: str) -> str:
    return _ESCAPE.sub(lambda match: _UNESCAPES.get(match[0]) or chr(int(match[0][2:], 16)), value)


def _escape(value: str) -> str:
    return _TO_ESCAPE.sub(lambda match: _ESCAPES.get(match[0]) or f"\\u{ord(match[0]):04X}", value)


def column_for(tags: Iterable[Any]) -> str:
    """Return the column that a tag set belongs in. Joined tags count as their parts."""
    parts = chain.from_iterable(str(tag).split("+") for tag in tags)
    return "upos" if (UPOS | {"_"}).issuperset(parts) else "xpos"


class TreebankRenderer:
    """Turns one text after another into CoNLL-U, numbering the sentences throughout."""

    def __init__(self, column: str) -> None:
        field = field_index(column)
        self.column = FIELDS[field]
        if self.column in ("id", "form", "misc"):
            raise ValueError(f"The tags cannot go in {column.upper()}, which the text needs.")
        self._before, self._after = "\t_" * (field - 2) + "\t", "\t_" * (8 - field) + "\t"
        self._n_texts = self._n_sentences = 0

    def render(self, text: str, sentences: Sequence[Sequence[Any]], newpar: bool = True) -> str:
        """Return a text's lines, given sentences of (start, end, tag) or of (word, tag).

        `newpar` is false for a piece of text that goes on with the last one's paragraph.
        """
        spans = self._locate(text, chain.from_iterable(sentences))
        self._n_texts += 1
        lines = ["# newpar"] if newpar and spans else []
        done = 0
        for length in filter(None, map(len, sentences)):
            self._n_sentences += 1
            shown = _form(text[spans[done][0] : spans[done + length - 1][1]])
            lines += [f"# sent_id = {self._n_sentences}", f"# text = {shown}"]
            for index in range(done, done + length):
                start, end, tag = spans[index]
                is_last = index + 1 == len(spans)
                before = "" if index else text[:start]
                after = (text[end:] or " ") if is_last else text[end : spans[index + 1][0]]
                form, misc = _form_and_misc(before, text[start:end], after)
                lines.append(f"{index - done + 1}\t{form}{self._before}{tag}{self._after}{misc}")
            lines.append("")
            done += length
        return "".join([line + "\n" for line in lines])

    def _locate(self, text: str, words: Iterable[Any]) -> list[tuple[int, int, str]]:
        """Return spans with no whitespace at either end, if the words spell the text."""
        spans, done = [], 0
        for *place, tag in words:
            if len(place) == 1:
                start = text.find(place[0], done)
                end = start + len(place[0])
            else:
                start, end = place
            word = text[start:end]
            if not done <= start < end <= len(text) or text[done:start].strip() or word.isspace():
                raise self._refusal(f"{reprlib.repr(place)} is not its next word, after {done}")
            if (field := _tag_field(str(tag), self.column)) is None:
                raise self._refusal(f"{self.column.upper()} cannot hold the tag {describe(tag)}")
            spans.append((end - len(word.lstrip()), start + len(word.rstrip()), field))
            done = end
        if rest := text[done:].strip():
            raise self._refusal(f"no word covers {reprlib.repr(rest)}")
        return spans

    def _refusal(self, cause: str) -> ValueError:
        return ValueError(f"Text {self._n_texts} cannot be written: {cause}.")


@lru_cache(maxsize=1024)
def _tag_field(tag: str, column: str) -> str | None:
    field = _form(tag)
    return field if fits_field(tag, column) and not _UNWRITABLE.search(tag) else None


def _form(text: str) -> str:
    """Return the nearest text that a field can hold."""
    return unicodedata.normalize("NFC", _UNWRITABLE.sub("?", " ".join(text.split())))


def _form_and_misc(before: str, word: str, after: str) -> tuple[str, str]:
    word = unicodedata.normalize("NFC", word)
    form = _form(word)
    notes = [] if after else ["SpaceAfter=No"]
    if after not in ("", " "):
        notes.append(f"SpacesAfter={_escape(after)}")
    if before:
        notes.append(f"SpacesBefore={_escape(before)}")
    if unquote(form) != word:
        notes.append(f"SpacesInToken={_escape(word)}")
    return form, "|".join(notes) or "_"
