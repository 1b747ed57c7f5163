"""Every script in examples/ runs with no arguments."""

import re
import runpy
import sys
import tempfile
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_example(script, tmp_path, monkeypatch, capsys):
    if re.search(r"^import torch", script.read_text(encoding="utf-8"), re.MULTILINE):
        pytest.skip("needs PyTorch, which is too large for the test extra")
    for library in re.findall(
        r"^from (spacy|tokenizers)\b", script.read_text("utf-8"), re.MULTILINE
    ):
        pytest.importorskip(library, reason=f"needs {library}, which is no part of the test extra")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out.strip()


def test_the_manual_lists_every_example():
    overview = (Path(__file__).parents[1] / "docs" / "index.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(\w+\.py)`", overview, re.MULTILINE)) == {s.name for s in SCRIPTS}
