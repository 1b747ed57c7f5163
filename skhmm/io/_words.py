"""Word lists, the dictionaries of jieba and HanLP included."""

import re
import reprlib
import unicodedata
from collections.abc import Iterator, Set
from typing import Any, Literal, NamedTuple, overload

import regex

from skhmm._validation.checks import as_list, check_texts, describe

from ._conventions import UPOS, is_blank, is_comment, is_header, quote, unquote
from ._corpus import Sentence, write_corpus
from ._files import File, Lines, open_lines

_COUNT = re.compile(r"[0-9]{1,18}(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
# Nearly every line of a large dictionary, which is worth reading in one step.
_COMMON_LINE = re.compile(r"([\u4e00-\u9fff]+) ([1-9][0-9]{0,17}) ([a-z]+)")
# A spreadsheet's row, which has a count. A word may hold commas too, as 1,000 does.
_CSV_ROW = re.compile(r"[^,;]*[^,;0-9]([,;])(?:[A-Za-z]+\1)?[0-9]+(?:\1[A-Za-z0-9]*)*")
_LETTER_OF_ANOTHER_SCRIPT = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}]")

# Tags of jieba, HanLP and UD that no phrase is likely to end in.
_CLEAR_TAG = re.compile(
    r"n[rstzxglh][a-z12]{0,2}|n[fnm][a-z]|eng|v[ndgq]|vshi|vyou|[A-Z]g|[adtz]g|mq|r[rzy][stv]?"
    r"|u[djlvz]|ude[123]|g[bcgimp]|pbei|pba|" + "|".join(sorted(UPOS - {"X"}))
)
# Their other tags, which may equally end a phrase: vitamin c.
_SHORT_TAG = re.compile(r"[a-z]|a[dn]|df|mg|rg|ug|vi")
_ANY_TAG = re.compile(r"[a-z]+")


@overload
def read_words(path: File, column: None = ..., *, encoding: str = ...) -> list[str]: ...
@overload
def read_words(
    path: File, column: Literal["count"], *, encoding: str = ...
) -> dict[str, float]: ...
@overload
def read_words(path: File, column: Literal["tag"], *, encoding: str = ...) -> dict[str, str]: ...
def read_words(
    path: File, column: str | None = None, *, encoding: str = "utf-8"
) -> list[str] | dict[str, float] | dict[str, str]:
    """Read a word a line, alone or with its count and its tag.

    Lines may be jieba's ``word [count] [tag]`` or HanLP's ``word tag count [tag count ...]``.
    A word may hold spaces. Where the file leaves it open whether a word's end is a count or a
    tag, as in ``iPhone 15``, that is an error. A tab after the word settles it, and so does the
    count 1: ``iPhone 15 1``.

    Parameters
    ----------
    path : path or open file
        The file, plain or gzipped.
    column : {"count", "tag"}, optional
        What to return with the words. "count" suits a segmenter's ``lexicon``: a word with no
        count gets 1, and HanLP's counts are summed. "tag" suits a tagger's ``user_tags``: a word
        with no tag is left out, and one with several gets the most frequent.
    encoding : str, default="utf-8"
        The file's encoding.

    Returns
    -------
    words : list of str, or dict
        The words, in the file's order. With ``column``, a dict from each to its count or tag,
        in which a word's later line overrides an earlier one.
    """
    if column not in (None, "count", "tag"):
        raise ValueError(f'column must be "count", "tag" or None, got {describe(column)}.')
    with open_lines(path, encoding) as lines:
        entries = parse_entries(lines)
        if column == "count":
            counts: dict[str, float] = {}
            for word, count, _ in entries:
                counts[word] = count or counts.get(word, 1)
            return counts
        if column == "tag":
            return {word: tag for word, _, tag in entries if tag}
        return [word for word, _, _ in entries]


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
        if word != unquote(word) or _CSV_ROW.fullmatch(word):
            return f"{quote(word)}\t1\n"
        return f"{word} 1\n" if len(word.split()) > 1 else f"{word}\n"

    rule = (
        "A word must not be empty, hold a tab or line break, start or end with whitespace, "
        "or look like a comment or a word with its tag"
    )
    write_corpus(path, entries, render, _parse_words, encoding, rule, unit="Word")


Entry = tuple[str, float | None, str | None]


class _Reading(NamedTuple):
    """A line's word, count and tag. `doubt` names what could instead be the word's end."""

    word: str
    frequency: float | None = None
    tag: str | None = None
    doubt: str | None = None


def _parse_words(lines: Lines) -> Iterator[Sentence]:
    return (Sentence([], word, [word]) for word, _, _ in parse_entries(lines))


