"""CoNLL-U as running text."""

import io
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skhmm.io import read_conllu, read_treebank, write_treebank
from skhmm.io._files import open_lines

CORPORA = Path(__file__).parents[2] / "shared" / "corpora"
NO = "SpaceAfter=No"


def node(id, form, upos="X", misc="_"):
    return f"{id}\t{form}\t_\t{upos}\t_\t_\t_\t_\t_\t{misc}\n"


def read(*lines):
    return read_treebank(io.StringIO("".join(lines)))


def written(X, y, *column):
    write_treebank(out := io.BytesIO(), X, y, *column)
    return out.getvalue().decode()


def test_multiword_tokens_spell_the_text():
    X, y = read(
        *[node("1-2", "don't", "_"), node(1, "do", "AUX"), node(2, "n't", "PART")],
        *[node("2.1", "gone"), node("3-4", "du", "_", NO), node(3, "de", "ADP")],
        *[node(4, "le", "DET"), node(5, "!", "PUNCT")],
    )
    assert X == ["don't du!"]
    assert y == [[[("do", "AUX"), ("n't", "PART"), ("du", "ADP+DET"), ("!", "PUNCT")]]]


def test_spacing_holds_between_sentences_too():
    X, y = read(
        *[node(1, "好", misc=f"Gloss=good|{NO}"), "\n", node(1, "sinh viên"), "\n"],
        *[node(1, "a", misc=r"SpacesAfter=\s\n\u00A0"), node(2, "b", misc="SpacesAfter=_")],
        node(3, "c", misc=f"Correct{NO}") + node(4, "d"),
    )
    assert X == ["好sinh viên a \n\xa0b c d"]
    assert y[0][1] == [("sinh viên", "X")]


@pytest.mark.parametrize(
    ("marked", "lengths"),
    [([], [20, 20, 10]), ([0, 45], [20, 20, 5, 5]), (range(6), [1, 1, 1, 1, 1, 45])],
)
def test_texts_are_paragraphs_or_twenty_sentences(marked, lengths):
    marks = "# newdoc id = a\n# newpar\n"
    X, y = read(*[marks * (i in marked) + node(1, "a") + "\n" for i in range(50)])
    assert [len(text.split()) for text in X] == list(map(len, y)) == lengths


@pytest.mark.parametrize("id", ["1-3", "2-1", "0-1"])
def test_a_bad_range_is_named(id):
    with pytest.raises(ValueError, match=f"line 1: the range {id}"):
        read(node(id, "ab"), node(1, "a"), node(2, "b"))


def test_what_is_written():
    text, spans = " Hi,\nNew\tYork", [[(1, 3, "INTJ"), (3, 4, "PUNCT")], [(5, 13, "ADP+DET")]]
    assert written([text, " "], [spans, []]) == (
        "# newpar\n# sent_id = 1\n# text = Hi,\n"
        + node(1, "Hi", "INTJ", rf"{NO}|SpacesBefore=\s")
        + node(2, ",", "PUNCT", r"SpacesAfter=\n")
        + "\n# sent_id = 2\n# text = New York\n"
        + node(1, "New York", "ADP+DET", r"SpacesInToken=New\tYork")
        + "\n"
    )


def test_other_tags_go_in_xpos():
    text = written(["书"], [[[("书", "n")]]])
    assert [read_conllu(io.StringIO(text), c)[1] for c in ("upos", "xpos")] == [[["_"]], [["n"]]]


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ([("a", "X")], "no word covers 'b'"),
        ([("b", "X")], "not its next word"),
        ([(0, 3, "X"), (2, 3, "X")], "not its next word"),
        ([(0, 9, "X")], "not its next word"),
        ([(0, 3, "A B")], "XPOS cannot hold the tag"),
    ],
)
def test_the_writer_loses_no_text(sentence, message):
    with pytest.raises(ValueError, match=f"Text 1 cannot be written: .*{message}"):
        written(["", "a b"], [[], [sentence]])


AWKWARD = [*'ae#_=|\\"\0\ufeff\ufffd\ud800\u0301\u0338\u1100\u1161我', '""""', r"\s"]
PIECE = st.lists(st.sampled_from(AWKWARD) | st.characters(), min_size=1, max_size=3).map("".join)
GAP = st.text(" \t\r\n\x0b\x1c\x85\xa0\u2000\u2028\u3000", max_size=2)
WORD = (PIECE | st.tuples(PIECE, GAP, PIECE).map("".join)).map(str.strip).filter(bool)
TEXT = st.lists(st.lists(st.tuples(WORD, GAP), min_size=1, max_size=3), min_size=1, max_size=2)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(TEXT, min_size=1, max_size=2))
def test_any_text_is_valid_and_reads_back(texts):
    X = ["".join(word + gap for row in text for word, gap in row) for text in texts]
    y = [[[(word, "X") for word, _ in row] for row in text] for text in texts]
    conllu = written(X, y)
    assert unicodedata.is_normalized("NFC", conllu)
    assert "\ufffd" not in conllu
    assert conllu.splitlines() == conllu.split("\n")[:-1]
    for line in conllu.splitlines():
        assert all(field == " ".join(field.split()) for field in line.split("\t"))

    def nfc(text):
        return unicodedata.normalize("NFC", text)

    X_read, y_read = read(conllu)
    assert list(map(nfc, X_read)) == [nfc(text.strip()) for text in X]
    assert y_read == [[[(nfc(word), tag) for word, tag in row] for row in text] for text in y]


@pytest.mark.skipif(not CORPORA.is_dir(), reason="the benchmark corpora are not present")
@pytest.mark.parametrize("name", ["en_ewt", "fr_sequoia", "th_tud", "vi_vtb"])
def test_real_treebanks_give_their_own_text(name):
    path = CORPORA / f"{name}-ud-test.conllu.gz"
    X, y = read_treebank(path)
    with open_lines(path, "utf-8") as lines:
        stated = [line[9:] for _, line in lines if line.startswith("# text = ")]
    whole, done = " ".join(" ".join(X).split()), 0
    for sentence in stated:
        sentence = " ".join(sentence.split())
        done += whole[done] == " "
        assert whole.startswith(sentence, done)
        done += len(sentence)
    assert read(written(X, y)) == (X, y)
