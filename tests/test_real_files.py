"""Files as corpora publish them and as spreadsheets save them."""

import io

import pytest

from skhmm.io import (
    read_bmes,
    read_columns,
    read_conllu,
    read_segmented,
    read_slashed,
    read_words,
    write_columns,
    write_conllu,
    write_words,
)

file = io.StringIO


@pytest.mark.parametrize(
    ("text", "X"),
    [
        ("## names : CHAR\tTAG\n## id-1\t山川\n山\tB-LC\n\n## id-2\t川\n川\tO\n", [["山"], ["川"]]),
        ("## id-1\n山 B-LC\n", [["山"]]),
        ("#\tfrom a novel\na\tX\n", [["a"]]),
        ("#Text=Hi\nHi\tX\n", [["Hi"]]),
        ('"# text = ""a"""\t\na\tX\n', [["a"]]),
        ("#rain\tO\n\n#\tSYM\n1\tNUM\n\n##\tSYM\n", [["#rain"], ["#", "1"], ["##"]]),
        (" \tO\n山\tB\n \tO\n", [[" ", "山", " "]]),
        ("山 B\n  O\n", [["山", " "]]),
        ("word\ttag\na\tX\n\nword\ttag\nb\tX\n", [["a"], ["b"]]),
        ("# my corpus\nTOKEN NE-COARSE\n\n# id = 1\na O\n", [["a"]]),
        ('"Wort"\t"Tag"\n"a"\t"X"\n""\t""\n"b"\t"X"\n', [["a"], ["b"]]),
        ("word\tNOUN\ntag\tNOUN\n", [["word", "tag"]]),
        ("word\ttag\n", []),
        (
            '""""\tP\n"\tP\n""\tP\n"5"""\tN\n"a,b"\tN\n"a\tN\n',
            [['"', '"', '""', '5"', "a,b", '"a']],
        ),
    ],
)
def test_columns(text, X):
    assert read_columns(file(text))[0] == X


@pytest.mark.parametrize("rest", ["", "\tO"])
def test_numbered_lines_after_a_source(rest):
    text = f"#\tsource\t[date]\n1\tUlm\tB-LOC{rest}\n\n" * 2
    assert read_columns(file(text), 1, 2) == ([["Ulm"]] * 2, [["B-LOC"]] * 2)


def test_a_header_does_not_hide_numbered_lines():
    text = "id\tword\ttag\n" + ("".join(f"{i}\ta\tX\n" for i in range(1, 6)) + "\n") * 3
    with pytest.raises(ValueError, match="tokens are in column 1"):
        read_columns(file(text))
    assert read_columns(file(text), token=1)[0] == [["a"] * 5] * 3


def test_a_header_shows_that_the_last_column_is_not_the_tag():
    text = "word\ttag\tremarks\na\tX\tchecked\n"
    with pytest.raises(ValueError, match="column 1 holds tags"):
        read_columns(file(text))
    assert read_columns(file(text), tag=1) == ([["a"]], [["X"]])


def test_words_in_quotes_are_written_to_read_back():
    words = ['"', '"a"', '""""', "a,1"]
    write_columns(out := file(), [words], [list("WXYZ")])
    assert read_columns(file(out.getvalue()))[0] == [words]
    write_words(out := file(), words)
    assert read_words(file(out.getvalue())) == words


def test_a_labelled_space_is_text_but_no_word():
    assert read_bmes(file("a\tS\n \tS\nb\tS\n")) == (["a b"], [["a", "b"]])


@pytest.mark.parametrize(
    ("text", "words", "tags"),
    [
        ("20200101-01-001-001/m 我们/r 为{wei4}/p", "我们 为", "r p"),
        ("[重{chong2}庆/ns 银行{hang2}/n]nt {a1}/x", "重庆 银行 {a1}", "ns n x"),
        ("စာ/n|အုပ်/n |/punc a/NN|VB", "စာ အုပ် | a", "n n punc NN|VB"),
        ("나/NP+는/JX Ctrl/Cmd+C/NN", "나 는 Ctrl/Cmd+C", "NP JX NN"),
        ("# from a/b\n# id = 1\n#/SYM #rain/X", "# #rain", "SYM X"),
    ],
)
def test_slashed(text, words, tags):
    assert read_slashed(file(text)) == ([words.split()], [tags.split()])


