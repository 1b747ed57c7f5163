"""The command line, in process wherever a real pipe, terminal or signal is not the point."""

import gc
import gzip
import json
import os
import re
import runpy
import select
import signal
import subprocess
import sys
from pathlib import Path

import joblib
import pytest
from commands import COMMAND, SEG, posix, write
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import skhmm
from skhmm._cli import as_process, streams

ROOT = Path(__file__).parents[1]


def conllu(*rows):
    return "".join(f"{id}\t{form}\t_\t_\t{xpos}\t_\t_\t_\t_\tA=b c\r\n" for id, form, xpos in rows)


@pytest.fixture
def trained(run):
    run("train tagger pos.txt -o tagger")
    run("train segmenter seg.txt -o segmenter")
    return run


def test_train_saves_an_estimator(run):
    run("train tagger pos.txt - -o model.gz --model classic --smoothing 0.5", "hi/UH\n" * 5)
    model = joblib.load("model.gz")
    assert model.get_params() == skhmm.HMMTagger(model="classic", smoothing=0.5).get_params()
    assert model.predict([["hi"], ["a", "cat"]]) == [["UH"], ["DT", "NN"]]


def test_search_keeps_the_best_value(run):
    # Heavy smoothing drowns the emissions, and only they tell these words apart.
    write("words.txt", ("a/A\n" * 6 + "b/B\n" + "c/A\nd/A\ne/A\n" * 20) * 5)
    run("train tagger words.txt -o model --model classic --smoothing 1000,0.01,2000")
    assert joblib.load("model").smoothing == 0.01
    run("train segmenter seg.txt -o model --model classic --search")
    assert joblib.load("model").smoothing < 1


def test_a_segmenter_learns_from_a_tagged_corpus(run):
    write("tagged.txt", re.sub(r"(\S+)", r"\1/n", SEG))
    run("train segmenter tagged.txt --format slashed -o model")
    assert run("segment model", "我看书") == "我 看 书\n"


@pytest.mark.parametrize("batch_size", [1, 12, 10_000])
def test_one_line_out_for_each_line_in(trained, monkeypatch, batch_size):
    monkeypatch.setattr(streams, "BATCH_SIZE", batch_size)
    text = "\ufeffthe  zorb runs .\r\n\n \na cat sleeps ."
    expected = "the/DT zorb/NN runs/VB ./P\n\n\na/DT cat/NN sleeps/VB ./P\n"
    assert trained("tag tagger", text) == expected
    text = "我看书\r\n\n我们\u2028喜欢春天"
    assert trained("segment segmenter --separator |", text) == "我|看|书\n\n我们|喜欢|春天\n"
    assert trained("segment segmenter", "") == ""


@pytest.mark.parametrize("batch_size", [1, 10_000])
def test_tagging_conllu_changes_only_the_tag_column(trained, monkeypatch, batch_size):
    def text(a, b):
        rows = [("1-2", "acat", "_"), (1, "a", a), (2, "cat", b), ("2.1", "is", "old")]
        return "\ufeff" + f"# text = a cat \r\n{conllu(*rows)}\r\n\r\n" * 2 + "# end"

    monkeypatch.setattr(streams, "BATCH_SIZE", batch_size)
    write("in.conllu", text("_", "old"))
    trained("tag tagger --column xpos in.conllu -o out.conllu")
    assert Path("out.conllu").read_bytes().decode() == text("DT", "NN")


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ("", "-DOCSTART-\n\na\ncat\n", "-DOCSTART-\n\na\tDT\ncat\tNN\n"),
        ("--tag-column -1", "# a = b\na    ?\ncat  ?\n", "# a = b\na    DT\ncat  NN\n"),
        ("", "a x\ncat _\n\na y\n", "a x DT\ncat _ NN\n\na y DT\n"),
        ("", "a\tx\t_\ncat\ty\t_\n", "a\tx\tDT\ncat\ty\tNN\n"),
        ("", "word\ttag\na\tx\n", "word\ttag\tlabel\na\tx\tDT\n"),
        ("--token-column 1", "x a\ny cat\n", "x a DT\ny cat NN\n"),
        ("--tag-column 2", "a x\ncat y\n", "a x DT\ncat y NN\n"),
        ("--token-column 1 --tag-column 2", "1\ta\t?\t-\n\n", "1\ta\tDT\t-\n\n"),
    ],
)
def test_tagging_columns(trained, options, text, expected):
    assert trained(f"tag tagger --format columns {options}", text) == expected


