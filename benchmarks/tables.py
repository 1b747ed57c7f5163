"""Markdown tables, printed a row at a time."""

import re
import sys
from typing import NamedTuple

from benchmarks.corpora import MissingCorpusError
from benchmarks.options import options


class Figure(NamedTuple):
    """One measurement beside a peer's."""

    ours: float
    unit: str  # More is better in a rate, such as "M tokens/s", and less in anything else.
    peer: str = ""
    theirs: float | None = None

    def cells(self):
        ours = f"{number(self.ours)} {self.unit}"
        if self.theirs is None:
            return [ours, "", ""]
        ratio = self.ours / self.theirs if self.unit.endswith("/s") else self.theirs / self.ours
        return [ours, f"{self.peer}: {number(self.theirs)}", f"{number(ratio)}×"]


def number(value):
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def _print_row(cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def print_table(title, header, rows):
    """Measure and print the rows that --only selects. `rows` maps names to makers of cells."""
    names = [name for name in rows if re.search(options.only, f"{title}: {name}", re.IGNORECASE)]
    if names:
        print(f"\n### {title}\n")
        _print_row(header)
        _print_row(["---"] * len(header))
    for name in names:
        try:
            cells = rows[name]()
        except MissingCorpusError as error:
            print(f"Skipped {name!r}: {error}.", file=sys.stderr)
        else:
            _print_row([name, *(cells.cells() if isinstance(cells, Figure) else cells)])


def print_figures(title, rows):
    """Print a table whose rows each make a Figure."""
    print_table(title, ["Job", "skhmm", "Peer", "Times better"], rows)
