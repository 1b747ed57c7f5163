"""Writing sentences of words, with or without tags."""

from collections.abc import Iterable, Iterator, Sequence

from skhmm._cli.running_text import Passage
from skhmm.io._treebank import TreebankRenderer

Sentences = Sequence[Sequence[str]]


def join_lines(sentences: Sentences, separator: str = " ") -> str:
    """Return a line for each sentence, in which whitespace inside a word cannot part it."""
    if not sentences:
        return ""
    letters = "".join(map("".join, sentences))
    if letters.split(maxsplit=1) != [letters]:
        from skhmm._text.wrapping import unwrapped  # It needs numba.

        if "\n" in letters or "\r" in letters:
            sentences = [unwrapped(row)[0] for row in sentences]
        # Vietnamese corpora write such words with underscores too.
        inside = "_" if separator == " " else " "
        sentences = [[inside.join(word.split()) for word in row] for row in sentences]
    return "\n".join(map(separator.join, sentences)) + "\n"


def as_slashed(batches: Iterable[list[Passage]]) -> Iterator[str]:
    for batch in batches:
        rows = (sentence for passage in batch for sentence in passage.sentences)
        yield join_lines([[f"{word}/{tag}" for word, tag in row] for row in rows])


def as_conllu(batches: Iterable[list[Passage]], column: str) -> Iterator[str]:
    renderer = TreebankRenderer(column)

    def render(passage: Passage) -> str:
        lines = renderer.render(passage.text, passage.sentences, passage.starts_paragraph)
        if passage.ends_paragraph or passage.text[-1].isspace():
            return lines
        # The renderer takes the end of a text for a space.
        start, _, misc = lines[:-2].rpartition("\t")
        return f"{start}\tSpaceAfter=No{'' if misc == '_' else '|' + misc}\n\n"

    return ("".join(map(render, batch)) for batch in batches)
