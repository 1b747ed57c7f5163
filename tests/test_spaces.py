"""Segmenters learn from the spaces in their training texts."""

import math
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np
import pytest
from samples import assert_same_model, random_documents, random_segmented, words_of

from skhmm import BaumWelch, CRFSegmenter, HMMSegmenter, merge
from skhmm._hmm.segmenter.model import ContextualSegmenter
from skhmm.metrics import segmentation_report, word_f1_score

KINDS = [HMMSegmenter, partial(HMMSegmenter, model="classic"), CRFSegmenter]
X, y = random_documents(40)
WORDS = words_of(y)


@pytest.mark.parametrize("kind", KINDS)
def test_runs_stay_whole_and_words_with_spaces_are_learnt(kind):
    segmenter = kind().fit(X, WORDS)
    cases = [
        "The|notebook|takes|Kubernetes|.",
        "Dr.|Lee|does|n't|see|the|ice cream|!",
        "A|cat|sees|ice  cream|.",
    ]
    texts = [re.sub(r"\|(?=[.!]|n't)", "", case).replace("|", " ") for case in cases]
    assert segmenter.predict(texts) == [case.split("|") for case in cases]
    assert segmenter.predict(["ice\ncream", "ice\tcream", "ice   cream"]) == [["ice", "cream"]] * 3
    segmenter.set_params(user_words=[["note", "book"], "the owl"])
    assert segmenter.predict(["notebook the owl"]) == [["note", "book", "the owl"]]


def test_scores_count_a_word_with_a_space_as_one():
    gold, parts = [["sinh viên", "đọc", "sách"]], [["sinh", "viên", "đọc", "sách"]]
    assert word_f1_score(gold, parts) == pytest.approx(4 / 7)
    report = segmentation_report(gold, parts, known_words=["sinh viên", "đọc"], output_dict=True)
    assert (report["gold_words"], report["iv_recall"], report["oov_recall"]) == (3, 0.5, 1)


def test_text_without_spaces_between_its_words_teaches_nothing_about_spaces(model):
    joined = HMMSegmenter(model=model).fit([*map("".join, WORDS)], WORDS)
    [words] = joined.predict(["Thecatseesaice cream."])
    assert len(words) > 4
    assert "ice cream" not in words


def test_spaces_in_chinese_change_nothing(model):
    texts, words = random_segmented(60)
    spaced = HMMSegmenter(model=model).fit([*map(" ".join, words)], words)
    assert spaced.predict(texts) == HMMSegmenter(model=model).fit(texts, words).predict(texts)


def test_one_model_learns_both_kinds_of_text():
    texts, words = random_segmented(150)
    segmenter = HMMSegmenter().fit(X + texts, WORDS + words)
    assert segmenter.predict(["The notebook 我们看图书馆."]) == [
        ["The", "notebook", "我们", "看", "图书馆", "."]
    ]


def test_the_counts_add(model):
    new, fit = random_documents(5, seed=1)[0], HMMSegmenter(model=model).fit
    whole = merge([fit(X, WORDS)])
    assert_same_model(fit(X[:9], WORDS[:9]).partial_fit(X[9:], WORDS[9:]), whole, new)
    assert_same_model(fit([*X, "a b"], [*WORDS, ["a b"]], [1] * 40 + [0]), whole, new)
    learner = BaumWelch(HMMSegmenter(model=model)).fit(X + new, WORDS + [None] * 5)
    assert learner.score(X, WORDS) == 1


def contexts(text):
    """Yield the place and the attributes of each gap, and how many letters come before it."""
    runs = ["^", "^", *(m[0] for m in re.finditer(r"[^\W\d]+|\d+|(.)\1*", text)), "^", "^"]
    starts, letters = [0, *accumulate(map(len, runs))], re.sub(r"\d", "0", "".join(runs).lower())
    owners = [index for index, run in enumerate(runs) for _ in run]

    def case(character):
        return "A" if character.isupper() else kind(character)

    def kind(character):
        return "a" if character.isalpha() else "0" if character.isdigit() else character

    def shape(run):
        return case(runs[run][0]), len(runs[run]) > 1 and case(runs[run][-1])

    def spelt(run):
        return letters[starts[run] : starts[run + 1]]

    for at in range(3, len(letters) - 2):
        if letters[at - 1] == " ":
            continue
        after = at + (letters[at] == " ")
        a, b, classes = owners[at - 1], owners[after], (kind(letters[at - 1]), kind(letters[after]))
        place = "space" if after > at else "inside" if a == b and runs[a].isalnum() else "between"
        following = letters.find(" ", after)
        yield (
            place,
            len(letters[2:at].replace(" ", "")),
            spelt(a),
            {
                "kinds": tuple(c if c in "a0" else "." for c in classes),
                "classes": classes,
                "letters": (letters[at - 1], letters[after]),
                **{f"left{n}": letters[at - n] for n in (2, 3)},
                **{f"right{n}": letters[after + n - 1] for n in (2, 3)},
                "left": letters[starts[a] : at],
                "right": (letters[after : starts[b + 1]][:: -1 if a == b else 1]),
                "left_shape": shape(a),
                "right_shape": shape(b),
                "lengths": (min(at - starts[a], 5), min(starts[b + 1] - after, 5)),
                "class_before": kind(runs[a - 1][0]),
                "class_after": kind(runs[b + 1][0]),
                "run_before": spelt(a - 2),
                "run_after": spelt(b + 2),
                "shape_before": shape(a - 2),
                "shape_after": shape(b + 2),
                "piece": letters[max(letters.rfind(" ", 0, at), 1) + 1 : at],
                "next_piece": following > 0 and case(runs[owners[following + 1]][0]),
            },
        )


