"""The command line on raw text: languages, text taggers, pipelines and word lists."""

import gzip
import io
import json
import random
import select
import subprocess
import threading
import tracemalloc
import unicodedata
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import joblib
import pytest
from commands import COMMAND, posix, write
from hypothesis import given
from hypothesis import strategies as st
from samples import SEG, TEXTS, random_documents
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import skhmm
from skhmm import datasets
from skhmm._cli import main, streams
from skhmm._cli.output import join_lines
from skhmm._text import decoder
from skhmm.io import read_slashed, read_treebank, write_conllu, write_treebank

X, Y = random_documents(60)
CAT = "The/DET cat/NOUN sees/VERB a/DET owl/NOUN ./PUNCT\n"


@pytest.fixture(scope="module")
def english():
    return skhmm.TextTagger().fit(X, Y)


@pytest.fixture
def run(run, english):
    joblib.dump(english, "model")
    write_treebank("gold.conllu", X, Y)
    return run


def slashed(sentences):
    lines = [" ".join(f"{'_'.join(w.split())}/{t}" for w, t in row) for row in sentences]
    return "".join(line + "\n" for line in lines)


def test_sentences_are_lines_whose_words_read_back(run):
    text = "\ufeffThe cat sees\r\r\na owl. The ice\r\ncream likes\na note.\n\nThe km/h"
    lines = run("tag model --pattern km/h", text).splitlines(keepends=True)
    assert lines[0] == CAT
    X, _ = read_slashed(io.StringIO("".join(lines[1:])))
    assert X == [["The", "ice_cream", "likes", "a", "note", "."], ["The", "km/h"]]
    assert run("segment model", text).splitlines()[1] == "The ice_cream likes a note ."
    assert (
        run("segment model --separator |", text).splitlines()[1] == "The|ice cream|likes|a|note|."
    )
    assert run("tag model") == run("tag model", " \n\n\n") == ""


@given(st.integers(), st.sampled_from([1, 7, 300, 10_000]), st.sampled_from([0, 0.05]))
def test_any_reads_give_the_answers_of_predict(run, english, monkeypatch, seed, size, blank):
    monkeypatch.setattr(streams, "BATCH_SIZE", size)
    monkeypatch.setattr(decoder, "WINDOW", 60)
    rng, ends = random.Random(seed), ["\n\n", "\r\n \r\n", "\n\n\n", "\u2029"]
    text = "".join(
        word + rng.choice(ends if rng.random() < blank else [" ", " ", "", "\n", "\r\n"])
        for word in " ".join(rng.choices(X, k=8)).split()
    )
    [expected] = english.predict([text])
    assert run("tag model --format text", text) == slashed(expected)
    texts, y = read_treebank(io.StringIO(run("tag model --output-format conllu", text)))
    assert [sentence for part in y for sentence in part] == expected
    if not blank:
        assert texts == [text.strip()] or len(expected) > 20


@pytest.mark.parametrize("between", ["\n\n", "\n", " "])
def test_memory_is_flat(run, monkeypatch, between):
    monkeypatch.setattr(streams, "BATCH_SIZE", 1000)
    monkeypatch.setattr(decoder, "WINDOW", 500)
    peaks = []
    for size in (1, 2, 12):
        write("in.txt", between.join(X * size))
        tracemalloc.start()
        run("tag model in.txt -o out.txt")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


@posix
def test_a_pipe_is_answered_at_the_end_of_each_paragraph(run):
    run("tag model", "Warm the cache.")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*COMMAND, "tag", "model"], **pipes) as process:
        try:
            for _ in range(2):
                process.stdin.write(b"The cat sees\na owl.\n\n")
                assert select.select([process.stdout], [], [], 120)[0]
                assert process.stdout.readline().decode() == CAT
        finally:
            process.kill()


