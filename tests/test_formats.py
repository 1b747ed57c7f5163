"""Models of every released format answer as they did, however the code has moved on."""

import copy
import json
import pickle
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

import joblib
import numpy as np
import pytest
import skops.io
from fixtures.make import cases
from samples import assert_same_model, random_segmented, random_tagged

from skhmm import CRFTagger, HMMSegmenter, HMMTagger, merge
from skhmm._crf import tokens
from skhmm._crf.features import Template
from skhmm._hmm.counts import sum_cells
from skhmm._hmm.recipe import Factor, Window
from skhmm._hmm.segmenter.model import ContextualSegmenter
from skhmm._hmm.tagger.model import ContextualTagger
from skhmm._hmm.tagger.recipe import TaggerRecipe
from skhmm._inference.lattice import FAN_OUT, FIRST_NODE, GROUPS
from skhmm._persistence.format import FORMAT_VERSION

FIXTURES = Path(__file__).parent / "fixtures"
VERSIONS = range(1, FORMAT_VERSION + 1)


def models_of(version):
    return joblib.load(FIXTURES / f"format-{version}" / "models.joblib")


def answers_of(version):
    return json.loads((FIXTURES / f"format-{version}" / "answers.json").read_text("utf-8"))


def assert_answers_as_saved(models, version):
    answers = answers_of(version)
    for name, model in models.items():
        X, y, probabilities = answers[name].values()
        tables = model.predict_proba(X) if hasattr(model, "predict_proba") else [0]
        errors = np.abs(np.vstack(tables) - probabilities)
        if (name, version) == ("decomposed crf words", 1):
            # Its HMM now sees a letter with its marks as one, which changes a word's affixes.
            assert errors.mean() < 0.01
        else:
            assert errors.max() < 1e-4, name
            assert json.loads(json.dumps(model.predict(X))) == y, name


@pytest.mark.parametrize("version", VERSIONS)
def test_joblib_files(version):
    models = models_of(version)
    assert models.keys() == answers_of(version).keys()
    assert_answers_as_saved(models, version)
    assert_answers_as_saved(pickle.loads(pickle.dumps(models)), version)


@pytest.mark.parametrize("version", VERSIONS)
def test_skops_files(version):
    path = FIXTURES / f"format-{version}" / "models.skops"
    names = skops.io.get_untrusted_types(file=path)
    assert all(name.count(".") == 1 and name.startswith("skhmm.") for name in names)
    assert_answers_as_saved(skops.io.load(path, trusted=names), version)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("kind", ["tagger", "segmenter"])
def test_an_old_model_goes_on_learning(version, kind, model):
    old = models_of(version)[f"{model} {kind}"]
    corpus = random_tagged if kind == "tagger" else random_segmented
    (X, y), (more_X, more_y) = corpus(25), corpus(20, seed=1)
    new = type(old)(**old.get_params()).fit(more_X, more_y)
    merged, other_way = merge([old, new]), merge([new, old])
    assert_same_model(old.partial_fit(more_X, more_y), merged)
    whole = new.fit(X + more_X, y + more_y)
    for learnt in merged, other_way:
        assert learnt.emission_counts_.sum() == whole.emission_counts_.sum()
        assert learnt.score(X + more_X, y + more_y) == pytest.approx(
            whole.score(X + more_X, y + more_y), abs=0.02
        )


def test_saved_models_hold_no_numpy_scalars():
    # NumPy 1.26.0 cannot unpickle those of NumPy 2.
    for name, model, _ in cases():
        assert b"scalar" not in pickle.dumps(model), name


def test_models_trained_on_decomposed_text_read_composed_text():
    answers = answers_of(1)
    for name, model in models_of(1).items():
        if name.startswith("decomposed"):
            X = answers[name]["X"]
            composed = json.loads(unicodedata.normalize("NFC", json.dumps(X, ensure_ascii=False)))
            assert composed != X
            assert [*map(len, model.predict(composed))] == [*map(len, answers[name]["y"])]
            if "segmenter" not in name:
                np.testing.assert_allclose(
                    *(np.vstack(model.predict_proba(x)) for x in (X, composed))
                )


