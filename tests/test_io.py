"""Readers and writers: each format's rules, the ways files get saved, and round trips."""

import gzip
import io
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skhmm.io import (
    _files,
    read_bmes,
    read_columns,
    read_conllu,
    read_segmented,
    read_slashed,
    read_words,
    write_bmes,
    write_columns,
    write_conllu,
    write_segmented,
    write_slashed,
    write_words,
)

CORPORA = Path(__file__).parents[2] / "shared" / "corpora"

TAGGED = [["我们", "看", "1/2"], ["#", "书"]], [["r", "v", "m"], ["w", "n"]]
SEGMENTED = ["我们看图书馆", "#书"], [["我们", "看", "图书馆"], ["#", "书"]]
# Each format's reader and writer, the writer's arguments, and what the reader returns.
FORMATS = {
    "conllu": (read_conllu, write_conllu, TAGGED, TAGGED),
    "columns": (read_columns, write_columns, TAGGED, TAGGED),
    "slashed": (read_slashed, write_slashed, TAGGED, TAGGED),
    "segmented": (read_segmented, write_segmented, SEGMENTED[1:], SEGMENTED),
    "bmes": (read_bmes, write_bmes, SEGMENTED[1:], SEGMENTED),
    "words": (read_words, write_words, [["春天", "blue tea"]], ["春天", "blue tea"]),
}
every_format = pytest.mark.parametrize(
    ("read", "write", "data", "expected"), FORMATS.values(), ids=FORMATS
)


def file(text):
    return io.BytesIO(text.encode())


def node(id, form, upos="X", xpos="_"):
    return f"{id}\t{form}\t_\t{upos}\t{xpos}\t_\t_\t_\t_\t_\n"


def test_conllu_ranges_and_empty_nodes_are_not_words():
    ids = ["1-2", "1", "2", "2.1", "3"]
    text = "# text = x\n" + "".join(map(node, ids, ["ab", "a", "b", "gone", "New York"], "_ABCD"))
    assert read_conllu(file(text)) == ([["a", "b", "New York"]], [["A", "B", "D"]])


def test_conllu_takes_any_column():
    text = node(1, "_", "SYM", "NFP")
    assert read_conllu(file(text), "XPOS") == ([["_"]], [["NFP"]])
    assert read_conllu(file(text), "misc")[1] == [["_"]]
    with pytest.raises(ValueError, match="column must be one of"):
        read_conllu(file(text), "pos")


@pytest.mark.parametrize(
    ("text", "X"),
    [
        ("a\tX\r\n\t\r\n\r\nb\tY", [["a"], ["b"]]),
        ("-DOCSTART-\tO\n\n#\tSYM\n10 000\tNUM\n", [["#", "10 000"]]),
        ("-DOCSTART- -X- O O\n\n# sent_id = 1\nEU NNP B-NP B-ORG\n", [["EU"]]),
        ("# # B-NP\n5 CD I-NP\n", [["#", "5"]]),
        ("#\n# my corpus\n\n# newdoc\n#tag\tX\n# x\tY\n", [["#tag", "# x"]]),
        ("# id 7\tdomain=en\nhi _ O\n", [["hi"]]),
        ("# SYM\n\nb X\n", [["#"], ["b"]]),
        ("  a    X\n  bcd  Y\n", [["a", "bcd"]]),
        ("10\xa0000 CD\n\u3000 SP\n", [["10\xa0000", "\u3000"]]),
        ("a\tX\n\n\ufeffb\tY\n", [["a"], ["b"]]),
    ],
)
def test_columns_tell_tokens_from_comments_and_breaks(text, X):
    assert read_columns(file(text))[0] == X


