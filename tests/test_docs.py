"""The code in the README, the manual and the docstrings runs, and prints what they show.

A page's blocks run from top to bottom in one folder: all Python blocks, and the shell blocks that
call `skhmm`. A block shows its output in a text block straight after it, or else in comments
after its `print` calls.
"""

import doctest
import importlib
import os
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import skhmm

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(
    r"^```(python|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?", re.MULTILINE | re.DOTALL
)
COMMENTED_PRINT = re.compile(r"^ *print\(.*\)  # (.*)$", re.MULTILINE)
CALLS_SKHMM = re.compile(r"(^|\| )skhmm ", re.MULTILINE)


def blocks(page):
    """Yield the language, first line number, code and shown output of each block to run."""
    text = page.read_text(encoding="utf-8")
    for match in BLOCK.finditer(text):
        language, code, shown = match.groups()
        if language == "python" or CALLS_SKHMM.search(code):
            lines = shown.splitlines() if shown else COMMENTED_PRINT.findall(code)
            yield language, text.count("\n", 0, match.start(2)) + 1, code, lines


def run_shell(code):
    script = f'set -eo pipefail\nskhmm() {{ "$PYTHON" -m skhmm "$@"; }}\n{code}'
    environment = os.environ | {"PYTHON": sys.executable, "PYTHONUTF8": "1"}
    return subprocess.check_output(["bash", "-c", script], env=environment, encoding="utf-8")


PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if any(blocks(page))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, line, code, shown in blocks(page):
        if language == "python":
            # The blank lines make a traceback point at the right line of the page.
            exec(compile("\n" * (line - 1) + code, str(page), "exec"), names)
            printed = capsys.readouterr().out
        else:
            printed = run_shell(code)
        if shown:
            assert printed.splitlines() == shown, f"{page.name}, line {line}"


def test_docstrings():
    runner = doctest.DocTestRunner()
    for found in pkgutil.walk_packages(skhmm.__path__, "skhmm."):
        if found.name != "skhmm.__main__":
            for example in doctest.DocTestFinder().find(importlib.import_module(found.name)):
                runner.run(example)
    # These claim the package as their module, so the search above passes them by.
    for name in skhmm.__all__:
        if (public := getattr(skhmm, name)).__module__ == "skhmm":
            for example in doctest.DocTestFinder().find(public, module=False, globs={}):
                runner.run(example)
    assert runner.tries
    assert not runner.failures


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    listed = re.findall(r"^::: skhmm\.(\w+)$", reference, re.MULTILINE)
    assert set(listed) == set(dir(skhmm)) - {"__version__"}