def test_conllu_passes_the_validator(run, monkeypatch):
    udtools = pytest.importorskip("udtools")
    monkeypatch.setattr(decoder, "WINDOW", 60)
    odd = '\t# The ice\ncream a\\b|c "_" cafe\u0301\xa0\x00 \ufffd\u2028x\r\n\r\n\n'
    write("in.txt", odd + "".join(X[:20]) + "\n\n" + odd)
    run("tag model in.txt -o out.conllu")
    written = Path("out.conllu").read_text(encoding="utf-8")
    assert "# text = " in written
    assert "SpaceAfter=No" in written
    assert (
        udtools.Validator(lang="ud", level=1, output=None).validate_files(["out.conllu"]).passed()
    )
    write("out.conllu", written.replace("\n2\t", "\n3\t"))
    state = udtools.Validator(lang="ud", level=1, output=None).validate_files(["out.conllu"])
    assert not state.passed()


def test_encodings_gzip_and_their_errors(run):
    text = "The cat sees a owl.\n"
    assert run("tag model", gzip.compress(text.encode())) == CAT
    run("tag model --encoding utf-16 -o out.txt", text.encode("utf-16"))
    assert Path("out.txt").read_text(encoding="utf-16") == CAT
    assert "line 2: the text is not valid utf-8" in run("tag model", b"a\ncaf\xe9", status=1)
    assert "gzip data is damaged" in run("tag model", gzip.compress(b"a b")[:-9], status=1)
    assert "CoNLL-U" in run("tag model", Path("gold.conllu").read_bytes(), status=1)


