"""Reading a labelled file."""

import re
import sys
from argparse import Namespace
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Self

from skhmm._cli.formats import FORMATS, JSON_LINES, Column, format_by_suffix, named_column
from skhmm._cli.mistakes import has_slashed_tags, is_unspaced_script, refuse_other_formats
from skhmm.io._columns import cells_of
from skhmm.io._conllu import FIELDS
from skhmm.io._corpus import Sentence
from skhmm.io._files import Lines, open_lines, trim
from skhmm.io._treebank import SpacedSentence, parse_treebank

Rows = list[list[str]]

# A blank cell, those of a multiword token joined, or MISC's note of the spacing.
_NO_TAG = re.compile(r"_(\+_)*|(_\+)*Spaces?(After|Before|InToken)=.*")


class Labelled:
    """A file in the given format, or else that of its suffix, or else the default.

    `numbers` has the line that each sentence starts on. Segmented text has no `tags`.
    With the `task` "answers", a file of no stated format may also be what `tag` writes for text.
    """

    is_as_written = False

    def __init__(
        self, path: str, given: str | None, default: str, args: Namespace, task: str | None = None
    ) -> None:
        with open_lines(sys.stdin.buffer if path == "-" else path, args.encoding) as lines:
            self._lines = Lines(lines.name, list(lines.raw))
        self.name, self._args = lines.name, args
        stated = given or format_by_suffix(path)
        self.format = stated or default
        if self.format == JSON_LINES:
            raise ValueError(f"{self.name} is taken to hold entities, and words are needed here.")
        if not stated and not FORMATS[default].tagged:
            texts = list(map(trim, self._lines.raw))
            if task == "answers" and has_slashed_tags(texts, default):
                self.format = "slashed"
            else:
                refuse_other_formats(self.name, texts, default)
        # Files of words' states and files of characters' tags go by the same suffixes.
        if self.format == "bmes" and task != "segmenter":
            self.format = "columns" if task == "tagger" or not self._has_states() else "bmes"
        elif self.format == "columns" and task == "segmenter" and self._has_states():
            self.format = "bmes"

        self.named_column = named_column(self.format, args)
        self.column = self.named_column
        if self.column is None:
            self.column = FORMATS[self.format].default_column
        try:
            sentences = self._parse(self.format, self.column)
        except ValueError as error:
            hint = "" if stated else f" It was read as {default}; --format names another format."
            raise ValueError(f"{error}{hint}") from error
        if not sentences:
            raise ValueError(f"{self.name} holds no sentences.")
        self.numbers = [sentence.numbers[0] for sentence in sentences]
        self._keep(sentences)

    def _keep(self, sentences: list[Sentence]) -> None:
        X, y = [sentence.x for sentence in sentences], [sentence.y for sentence in sentences]
        self.words: Rows = X if FORMATS[self.format].tagged else y
        self.tags: Rows | None = y if FORMATS[self.format].tagged and _is_filled(y) else None

    def _parse(self, format: str, column: Column | None) -> list[Sentence]:
        if self.is_as_written:
            rows = (sentence.tagged for sentence in parse_treebank(self._lines, str(column)))
            return [Sentence([], [w for w, _ in row], [t for _, t in row]) for row in rows]
        return list(FORMATS[format].parser(self._args, column)(self._lines))

    def as_written(self) -> Self:
        """Return the file with the words of its text: French "du", where CoNLL-U has "de le"."""
        if self.format != "conllu":
            return self
        other = copy(self)
        other.is_as_written = True
        vars(other).pop("filled", None)
        other._keep(other._parse(self.format, self.column))
        return other

    def treebank(self) -> list[SpacedSentence]:
        """Return CoNLL-U's sentences with their text."""
        sentences = list(parse_treebank(self._lines, str(self.column)))
        # With no SpaceAfter, Chinese would seem to have spaces, and teach nothing of cutting.
        if any("SpaceAfter=No" in line for line in self._lines.raw) or not is_unspaced_script(
            [word for row in self.words for word in row]
        ):
            return sentences
        return [s._replace(text="".join([word for word, _ in s.tagged])) for s in sentences]

    def _has_states(self) -> bool:
        tags = {tag.upper() for sentence in self._parse("columns", -1) for tag in sentence.y}
        return tags <= set("BMESI") and not tags.isdisjoint("BS")

    @cached_property
    def layout(self) -> list[Column]:
        """A table's columns, from left to right. Other formats have none."""
        if self.format == "conllu":
            return [name for name in self._lines.columns or FIELDS if name not in ("id", "form")]
        if self.format != "columns":
            return []
        first = next(line for number, line in self._lines if number == self.numbers[0])
        return list(range(len(cells_of(first))))

    @property
    def place(self) -> Column | None:
        """`column` as `layout` has it."""
        return self.layout[self.column] if isinstance(self.column, int) else self.column

    @cached_property
    def filled(self) -> dict[Column | None, Rows]:
        """The tags of each column that has any. A format without columns has the key None."""
        found = {} if self.tags is None else {self.place: self.tags}
        for column in self.layout:
            if column != self.place:
                with suppress(ValueError):  # It holds the tokens, or has empty cells.
                    rows = [sentence.y for sentence in self._parse(self.format, column)]
                    found |= {column: rows} if _is_filled(rows) else {}
        return found


def _is_filled(rows: Rows) -> bool:
    return any(not _NO_TAG.fullmatch(tag) for row in rows for tag in row)