def test_segmented_text_may_start_with_a_hash():
    assert read_segmented(file("# sent_id = 1\n# 购物节 #\n"))[1] == [["#", "购物节", "#"]]


@pytest.mark.parametrize(
    "text",
    [
        "# global.columns = ID FORM UPOS LEMMA\n1-2\tab\t_\t_\n1\ta\tX\tl\n2\tb\tY\tl\n",
        "# global.columns = UPOS FORM\n# text = a b\nX\ta\nY\tb\n",
        'ID\tFORM\tUPOS\n"1"\t"a"\t"X"\n2\tb\tY\n',
    ],
)
def test_conllu_with_its_own_columns(text):
    assert read_conllu(file(text)) == ([["a", "b"]], [["X", "Y"]])
    with pytest.raises(ValueError, match="there is no XPOS"):
        read_conllu(file(text), "xpos")


def test_conllu_plus_names_and_quotes():
    text = '# global.columns = ID FORM MY:NE\n1\t""""\tO\n2\t"a"\tB\n'
    assert read_conllu(file(text), "my:ne") == ([['"', '"a"']], [["O", "B"]])


@pytest.mark.parametrize(("word", "tag"), [("a", "A B"), ("a", "A\xa0B"), ("a  b", "A")])
def test_conllu_refuses_whitespace_that_the_format_forbids(word, tag):
    with pytest.raises(ValueError, match="Sentence 0 cannot be written"):
        write_conllu(file(), [[word]], [[tag]])


@pytest.mark.parametrize(
    ("line", "word", "count", "tag"),
    [
        ("白茶 20 nz", "白茶", 20, "nz"),
        ("白茶 nz 20", "白茶", 20, "nz"),
        ("白茶 nz 1", "白茶", 1, "nz"),
        ("希望 n 7 v 30", "希望", 37, "v"),
        ("希望\tv\t30\tn\t7", "希望", 37, "v"),
        ("白茶,nz,20", "白茶", 20, "nz"),
        ("卡拉OK n", "卡拉OK", 1, "n"),
        ("#购物节# n", "#购物节#", 1, "n"),
        ("C++ nz", "C++", 1, "nz"),
        ("New York PROPN", "New York", 1, "PROPN"),
        ("iPhone 15 1", "iPhone 15", 1, None),
        ("iPhone 15 30 nz", "iPhone 15", 30, "nz"),
        ("iPhone 15 Pro", "iPhone 15 Pro", 1, None),
        ("iPhone\t15", "iPhone", 15, None),
        ("vitamin c 1", "vitamin c", 1, None),
        ("check in", "check in", 1, None),
        ("price tag", "price tag", 1, None),
        ("1,000", "1,000", 1, None),
        ("# my words\nword\tcount\n#rain\t2.5", "#rain", 2.5, None),
    ],
)
def test_a_word_with_its_count_and_tag(line, word, count, tag):
    assert read_words(file(line)) == [word]
    assert read_words(file(line), "count") == {word: count}
    assert read_words(file(line), "tag") == ({word: tag} if tag else {})


@pytest.mark.parametrize(
    "text",
    [
        "iPhone 15",
        "iPhone 15\nWindows 11",
        "iPhone 15\n春天",
        "iPhone 15\nRoute 66 1",
        "华为 Mate 60",
        "iPhone 15 pro",
        "vitamin b 12",
    ],
)
def test_a_word_never_loses_its_end(text):
    with pytest.raises(ValueError, match=r"line 1: .*or part of the word"):
        read_words(file(text))


def test_other_lines_settle_a_doubt():
    assert read_words(file("the 90\nof 50\nParis 3"), "count") == {"the": 90, "of": 50, "Paris": 3}
    assert read_words(file("iPhone 15\n手机 9"), "count") == {"iPhone": 15, "手机": 9}
    assert read_words(file("Python n\n手机 n"), "tag") == {"Python": "n", "手机": "n"}
