"""Read and write corpus files and word lists.

Readers take a path or an open file, plain or gzipped, and return ``(X, y)`` ready for ``fit``.
A malformed line raises ValueError with the file, the line number and the cause.

Writers refuse data that would read back differently, and replace a file only once the new one
is complete. They gzip a path that ends in ``.gz``.
"""

from ._columns import read_columns, write_columns
from ._conllu import read_conllu, write_conllu
from ._entities import read_entities, write_entities
from ._segmented import read_bmes, read_segmented, write_bmes, write_segmented
from ._slashed import read_slashed, write_slashed
from ._treebank import read_treebank, write_treebank
from ._words import read_words, write_words

__all__ = [
    "read_bmes",
    "read_columns",
    "read_conllu",
    "read_entities",
    "read_segmented",
    "read_slashed",
    "read_treebank",
    "read_words",
    "write_bmes",
    "write_columns",
    "write_conllu",
    "write_entities",
    "write_segmented",
    "write_slashed",
    "write_treebank",
    "write_words",
]