def test_a_language_is_fetched_once(run, monkeypatch, tmp_path, capsys):
    pytest.importorskip("pooch")
    served = tmp_path / "UD_English-EWT" / "r2.17" / "en_ewt-ud-train.conllu"
    served.parent.mkdir(parents=True)
    write_treebank(served, X, Y)
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setattr(datasets, "_UD_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SKHMM_DATA", str(tmp_path / "data"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            assert run("tag --language en", "The cat sees a owl.") == CAT
            served.unlink()
            write("in.txt", "The cat sees a owl.")
            assert run("segment in.txt --language English-EWT") == "The cat sees a owl .\n"
            assert main(["tag", "--language", "fr"]) == 1
            assert "Could not fetch" in capsys.readouterr().err
        finally:
            server.shutdown()
    assert "English" in run("tag --language Englsh", status=1)
    assert "not both" in run("tag model in.txt --language en", status=2)


def test_a_line_break_inside_a_word_is_written_as_its_script_needs():
    assert join_lines([["工\n作/v", "sinh\nviên/N"]]) == "工作/v sinh_viên/N\n"


def test_chinese_needs_no_network(run):
    pytest.importorskip("pooch")
    write("mine.txt", "喜茶 nz\n")
    tagged = run("tag --language zh --user-words mine.txt", "他们在北京。我爱喜茶！")
    assert tagged == "他们/r 在/p 北京/ns 。/w\n我/r 爱/v 喜茶/nz ！/w\n"


@pytest.mark.parametrize("options", ["", "--model crf --alpha 0.5", "--smoothing 0.5,1"])
def test_a_text_tagger_is_trained_run_and_scored(run, options):
    write_treebank("gold.conllu", X, Y, "xpos")
    run(f"train text gold.conllu --column xpos -o new {options}")
    model = joblib.load("new")
    assert (model.column_, model.n_jobs, model.tagger_.n_jobs) == ("xpos", None, None)
    assert type(model.segmenter_).__name__.startswith("CRF") == ("crf" in options)
    run("tag new -o out.conllu", "\n\n".join(X))
    assert read_treebank("out.conllu", "xpos") == (X, Y)
    assert json.loads(run("score gold.conllu out.conllu --json"))["accuracy"] == 1
    assert "xpos" in run.said
    assert run("tag new gold.conllu") == Path("gold.conllu").read_text(encoding="utf-8")
    assert "not CoNLL-U" in run("train text pos.txt --format slashed -o new", status=1)


def test_score_aligns_other_sentences_words_and_spellings(run):
    first = ["1-2 du _", "1 de ADP", "2 le DET", "3 thé~vert NOUN", "", "1 a_b X", "", "1 c X", ""]
    rows = ["{}\t{}\t_\t{}\t_\t_\t_\t_\t_\t_".format(*r.split()) if r else "" for r in first]
    write("fr.conllu", "\n".join(rows).replace("~", " "))
    answers = unicodedata.normalize("NFD", "du/ADP+DET thé_vert/ADJ\na_b/X c/X\n")
    report = json.loads(run("score fr.conllu - --json", answers))
    assert (report["sentences"], report["sentence_f1-score"]) == (3, pytest.approx(2 / 5))
    assert (report["f1-score"], report["span_and_tag"]["f1-score"]) == (1, 3 / 4)
    assert "sentence f1-score" in run("score fr.conllu -", "du thé vert a_b c\n")
    assert "fr.conllu, line 6" in run("score fr.conllu -", "du thé_vert\na_x c\n", status=1)


def test_a_segmenter_learns_a_treebanks_spaces(run):
    run("train segmenter gold.conllu -o new")
    assert run("segment new", "A notebook, ice cream.") == "A notebook , ice_cream .\n"
    # This writer records no spacing, and Chinese has none.
    write_conllu("zh.conllu", SEG, [["X"] * len(row) for row in SEG])
    for task in ("segmenter", "text"):
        run(f"train {task} zh.conllu -o new")
        assert run("segment new", "我看书") == "我 看 书\n"


def lower_case(texts):
    return [text.lower() for text in texts]


def test_a_pipeline_takes_each_line_for_a_sentence(run):
    y = [[(word, "n" if len(word) > 1 else "v") for word in row] for row in SEG]
    steps = FunctionTransformer(lower_case), skhmm.HMMSegmenter(), skhmm.HMMTagger()
    joblib.dump(make_pipeline(*steps).fit(TEXTS, y), "new")
    assert run("tag new", "我们看书\n\n春天") == "我们/n 看/v 书/v\n\n春天/n\n"
    assert run("segment new", "我看DNA") == "我 看 dna\n"
    assert run("tag new --format columns", "我们\n看\n") == "我们\tn\n看\tv\n"
    written = run("tag new --output-format conllu", "我们看\n")
    assert read_treebank(io.StringIO(written), "xpos") == (
        ["我们看"],
        [[[("我们", "n"), ("看", "v")]]],
    )


def test_the_users_tags_are_obeyed(run):
    write("mine.txt", "sees a\tVERB\nowl PROPN\n")
    tagged = run("tag model --user-words mine.txt", "The cat sees a owl.")
    assert "sees_a/VERB owl/PROPN" in tagged
    run("train tagger pos.txt -o new")
    joblib.dump(joblib.load("new").set_params(user_tags={"a": "P", "cat": "P"}), "new")
    write("mine.txt", "cat VB\nruns 3 NN\nplain\n")
    assert run("tag new --user-words mine.txt", "a cat runs") == "a/P cat/VB runs/NN\n"
    write("mine.txt", "猫 nz\n")
    assert "mine.txt gives '猫' the tag 'nz'" in run("tag new --user-words mine.txt", status=1)
    assert "nothing is cut" in run("tag new --lexicon mine.txt", status=1)
    assert "regular expression" in run("tag model --pattern (", "a", status=1)


@pytest.mark.parametrize(
    ("saved", "listed", "expected"),
    [
        ({"看书": 5, "春": 2}, "看书 3 v\n音乐\n", {"看书": 8, "春": 2, "音乐": 1}),
        (["春"], "看书 3\n", {"春": 1, "看书": 3}),
        ({"春": 2}, "看书\n", {"春": 2, "看书": 1}),
        (["春"], "看书\n", ["春", "看书"]),
    ],
)
def test_both_lexicons_keep_their_counts(run, monkeypatch, saved, listed, expected):
    segmenter = skhmm.HMMSegmenter(lexicon=saved, patterns=["我看"]).fit(TEXTS, SEG)
    monkeypatch.setattr(joblib, "load", lambda file: segmenter)
    write("words.txt", listed)
    assert run("segment model --lexicon words.txt --pattern 书很", "我看书很大") == "我看 书很 大\n"
    assert segmenter.lexicon == expected