def test_columns_as_tuples():
    X, y = read_columns(file("1 a DT B-NP\n2 cat NN I-NP\n"), token=(1, 2))
    assert (X, y) == ([[("a", "DT"), ("cat", "NN")]], [["B-NP", "I-NP"]])
    write_columns(out := io.StringIO(), X, y)
    assert out.getvalue() == "a\tDT\tB-NP\ncat\tNN\tI-NP\n\n"
    with pytest.raises(ValueError, match="same number of columns"):
        write_columns(out, [[("a", "DT"), ("cat",)]], y)
    with pytest.raises(ValueError, match="line 1: there is no column 2"):
        read_columns(file("a X\n"), tag=2)
    with pytest.raises(TypeError, match="column numbers"):
        read_columns(file("a X\n"), token="word")


@pytest.mark.parametrize(
    ("text", "words", "tags"),
    [
        ("1/2/CD  //SYM km/h/NN", "1/2 / km/h", "CD SYM NN"),
        ("[中央/n 电台/n]nt 说/v", "中央 电台 说", "n n v"),
        ("[[中央/n 电台/n]/nt 记者/n]/nz", "中央 电台 记者", "n n n"),
        ("[/w [中央/n ]/w 电台/n]nt", "[ 中央 ] 电台", "w n w n"),
        ("[1]/CD a/b]/NN [sic/FW is/S[dcl]", "[1] a/b] [sic is", "CD NN FW S[dcl]"),
    ],
)
def test_slashed_words_and_compounds(text, words, tags):
    assert read_slashed(file(text)) == ([words.split()], [tags.split()])


def test_slashed_with_a_token_a_line():
    text = "a/A\n./P\nb/B\n?/P\nc/C\n\nd/D\n"
    assert read_slashed(file(text), ".")[0] == [["a", "."], ["b", "?", "c"], ["d"]]
    assert read_slashed(file(text), [".", "?"])[0] == [["a", "."], ["b", "?"], ["c"], ["d"]]


def test_byte_order_mark_and_wide_space():
    assert read_segmented(file("\ufeff我們\u3000看  書\r\n")) == (
        ["我們看書"],
        [["我們", "看", "書"]],
    )


def test_another_encoding(tmp_path):
    path = tmp_path / "big5.txt"
    path.write_bytes(b"ok\n" * 5000 + "我們\u3000看  書\r\n".encode("cp950"))
    assert read_segmented(path, encoding="cp950")[1][-1] == ["我們", "看", "書"]
    with pytest.raises(ValueError, match=r"big5\.txt, line 5001: .*encoding="):
        read_segmented(path)


def test_bmes_in_either_case():
    text = "图 b\n书 M\n馆 e\n\ne\u0301 s\n"
    assert read_bmes(file(text))[1] == [["图书馆"], ["e\u0301"]]


def test_word_lists():
    lines = {
        "春天": "春天",
        "图书馆 30": "图书馆",
        "C++ nz": "C++",
        "T恤 n": "T恤",
        "C++ 3 nz": "C++",
        "blue tea": "blue tea",
        "Route 66 1": "Route 66",
        "vitamin c\t4\tn": "vitamin c",
        "42": "42",
    }
    assert read_words(file("\n\n".join(lines))) == list(lines.values())
    write_words(out := io.StringIO(), {"b", "Route 66"})
    assert out.getvalue() == "Route 66 1\nb\n"


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_conllu, "# x\n1 a _ X\n", "expected 10 fields"),
        (read_conllu, node(1, "a") + node(1, "b"), "blank line must end"),
        (read_conllu, node(1, "a") + node(3, "b"), "expected the ID 2"),
        (read_conllu, node(1, "a") + node(2, "b", ""), "UPOS is empty"),
        (read_columns, "a\tX\nb\n", "expected 2 columns apart by tabs"),
        (read_columns, "a X\nb c Y\n", "expected 2 columns apart by spaces"),
        (read_columns, "a\tX\n\tY\n", "column 0 is empty"),
        (read_columns, "\n#tag\nb\n", "need a column each"),
        (read_slashed, "a/X\nb/Y c\n", "expected word/TAG, found 'c'"),
        (read_slashed, "a/X\nb/\n", "expected word/TAG"),
        (read_slashed, "[a/n\nb/n]nt\n", "not opened"),
        (read_bmes, "我 B\n们 S\n", "expected the state M or E"),
        (read_bmes, "我 S\n们 E\n", "expected the state B or S"),
        (read_bmes, "我 S\n们 B\n\n看 E\n", "ends inside a word"),
        (read_bmes, "我 S\n我们 S\n", "expected one character"),
        (read_words, "a\nvitamin c\n", "could be a tag or part of the word"),
        (read_words, "a\t3\n\t35\n", "no word before it"),
        (read_words, "a\n和服 0\n", "count 0"),
        (read_words, "a\n春天\t夏天\n", "only a count and a tag"),
    ],
)
def test_malformed_line_is_named(tmp_path, read, text, message):
    path = tmp_path / "bad.txt"
    path.write_bytes(text.encode())
    with pytest.raises(ValueError, match=rf"bad\.txt, line 2: .*{message}"):
        read(path)


