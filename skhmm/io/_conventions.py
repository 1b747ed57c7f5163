"""What files hold besides their data: comments, header rows and a spreadsheet's quotes."""

import re
from collections.abc import Sequence

UPOS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)

_QUOTED = re.compile(r'"(?:[^"]|"")++"')
_BLANK = re.compile(r'\s*|""(\t"")+')

_METADATA = re.compile(r"#+ +(new(doc|par)\b|[\w.]+ +=( |$))")
# Not a hashtag: the # stands alone, or a phrase or a setting follows it.
_REMARK = re.compile(r"#+($|[ \t])|#[^ \t=:]*[ =:][^\t]*$")

_ID_NAME = re.compile(r"#|id|idx|index|no|nr|n|num|(sent|sentence|doc|word|token) ?(#|id|idx|no)")
_TOKEN_NAME = re.compile(
    r"(word|token|tok|form|text|char|character|term)s?|wort|mot|palabra|[词詞字]|词语|单词|単語"
)
_VALUE_NAME = re.compile(
    r"(\w+ )?(tag|label)s?|[uxc]?pos(tag)?|ner|ne .+|bio|iob2?|bmes|chunk|entity|class|state|gold"
    r"|slot|count|freq|frequency|weight|nature|标签|標籤|词性|詞性|词频|品詞"
)


def is_blank(line: str) -> bool:
    """Whether a line is empty, or is a spreadsheet's row of empty cells."""
    return not line or bool(_BLANK.fullmatch(line))


def unquote(cell: str) -> str:
    """Return the value of a cell. Quote marks that do not enclose one are its own."""
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def quote(value: str) -> str:
    """Return the cell that `unquote` reads as the value."""
    return '"' + value.replace('"', '""') + '"' if _QUOTED.fullmatch(value) else value


def is_comment(line: str, could_be_data: bool) -> bool:
    """Whether a line is ``# key = value``, or is a ``#`` remark that the format cannot hold."""
    return bool(_METADATA.match(line) or (not could_be_data and _REMARK.match(line)))


def named_columns(cells: Sequence[str]) -> tuple[list[int], list[int]]:
    """Return the positions of a header's names for tokens, and of those for tags or counts."""
    names = list(enumerate(map(_name, cells)))
    return (
        [position for position, name in names if _TOKEN_NAME.fullmatch(name)],
        [position for position, name in names if _VALUE_NAME.fullmatch(name)],
    )


def is_header(cells: Sequence[str]) -> bool:
    """Whether cells name their columns. One name alone could be a token, so it takes two."""
    if len(cells) > 1 and cells[-1] in ("tag", "Tag", "label", "Label"):
        return not cells[0].isdigit()
    tokens, values = named_columns(cells)
    return bool(tokens and (values or _ID_NAME.fullmatch(_name(cells[0]))))


def _name(cell: str) -> str:
    return re.sub(r"[-_ ]+", " ", cell.strip().lower())