def test_word_lists_add_to_the_models_own(trained, monkeypatch):
    joblib.dump(joblib.load("segmenter").set_params(user_words=["很大"]), "segmenter")
    write("user.txt", "看书 3 v\n")
    assert trained("segment segmenter --user-words user.txt", "我看书\n很大") == "我 看书\n很大\n"
    monkeypatch.setattr(skhmm.HMMSegmenter, "predict", lambda self, X: [list(self.lexicon)])
    assert trained("segment segmenter --lexicon user.txt", "我") == "看书\n"


def test_encoding_and_gzip_in_place(trained, monkeypatch):
    monkeypatch.setattr(streams, "BATCH_SIZE", 1)
    Path("text.gz").write_bytes(gzip.compress("我看书\n很大\n".encode("utf-16")))
    trained("segment segmenter text.gz -o text.gz --encoding utf-16")
    assert gzip.decompress(Path("text.gz").read_bytes()).decode("utf-16") == "我 看 书\n很 大\n"


@pytest.mark.parametrize(
    "command",
    [
        "segment segmenter bad -o pos.txt --format text",
        "tag tagger bad -o bad --format text",
        "train tagger bad -o tagger",
    ],
)
def test_a_failed_run_changes_no_file(trained, monkeypatch, command):
    monkeypatch.setattr(streams, "BATCH_SIZE", 2000)
    Path("bad").write_bytes(b"a/A\n" * 3000 + b"\xff\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert re.search("bad, line 3001: .*--encoding", trained(command, status=1))
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_interrupted_training_keeps_the_old_model(trained, monkeypatch):
    def interrupt(model, file):
        file.write(b"half")
        raise KeyboardInterrupt

    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr(joblib, "dump", interrupt)
    assert trained("train tagger pos.txt -o tagger", status=130) == ""
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("command", "stdin", "message"),
    [
        ("tag missing", "", "missing: No such file"),
        ("tag pos.txt", "", "pos.txt is not a saved model"),
        ("tag segmenter", "", "holds a segmenter, not a tagger"),
        ("tag tagger -o tagger", "a", "would overwrite tagger"),
        ("tag tagger --format columns --tag-column 0", "a X", "line 1: the token and the tag"),
        ("train tagger pos.txt -o pos.txt", "", "would overwrite pos.txt"),
        ("train tagger pos.txt -o no/model", "", "model: No such file"),
        ("train tagger pos.txt -o model --smoothing -1", "", "smoothing"),
        ("train tagger - -o model", "", "holds no sentences"),
        ("train tagger - -o model --search", "a/A", "at least 5 sentences"),
        ("train tagger - -o model --format conllu", conllu((1, "a", "X")), "has no tags"),
        ("train tagger seg.txt -o model", "", "line 1: expected word/TAG.*--format"),
        ("tag tagger --format conllu", conllu((1, "a", "X")), "--column xpos"),
        ("tag tagger --format conllu --tag-column 4", "", "takes --column"),
        ("train tagger - -o model --format columns --column xpos", "a X", "takes --tag-column"),
        ("tag tagger", "# text = a\n" + conllu((1, "a", "X")), "CoNLL-U.*--format"),
        ("segment segmenter", conllu((1, "我", "X")), "CoNLL-U"),
        ("train segmenter - -o model", conllu((1, "a b", "X"), (2, "c", "X")), "CoNLL-U"),
        ("tag tagger", "word\ttag\na\tDT\ncat\tNN\n", "in columns"),
        ("tag tagger", "a\tDT\ncat\tNN\n", "in columns"),
        ("tag tagger", "-DOCSTART- O\n\nAda NNP B-PER\nruns VB O\n. . O\n", "in columns"),
        ("tag tagger", "a\ncat\n\na\ndog\n", "a token a line"),
        ("tag tagger pos.txt -o pos.txt", "", "word/TAG"),
        ("tag tagger", "我们喜欢春天\n很大\n他们喜欢音乐，我看书。", "skhmm segment"),
        ("tag tagger", "私は猫が好きです", "skhmm segment"),
        ("tag tagger", "ฉันชอบอ่านหนังสือทุกวัน", "skhmm segment"),
        ("train segmenter - -o model", "我们/r 喜欢/v 春天\n我/r 看/v\n", "word/TAG"),
        ("train segmenter - -o model", "我们/r 喜欢\n", "word/TAG"),
        ("train segmenter - -o model", "我们_PN 喜欢_VV\n", "word/TAG"),
        ("train segmenter - -o model", SEG + "我/r 看/v 书/n 了/u\n", "word/TAG"),
        ("train segmenter pos.txt -o model", "", "seems to hold tags"),
        ("train segmenter - -o model", "我 B\n们 E\n\n" * 3, "seems to hold tags"),
    ],
)
def test_errors_are_one_line(trained, command, stdin, message):
    assert re.search(message, trained(command, stdin, status=1))