def reference_cuts(texts, weights, smoothing, recipe, new):
    """Return P(cut) at each gap of `new`, by the formulas in the manual."""

    def key(name, attributes):
        return name, *(attributes[part] for part in name.replace(">", "").split()[1:])

    counts, mean = Counter(), np.mean(weights)
    for text, words, weight in zip(texts, WORDS, weights, strict=True):
        ends = set(accumulate(len(word.replace(" ", "")) for word in words))
        for place, done, run, attributes in contexts(text):
            counts[run, done in ends] += place == "inside"
            for name in filter(lambda name: name.startswith(place), recipe.gap_powers):
                counts[key(name, attributes), done in ends] += weight / mean
    found, k = [], recipe.gap_backoff * smoothing
    for place, _, run, attributes in contexts(new):
        probs, total = {place: recipe.gap_priors["ibs".index(place[0])]}, 0
        for name, power in recipe.gap_powers.items():
            if name.startswith(place):
                parent, own = name.rpartition(" > ")[0], key(name, attributes)
                cuts, joins = counts[own, True], counts[own, False]
                probs[name] = np.clip(
                    (cuts + k * probs[parent]) / (cuts + joins + k), 1e-7, 1 - 1e-7
                )
                logs = [math.log(probs[n] / (1 - probs[n])) for n in (name, parent)]
                total += power * (logs[0] - logs[1] * (parent != place))
        is_whole = place == "inside" and counts[run, False] and not counts[run, True]
        found.append(-16 if is_whole else np.clip(total, -16, 16))
    return found


NEW = "Mr. Lee doesn't, can't e-book (hen) an ice cream's ice note, Oslo! "
NEW += "A doesn Cream, gardoesn't doesnt."
RECIPE = ContextualSegmenter.default_recipe


def log_odds(monkeypatch, recipe, weights, smoothing=1.0):
    monkeypatch.setattr(ContextualSegmenter, "default_recipe", recipe)
    # Digits stay whole by a rule, so the text has none.
    [table] = HMMSegmenter(smoothing=smoothing).fit(X, WORDS, weights).predict_proba([NEW])
    table = table[[index for index, letter in enumerate(NEW[:-1]) if letter != " "]]
    return np.log(table[:, 1::2].sum(axis=1) / table[:, ::2].sum(axis=1))


@pytest.mark.parametrize("smoothing", [1.0, 5.0])
def test_the_odds_of_a_cut_are_those_of_the_manual(monkeypatch, smoothing):
    weights = np.resize([0.3, 1, 2.5], len(X))
    expected = reference_cuts(X, weights, smoothing, RECIPE, NEW)
    np.testing.assert_allclose(
        log_odds(monkeypatch, RECIPE, weights, smoothing), expected, atol=1e-4
    )


def test_each_context_matters(monkeypatch):
    expected = reference_cuts(X, np.ones(len(X)), 30.0, RECIPE, NEW)
    for name, power in RECIPE.gap_powers.items():
        changed = replace(RECIPE, gap_powers=RECIPE.gap_powers | {name: 0.5 * power})
        assert np.abs(log_odds(monkeypatch, changed, None, 30.0) - expected).max() > 1e-3, name


def test_a_lexicon_makes_a_word_with_a_space_likelier():
    segmenter, text = HMMSegmenter().fit(X, WORDS), "an ice lolly"
    before = segmenter.predict_proba([text])[0][5]
    after = segmenter.set_params(lexicon=["ice lolly"]).predict_proba([text])[0][5]
    assert after[2] / after[1] > 10 * before[2] / before[1]


def test_a_mark_that_training_never_saw_stands_alone():
    segmenter = HMMSegmenter().fit(["so it's e-mail"] * 20, [["so", "it's", "e-mail"]] * 20)
    assert segmenter.tokenize("so—it «is» €5") == ["so", "—", "it", "«", "is", "»", "€", "5"]