@every_format
def test_the_ways_that_files_are_saved(read, write, data, expected):
    write(out := io.StringIO(), *data)
    text = out.getvalue()
    for ending in ("\n", "\r\n", "\r", "\r\r\n", " \n", "\t\t\n"):
        assert read(file(text.replace("\n", ending))) == expected
    for changed in ("\ufeff" + text, text.rstrip(), f"\n\n{text}\n\n"):
        assert read(file(changed)) == expected
    assert read(io.BytesIO(gzip.compress(text.encode()))) == expected
    assert read(io.BytesIO(text.encode("utf-16")), encoding="utf-16") == expected


@every_format
@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_paths_and_open_files(tmp_path, read, write, data, expected, encoding):
    for path in (str(tmp_path / "a.txt"), tmp_path / "a.gz"):
        write(path, *data, encoding=encoding)
        assert read(path, encoding=encoding) == expected
    assert gzip.decompress(path.read_bytes()) == (tmp_path / "a.txt").read_bytes()
    for mode, options in [("t", {"encoding": encoding}), ("b", {})]:
        with open(tmp_path / "b.txt", "w+" + mode, **options) as opened:
            write(opened, *data, encoding=encoding)
            opened.seek(0)
            assert read(opened, encoding=encoding) == expected
            assert not opened.closed


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "words"])
def test_batches(tmp_path, format):
    read, write, data, (X, y) = FORMATS[format]
    write(tmp_path / "a", *[rows * 2 for rows in data])
    assert list(read(tmp_path / "a", batch_size=3)) == [(X + X[:1], y + y[:1]), (X[1:], y[1:])]
    with pytest.raises(ValueError, match="batch_size"):
        read(tmp_path / "a", batch_size=0)


def test_batches_come_before_the_rest_is_read():
    batches = read_slashed(file("a/A\nbroken\n"), batch_size=1)
    assert next(batches) == ([["a"]], [["A"]])
    with pytest.raises(ValueError, match="line 2"):
        next(batches)


def test_truncated_gzip():
    with pytest.raises(ValueError, match="gzip data is damaged"):
        read_segmented(io.BytesIO(gzip.compress(b"a b\n" * 100)[:-9]))


def test_an_endless_line_is_refused():
    class Endless(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, buffer):
            buffer[:] = b"a" * len(buffer)
            return len(buffer)

    with pytest.raises(ValueError, match=r"line 1: .*limit of 30,000,000"):
        read_segmented(Endless())


@pytest.mark.parametrize(
    ("write", "data", "options"),
    [
        (write_conllu, ([["a"], ["b\tc"]], [["X"], ["Y"]]), {}),
        (write_columns, ([["a"], ["-DOCSTART-"]], [["X"], ["O"]]), {}),
        (write_slashed, ([["a"], ["b"]], [["X"], ["S/NP"]]), {}),
        (write_segmented, ([["a"], ["blue tea"]],), {}),
        (write_segmented, ([["a"], []],), {}),
        (write_segmented, ([["a"], ["\ud800"]],), {}),
        (write_segmented, ([["a"], ["¥"]],), {"encoding": "shift_jis"}),
        (write_bmes, ([["a"], ["b", ""]],), {}),
        (write_words, (["a", "b\nc"],), {}),
    ],
)
def test_writers_refuse_what_would_change(tmp_path, write, data, options):
    path = tmp_path / "old.txt"
    path.write_text("old")
    with pytest.raises(ValueError, match=" 1 cannot be written"):
        write(path, *data, **options)
    assert path.read_text() == "old"