@dataclass(frozen=True)
class LongerRecipe(TaggerRecipe):
    far_word: Factor = Factor(Window("far", (("symbols", -3), ("labels", 0))), 0.5, 2.0)


class LongerTagger(ContextualTagger):
    """Has one more factor: how much likelier the word three back makes a tag."""

    default_recipe = LongerRecipe(prior_power=0.5)

    def __init__(self, view, legal, smoothing, recipe):
        super().__init__(view, legal, smoothing, recipe)
        factor, shape = recipe.far_word, (len(view.vocabulary("symbols")) + 1, view.n_labels)
        self.far = np.ones(shape)
        if factor.power:
            rows = view.relative_rows("far")
            (words, tags), counts = rows.select(np.minimum(*rows.columns) >= 0)
            counts = sum_cells(words, tags, counts, shape) + factor.backoff * self._prior
            self.far = (counts / counts.sum(axis=1, keepdims=True) / self._prior) ** factor.power

    def best_path(self, rows):
        return None

    def lattice(self, tokens, lengths, fixed, relaxed):
        lattice = super().lattice(tokens, lengths, fixed, relaxed)
        for sentence, length in enumerate(lengths):
            first = lattice.bounds[sentence]
            for layer in range(first + 3, first + length):
                start, groups, fan_out = lattice.layers[layer, [FIRST_NODE, GROUPS, FAN_OUT]]
                nodes = slice(start, start + groups * fan_out)
                word = tokens.words[layer - sentence - 3]
                lattice.weights[nodes] *= self.far[word, lattice.labels[nodes]]
        return lattice


def test_a_new_factor_a_new_template_and_retuning_change_only_new_models(monkeypatch):
    (X, y), (texts, words) = random_tagged(25), random_segmented(25)
    jobs = [(HMMTagger, X, y), (CRFTagger, X, y), (HMMSegmenter, texts, words)]
    before = [np.vstack(kind().fit(*data).predict_proba(data[0])) for kind, *data in jobs]

    monkeypatch.setitem(HMMTagger._MODELS, "contextual", LongerTagger)
    monkeypatch.setattr(tokens, "WORD_TEMPLATES", (Template("word[-3]"), *tokens.WORD_TEMPLATES))
    retuned = replace(ContextualSegmenter.default_recipe, cut_odds=0.3, discounts=(0.5, 1.0))
    monkeypatch.setattr(ContextualSegmenter, "default_recipe", retuned)
    for (kind, *data), earlier in zip(jobs, before, strict=True):
        new = copy.deepcopy(kind().fit(*data))
        assert np.abs(np.vstack(new.predict_proba(data[0])) - earlier).max() > 0.005
    for version in VERSIONS:
        assert_answers_as_saved(models_of(version), version)

    old, new = models_of(1)["contextual tagger"], HMMTagger(smoothing=0.5).fit(X, y)
    assert "far.counts" in new.__getstate__()["arrays"]
    # The old model has no counts for the new factor, so the sum does without it.
    assert_same_model(merge([new, old]), old.partial_fit(X, y))


@pytest.mark.parametrize(
    ("name", "saved", "meant"),
    [
        ("user_words", {"小凡": "nr"}, ["小凡"]),
        ("user_words", [("小凡", "nr"), "看书"], [["小凡", "nr"], "看书"]),
        ("user_words", {("小凡", "nr")}, [["小凡", "nr"]]),
        ("lexicon", {"抬轿": "n"}, ["抬轿"]),
        ("lexicon", {"抬轿": 0}, ["抬轿"]),
        ("lexicon", {"抬轿"}, {"抬轿"}),
    ],
)
def test_the_word_lists_of_format_1_keep_their_meaning(name, saved, meant):
    segmenter = HMMSegmenter.__new__(HMMSegmenter)
    segmenter.__setstate__({"format_version": 1, "attributes": {name: saved}})
    assert getattr(segmenter, name) == meant
    assert segmenter.fit(*random_segmented(5)).predict(["看"]) == [["看"]]