def test_tags_that_would_not_read_back_are_refused(run):
    run("train tagger - --format columns -o model", "is\tS/NP\n")
    assert "word/TAG" in run("tag model", "is", status=1)
    assert run("tag model --format columns", "is\n") == "is\tS/NP\n"


@pytest.mark.parametrize("command", ["", "cut", "tag", "tag model --encoding utf-9"])
def test_usage_errors_are_one_line(run, command):
    assert "--help" in run(command, status=2)


def test_score_segmentation(run):
    write("gold.txt", "我们 喜欢 春天\n\n我 看 书\n")
    write("words.txt", "我们\n喜欢\n我\n看\n")
    predicted = "我们 喜欢 春天\n\n我 看书\n"
    report = json.loads(run("score gold.txt - --words words.txt --json", predicted))
    expected = {"gold_words": 6, "predicted_words": 5, "recall": 4 / 6, "precision": 4 / 5}
    expected |= {"oov_rate": 2 / 6, "oov_recall": 1 / 2, "iv_recall": 3 / 4}
    assert {key: report[key] for key in expected} == pytest.approx(expected)
    assert re.search(r"OOV rate +0\.00", run("score gold.txt - --training seg.txt", predicted))


def test_score_tags(run):
    write("gold.tsv", "a\tDT\nzorb\tNN\n")
    command = "score gold.tsv - --predicted-format slashed --json"
    assert json.loads(run(command, "a/DT zorb/VB"))["accuracy"] == 0.5
    report = json.loads(run(command, "a/NN zo/NN rb/NN"))
    assert (report["recall"], report["span_and_tag"]["recall"]) == (0.5, 0)


def test_score_names_the_lines_that_differ(run):
    write("gold.txt", "\na b\nc d\ne f\n")
    error = run("score gold.txt -", "ab\nc x\ne y\n", status=1)
    assert "gold.txt, lines 3, 4" in error
    assert "lines 2, 3" in error
    assert "has 3 sentences" in run("score gold.txt -", "ab\n", status=1)


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "skhmm", "train", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "--smoothing" in result.stdout
    assert not re.search(r"\| +(sklearn|numba|numpy)$", result.stderr, re.MULTILINE)


@posix
def test_a_terminal_is_answered_line_by_line_until_ctrl_c(trained):
    keyboard, terminal = os.openpty()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A test run in the background hands down an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen([*COMMAND, "segment", "segmenter"], stdin=terminal, **pipes)
    signal.signal(signal.SIGINT, previous)
    try:
        os.write(keyboard, "我看书\n".encode())
        assert select.select([process.stdout], [], [], 120)[0]
        assert process.stdout.readline().decode() == "我 看 书\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == (b"", b"")
        assert process.returncode == 130
    finally:
        process.kill()
        os.close(keyboard)
        os.close(terminal)


@posix
def test_a_broken_pipe_ends_quietly(run):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "score", "seg.txt", "seg.txt"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_the_example_writes_and_scores_its_output(run, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["train_from_files.py", "--output", "out"])
    runpy.run_path(str(ROOT / "examples" / "train_from_files.py"), run_name="__main__")
    assert "accuracy" in capsys.readouterr().out
    write("gold.tsv", (ROOT / "examples" / "data" / "test.tsv").read_text())
    assert json.loads(run("score gold.tsv out/predicted.tsv --json"))["accuracy"] > 0.8
    assert run("tag out/tagger.joblib", "the cat") == "the/DET cat/NOUN\n"


def test_a_model_inside_another_estimator_is_used(run):
    words = [line.split() for line in SEG.splitlines()]
    texts = ["".join(row) for row in words]
    segmenter = skhmm.HMMSegmenter().fit(texts, words)
    write("mine.txt", "看书\n")
    nested = FrozenEstimator(make_pipeline("passthrough", segmenter))
    for wrapper in nested, skhmm.BaumWelch(segmenter).fit(texts, words):
        joblib.dump(wrapper, "model")
        assert run("segment model --user-words mine.txt", "他们看书\n") == "他们 看书\n"


