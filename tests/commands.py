"""Running the command line in process."""

import io
import os
import sys
from pathlib import Path

import pytest

from skhmm._cli import main

POS = "the/DT cat/NN sleeps/VB ./P\na/DT dog/NN runs/VB ./P\nthe/DT bird/NN sings/VB ./P\n" * 5
SEG = "我们 喜欢 春天\n他们 喜欢 音乐\n我 看 书\n图书馆 很 大\n" * 5
COMMAND = [sys.executable, "-m", "skhmm"]

posix = pytest.mark.skipif(os.name != "posix", reason="needs a shell, terminals and signals")


def write(name, text):
    Path(name).write_bytes(text.encode())


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in a folder with two corpora; return its output, or its error."""
    monkeypatch.chdir(tmp_path)
    write("pos.txt", POS)
    write("seg.txt", SEG)

    def run(command, stdin="", status=0):
        monkeypatch.setattr(
            sys,
            "stdin",
            io.TextIOWrapper(io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode())),
        )
        try:
            assert main(command.split()) == status, capsys.readouterr().err
        except SystemExit as exit:
            assert exit.code == status  # noqa: PT017
        out, err = capsys.readouterr()
        if status in (1, 2):
            assert err.count("\n") == 1, err
        run.said = err
        return err if status else out

    return run
