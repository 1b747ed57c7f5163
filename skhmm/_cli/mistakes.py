"""Any file parses as plain text, so input of another kind would otherwise pass unnoticed."""

import sys
from collections.abc import Container, Sequence
from statistics import fmean

import regex

_N_LINES = 1000  # enough to judge a whole file by
_CONLLU = regex.compile(r"\d+([-.]\d+)?(\t[^\t]*){9}$|# (sent_id =|newdoc\b|global\.columns)")
# Addresses and dates have slashes too.
_WORD_AND_TAG = regex.compile(r"(?!.*//|[\d/]+$).+/[^/]+|[^_]+_[A-Z]+|\P{ASCII}+_[a-z]+")
_TAG = regex.compile(r"[A-Z][A-Z\d$+_-]*|[BIMESLU]-\S+|_")
_CHINESE_OR_JAPANESE = regex.compile(r"[\p{Han}\p{Hiragana}]")
_OTHER_UNSPACED = regex.compile(r"[\p{Line_Break=SA}\p{Katakana}]")


def refuse_other_formats(name: str, texts: Sequence[str], plain: str) -> None:
    """Raise ValueError if lines that are about to be read in the format `plain` hold tags."""
    head = texts[:_N_LINES]
    if any(map(_CONLLU.match, head)):
        found = "in CoNLL-U"
    elif _in_columns(head, plain):
        found = "in columns"
    elif has_slashed_tags(texts, plain):
        found = "as in word/TAG"
    else:
        return
    raise ValueError(
        f"{name} seems to hold tags as well as words, {found}. Name its format with --format, "
        f"or pass --format {plain} if those are all words."
    )


def has_slashed_tags(texts: Sequence[str], plain: str) -> bool:
    if plain == "text":
        # An unspaced sentence that ends in "km/h" is no tagged word.
        texts = [text for text in texts if len(text.split(maxsplit=1)) > 1]
    if _slashed(" ".join(texts[:_N_LINES]), 2 if plain == "text" else 1):
        return True
    # One line is enough, wherever it is, since corpora get joined.
    return any(_slashed(text, 4) for text in texts if "/" in text)


def _slashed(text: str, at_least: int) -> bool:
    items = text.split(maxsplit=_N_LINES)[:_N_LINES]
    count = sum(1 for item in items if len(item) < 100 and _WORD_AND_TAG.fullmatch(item))
    return count >= at_least and 2 * count >= len(items)


def _in_columns(texts: Sequence[str], plain: str) -> bool:
    """Columns give every line the same length, and end it with a tag."""
    texts = [text for text in texts if text.strip() and not text.startswith(("#", "-DOCSTART-"))]
    tabs = all("\t" in text.strip() for text in texts)
    rows = [text.split("\t" if tabs else None) for text in texts]
    if len(rows) < (1 if tabs else 3) or set(map(len, rows)) != {max(len(rows[0]), 2)}:
        return False
    first, last = (fmean(bool(_TAG.fullmatch(row[end])) for row in rows) for end in (0, -1))
    # A few other values that repeat may be tags too, unless these are ordinary sentences.
    ends = {row[-1] for row in rows}
    few = 2 * len(ends) < len(rows) and all(map(str.isascii, ends))
    worded = any(map(str.isalpha, ends))
    return first <= 0.5 < last or (few and (plain == "segmented" or (tabs and worded)))


def refuse_untokenised(name: str, X: Sequence[Sequence[str]], known: Container[object]) -> None:
    """Raise ValueError if lines are not sentences of tokens, and say so if that is only likely."""
    X = X[:_N_LINES]
    # Thai and katakana spend about three characters where Chinese spends one.
    lengths = [
        1 if token in known else length
        for row in X
        for token in row
        if (length := _count(_CHINESE_OR_JAPANESE, token) + _count(_OTHER_UNSPACED, token) / 3)
    ]
    length = fmean(lengths or [0])
    hint = (
        f"{name} seems not to be cut into tokens. Run it through skhmm segment first, or for a "
        f"tagger of characters put spaces between them."
    )
    # Where a line has spaces, it takes longer runs to show that they do not part its words.
    lone = max(map(len, X), default=0) == 1
    likely, sure = (3, 5) if lone else (5, 9)
    if length >= sure:
        raise ValueError(f"{hint} --format text tags it as it is.")
    # Two runs of lines, with a blank line between them.
    if lone and regex.search("110+11", "".join(str(len(row)) for row in X)):
        raise ValueError(
            f"{name} seems to have a token a line. Pass --format columns, or --format text "
            f"if each line is a sentence."
        )
    if length >= likely:
        print(f"skhmm tag: warning: {hint}", file=sys.stderr)


def is_unspaced_script(words: Sequence[str]) -> bool:
    """Whether most of the words are in scripts that put no spaces between words."""
    words = words[:_N_LINES]
    count = sum(bool(_CHINESE_OR_JAPANESE.search(w) or _OTHER_UNSPACED.search(w)) for w in words)
    return 2 * count > len(words)


def _count(script: regex.Pattern[str], token: str) -> int:
    return len(script.findall(token, endpos=_N_LINES))