def test_a_tagger_of_integers_is_refused(run):
    joblib.dump(skhmm.HMMTagger().fit([[1, 2]], [["A", "B"]]), "model")
    assert "integer tokens" in run("tag model", "1 2\n", status=1)


def test_row_numbers_are_not_taken_for_tokens(run):
    write("rows.iob2", ("".join(f"{i}\tw{i}\tO\n" for i in range(1, 7)) + "\n") * 4)
    assert "--token-column" in run("train tagger rows.iob2 -o model", status=1)
    run("train tagger rows.iob2 --token-column 1 -o model")
    assert "w1" in joblib.load("model").vocabulary_


def test_segment_refuses_a_file_of_columns(run):
    run("train segmenter seg.txt -o model")
    write("in.conllu", conllu((1, "我", "_")))
    assert "plain text" in run("segment model in.conllu", status=1)


def treebank(upos="DET NOUN", xpos="DT NN", lemmas="a cat"):
    rows = zip(["a", "cat"], lemmas.split(), upos.split(), xpos.split(), strict=True)
    return "".join("\t".join([str(i), *row, *"_____"]) + "\n" for i, row in enumerate(rows, 1))


@pytest.mark.parametrize("model", ["contextual", "crf"])
def test_a_model_writes_the_column_that_it_learnt(run, model):
    write("gold.conllu", (treebank() + "\n") * 5)
    run(f"train tagger gold.conllu --column XPOS --model {model} -o model")
    assert joblib.load("model").column_ == "xpos"
    write("in.conllu", treebank(xpos="_ old"))
    run("tag model in.conllu -o in.conllu")
    assert Path("in.conllu").read_text() == treebank()
    assert run("tag model in.conllu --column lemma") == treebank(lemmas="DT NN")


def test_declared_columns_are_obeyed(run):
    def plus(first, second):
        return (
            f"# global.columns = FORM MY:NE UPOS\na\t{first}\tDET\n\n"
            f"# global.columns = ID UPOS FORM MY:NE\n1\tNOUN\tcat\t{second}\n\n"
        )

    write("gold.conllu", plus("O", "B-X") * 5)
    run("train tagger gold.conllu --column MY:NE -o model")
    assert run("tag model --format conllu", plus("_", "_")) == plus("O", "B-X")
    assert "no column XPOS" in run("tag model gold.conllu --column xpos", status=1)
    report = run("score gold.conllu - --format conllu --json", plus("O", "O") * 5)
    assert json.loads(report)["accuracy"] == 0.5


def test_universal_tags_need_no_recorded_column(run):
    joblib.dump(skhmm.HMMTagger().fit([["a", "cat"]], [["DET", "NOUN"]]), "model")
    assert run("tag model --format conllu", treebank(upos="_ _")) == treebank()


def test_a_blank_column_is_filled_only_while_it_is_blank(run, monkeypatch):
    write("gold.tsv", "a DT O\ncat NN O\n")
    run("train tagger gold.tsv --tag-column 1 -o model")
    assert run("tag model --format columns", "a _ _\ncat _ _\n") == "a DT _\ncat NN _\n"
    monkeypatch.setattr(streams, "BATCH_SIZE", 1)
    error = run("tag model --format columns", "a _ O\n\ncat gold O\n", status=1)
    assert re.search("line 3: column 1 .*--tag-column", error)


@pytest.mark.parametrize(
    ("name", "predicted", "options", "accuracy", "scored"),
    [
        ("p.conllu", treebank(xpos="DT VB"), "", 0.5, "xpos of gold"),
        ("p.conllu", treebank(xpos="DT VB"), "--column upos", 1, "upos of gold"),
        ("p.conllu", treebank("_ _", "DT NN", "_ _"), "", 1, "xpos of gold"),
        ("p.conllu", treebank("X X", "DT VB"), "", 0, "upos of gold"),
        ("p.conllu", treebank(), "", 1, "upos of gold"),
        ("p.txt", "a/DT cat/DT", "--predicted-format slashed", 0.5, "xpos of gold"),
        ("p.tsv", "a DET\ncat DET", "", 0.5, "upos of gold"),
    ],
)
def test_score_finds_and_names_the_column(run, name, predicted, options, accuracy, scored):
    write("gold.conllu", treebank())
    write(name, predicted)
    assert json.loads(run(f"score gold.conllu {name} --json {options}"))["accuracy"] == accuracy
    assert scored in run.said