def parse_entries(lines: Lines) -> Iterator[Entry]:
    """Yield each line's word, count and tag. An error may come after the last of them."""
    # A doubtful line is read like the others, if all have the same parts and one is clear.
    shapes: set[tuple[bool, bool]] = set()
    doubtful: dict[tuple[bool, bool], tuple[int, str, str]] = {}
    n_clear = n_lower_case = 0
    header = None
    for number, line in lines:
        if match := _COMMON_LINE.fullmatch(line):
            shapes.add((True, True))
            n_clear += 1
            yield match[1], int(match[2]), match[3]
            continue
        if line.startswith("\t") and line.strip() and _COUNT.fullmatch(line.split()[0]):
            raise lines.error(number, "there is a count but no word before it")
        line = line.strip()
        if is_blank(line) or line == header or _is_remark(line):
            continue
        if not shapes and header is None and _is_header(line):
            header = line
            continue
        try:
            word, count, tag, doubt = _read_line(line)
        except ValueError as error:
            raise lines.error(number, f"in {reprlib.repr(line)}, {error}") from None
        shape = count is not None, tag is not None
        shapes.add(shape)
        if doubt is None:
            # The count 1 may only mark where a phrase ends.
            n_clear += not (count == 1 and " " in word)
        else:
            doubtful.setdefault(shape, (number, line, doubt))
            # Names such as Windows 11 have capitals, and lists of frequencies mostly lack them.
            n_lower_case += tag is None and word == word.lower()
        yield word, count, tag
    for shape, (number, line, doubt) in doubtful.items():
        is_usual = all(has >= needs for s in shapes for has, needs in zip(s, shape, strict=True))
        if not is_usual or not (n_clear or n_lower_case > 1):
            raise lines.error(
                number,
                f"in {reprlib.repr(line)}, {doubt} or part of the word; put a tab between the "
                f"word and the rest, or the count 1 after a whole word",
            )


def _is_remark(line: str) -> bool:
    if not line.startswith("#"):
        return False
    first, *rest = line.split()
    has_extras = all(_COUNT.fullmatch(part) or _is_tag(part) for part in rest)
    return is_comment(line, could_be_data=has_extras or bool(first.strip("#")))


def _is_header(line: str) -> bool:
    # With spaces alone, two names could be a phrase: word count, price tag.
    cells = re.split("[\t,;]", line) if re.search("[\t,;]", line) else line.split()
    is_phrase = len(cells) == 2 and cells == line.split(" ") and line.isascii()
    is_phrase = is_phrase and not cells[-1].lower().startswith("freq")
    has_count = any(map(_COUNT.fullmatch, cells))
    return not is_phrase and not has_count and is_header(list(map(unquote, cells)))


def _read_line(line: str) -> _Reading:
    if "\t" in line:
        word, *cells = (unquote(cell.strip()) for cell in line.split("\t"))
        return _with_extras(word, " ".join(cells).split())
    if match := _CSV_ROW.fullmatch(line):
        word, *cells = line.split(match[1])
        return _with_extras(unquote(word.strip()), list(filter(None, cells)))
    if (value := unquote(line)) != line:
        return _Reading(value)
    # No tag set has so many tags for one word, and the bound keeps a long line quick.
    parts = line.rsplit(None, 100)
    n_extras, doubt = _find_extras(parts)
    word, *extras = line.rsplit(None, n_extras)
    return _with_extras(word, extras)._replace(doubt=doubt)


def _find_extras(parts: list[str]) -> tuple[int, str | None]:
    """Return how many of a line's last parts are counts and tags, and any doubt about that."""
    if len(parts) == 1:
        return 0, None
    *_, before, last = parts
    if _COUNT.fullmatch(last):
        n = 0
        while n + 2 < len(parts) and _COUNT.fullmatch(parts[-n - 1]) and _is_tag(parts[-n - 2]):
            n += 2
        if n and (n > 2 or _tag_is_clear(parts[-3], before)):
            return n, None
        if len(parts) > 2 and (last == "1" or _COUNT.fullmatch(before)):
            return 1, None
        if n:
            return n, f"{before!r} could be a tag"
        return 1, None if _is_wide(before[-1]) else f"{last!r} could be a count"
    if len(parts) > 2 and _COUNT.fullmatch(before) and (_is_tag(last) or _ANY_TAG.fullmatch(last)):
        is_clear = _is_tag(last) or _is_wide(parts[-3][-1])
        return 2, None if is_clear else f"{before!r} could be a count"
    if _is_tag(last):
        return 1, None if _tag_is_clear(before, last) else f"{last!r} could be a tag"
    return int(bool(_ANY_TAG.fullmatch(last)) and _is_wide(before[-1])), None


def _is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F")


def _is_tag(part: str) -> bool:
    return bool(_CLEAR_TAG.fullmatch(part) or _SHORT_TAG.fullmatch(part))


def _tag_is_clear(word: str, tag: str) -> bool:
    return bool(
        _CLEAR_TAG.fullmatch(tag)
        or not word[-1].isalnum()
        or _LETTER_OF_ANOTHER_SCRIPT.search(word)
    )


def _with_extras(word: str, extras: list[str]) -> _Reading:
    tags = [part for part in extras if part.isascii() and part[0].isalpha()]
    counts = [int(p) if p.isdigit() else float(p) for p in extras if _COUNT.fullmatch(p)]
    are_pairs = tags == extras[::2] and len(tags) == len(counts)
    if len(tags) + len(counts) < len(extras) or not (are_pairs or max(len(tags), len(counts)) < 2):
        raise ValueError("only a count and a tag, or tags with their counts, may follow the word")
    if counts and not any(counts):
        raise ValueError("the count 0 tells jieba that this is no word; remove the line")
    tag = tags[counts.index(max(counts)) if len(tags) > 1 else 0] if tags else None
    return _Reading(word, sum(counts) or None, tag)