def test_writers_check_their_input():
    with pytest.raises(TypeError, match="a tag must be a string"):
        write_columns(io.StringIO(), [["a"]], [[1]])
    with pytest.raises(ValueError, match="Sentence 0 has length 2"):
        write_conllu(io.StringIO(), [["a", "b"]], [["X"]])
    with pytest.raises(TypeError, match="path must be"):
        write_segmented([["a"]], [["a"]])


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError("disk full")

    path = tmp_path / "old.txt"
    path.write_text("old")
    monkeypatch.setattr(_files.os, "fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        write_segmented(path, [["new"]])
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links and permission bits")
def test_replacing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_segmented(link, [["new"]])
    assert real.read_text() == "new\n"
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


SYNTAX = [*"ab1 \t\r\n#/[]_=\0\ufeff\ud800\u3000\x85\u2028我", "-DOCSTART-", "/n]nt", "# a = "]
PIECES = st.sampled_from(SYNTAX) | st.characters(exclude_categories=())
# Mostly harmless strings, so that many examples get as far as being written.
STRINGS = st.one_of(st.text("ab我", min_size=1), st.lists(PIECES, max_size=3).map("".join))
quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


@pytest.mark.parametrize("format", FORMATS)
@quick
@given(st.lists(st.lists(st.tuples(STRINGS, STRINGS), min_size=1, max_size=2), max_size=2))
def test_writers_round_trip_or_refuse(format, sentences):
    read, write, *_ = FORMATS[format]
    X = [[word for word, _ in row] for row in sentences]
    y = [[tag for _, tag in row] for row in sentences]
    if format == "words":
        expected = [word for row in X for word in row]
        data = [expected]
    elif format in ("segmented", "bmes"):
        data, expected = [X], (["".join(row) for row in X], X)
    else:
        data = expected = X, y
    out = io.BytesIO()
    try:
        write(out, *data)
    except ValueError:
        assert not out.getvalue()
        assert not all(text.isalpha() for row in X + y for text in row)
    else:
        assert read(io.BytesIO(out.getvalue())) == expected


@pytest.mark.parametrize("format", FORMATS)
@quick
@given(st.lists(PIECES | st.sampled_from([node(1, "a"), "a\tS\n"])).map("".join))
def test_readers_answer_or_name_the_line(format, text):
    read = FORMATS[format][0]
    for source in (io.StringIO(text), io.BytesIO(text.encode(errors="surrogatepass"))):
        try:
            result = read(source)
        except ValueError as error:
            result = str(error)
        if isinstance(result, str):
            assert result.startswith("<file>, line ")
        else:
            items = result if format == "words" else [item for row in result[1] for item in row]
            assert all(item and set(item) <= set(text) for item in items)


def test_reading_needs_neither_sklearn_nor_numba():
    code = "import sys, skhmm.io, skhmm.datasets; assert not {'sklearn', 'numba'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(not CORPORA.is_dir(), reason="the benchmark corpora are not present")
@pytest.mark.parametrize(
    ("name", "read", "options"),
    [
        ("en_ewt-ud-dev.conllu.gz", read_conllu, {}),
        ("conll2000-test.txt.gz", read_columns, {}),
        ("zh_gsdsimp-ud-dev.iob2.gz", read_columns, {"token": 1, "tag": 2}),
    ],
)
def test_real_corpora_lose_no_token(name, read, options):
    lines = gzip.decompress((CORPORA / name).read_bytes()).decode().split("\n")
    if name.startswith("conll2000"):
        words = [line.split()[0] for line in lines if line]
    else:
        words = [line.split("\t")[1] for line in lines if line.split("\t")[0].isdigit()]
    X, _ = read(CORPORA / name, **options)
    assert [word for row in X for word in row] == words