@pytest.mark.parametrize("options", ["", "--tag-column 1"])
@pytest.mark.parametrize("predicted", ["a DT O DT\ncat NN O DT\n", "a DT O\ncat DT O\n"])
def test_score_never_compares_a_gold_column_with_its_copy(run, predicted, options):
    write("gold.tsv", "a DT O\ncat NN O\n")
    write("p.tsv", predicted)
    assert json.loads(run(f"score gold.tsv p.tsv --json {options}"))["accuracy"] == 0.5
    assert "column 1 of gold.tsv" in run.said


@pytest.mark.parametrize(
    ("format", "gold", "predicted", "message"),
    [
        ("conllu", treebank(), treebank(xpos="X X", lemmas="b c"), "lemma, xpos .*--column"),
        ("conllu", treebank(xpos="_ _"), treebank(), "no tags in column xpos of gold"),
        ("conllu", treebank(), treebank("_ _", "_ _", "_ _"), "no tags to score"),
        ("columns", "a B-X O\nb O B-X\n", "a B-X O O\nb O B-X O\n", "1, 2 of gold"),
    ],
)
def test_score_asks_where_the_column_is_in_doubt(run, format, gold, predicted, message):
    write("gold", gold)
    assert re.search(message, run(f"score gold - --format {format}", predicted, status=1))


def test_characters_may_have_tags_or_states_under_either_suffix(run):
    write("names.bmes", "山 B-LOC\n东 E-LOC\n好 O\n\n" * 5)
    run("train tagger names.bmes -o model")
    run("tag model names.bmes -o out.bmes")
    assert Path("out.bmes").read_text("utf-8").startswith("山 B-LOC B-LOC\n")
    assert (
        json.loads(run("score names.bmes out.bmes --training names.bmes --json"))["accuracy"] == 1
    )
    for name in "words.bmes", "words.tsv":
        write(name, "山 B\n东 E\n好 S\n\n" * 5)
        run(f"train segmenter {name} -o model")
        assert run("segment model", "山东好") == "山东 好\n"
    assert json.loads(run("score words.bmes words.bmes --json"))["gold_words"] == 10


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("", "a cat runs .\n\n" * 20),
        ("", "A CAT RUNS\n" * 5),
        ("", "1/2 3/4 http://a.b/c and/or\n"),
        ("", "中华人民共和国 成立 了\n"),
        ("--format text", "a/DT cat/NN\n我们喜欢春天\n"),
    ],
)
def test_unusual_text_is_still_tagged(trained, options, text):
    tagged = trained(f"tag tagger {options}", text)
    assert [item.rpartition("/")[0] for item in tagged.split()] == text.split()
    assert not trained.said


def test_slashes_and_long_words_are_no_reason_to_refuse(trained):
    text = "时速100km/h\n北京/上海\n"
    assert trained("segment segmenter", text).replace(" ", "") == text
    assert trained("tag tagger", "4． 钱币状湿疹\n").count("/") == 2


def test_a_short_unspaced_line_gets_a_hint_unless_it_is_a_known_word(run):
    run("train tagger - -o model", "图书馆/n 很/d 大/a\n")
    run("tag model", "我看书\n")
    assert "skhmm segment" in run.said
    assert (run("tag model", "图书馆\n"), run.said) == ("图书馆/n\n", "")


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_temporary_file(run, monkeypatch, name):
    number, ended_by = getattr(signal, name), []

    def dump(model, file):
        assert callable(signal.getsignal(number))  # or else the next line would end the tests
        os.kill(os.getpid(), number)

    monkeypatch.setattr(joblib, "dump", dump)
    monkeypatch.setattr(signal, "raise_signal", ended_by.append)
    monkeypatch.setattr(gc, "freeze", lambda: None)
    monkeypatch.setattr(gc, "set_threshold", lambda threshold: None)
    monkeypatch.setattr(sys, "argv", ["skhmm", "train", "tagger", "pos.txt", "-o", "model"])
    handlers = {n: signal.signal(n, signal.SIG_DFL) for n in (signal.SIGTERM, signal.SIGHUP)}
    try:
        as_process()
    finally:
        for item in handlers.items():
            signal.signal(*item)
    assert ended_by == [number]
    assert sorted(os.listdir()) == ["pos.txt", "seg.txt"]
