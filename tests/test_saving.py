"""Saved models: they load anywhere, and a damaged one gives an error and never a crash."""

import copy
import io
import json
import pickle
import pickletools
import subprocess
import sys
import zipfile
from itertools import pairwise

import joblib
import numpy as np
import pytest
import skops.io
from samples import (
    POS,
    assert_same_model,
    paired,
    random_segmented,
    random_tagged,
    unseen_sentences,
)
from sklearn.pipeline import make_pipeline

from skhmm import HMMSegmenter, HMMTagger
from skhmm._persistence.format import FORMAT_VERSION, checksum_of


@pytest.fixture
def fitted(task):
    estimator, X, y = task
    if isinstance(estimator, HMMSegmenter):
        estimator.set_params(user_words=["鹅看", ["大", "学"]], lexicon={"本书"})
    return estimator.fit(X, y, np.resize([0.1, 1, 3], len(X)))


def through_skops(estimator):
    data = skops.io.dumps(estimator)
    return skops.io.loads(data, trusted=["skhmm.HMMSegmenter", "skhmm.HMMTagger"])


def through_pickle(estimator):
    return pickle.loads(pickle.dumps(estimator))


def from_state(kind, state):
    """Do what unpickling does."""
    estimator = kind.__new__(kind)
    estimator.__setstate__(state)
    return estimator


def resealed(state):
    """Give a changed state the right checksum, as a fault in saving would."""
    return state | {"crc": checksum_of(state)}


def test_a_new_process_gives_the_same_answers(tmp_path):
    cases = [
        (kind(model=model).fit(*corpus), unseen_sentences(kind()))
        for model in ("contextual", "classic")
        for kind, corpus in [(HMMTagger, random_tagged(60)), (HMMSegmenter, random_segmented(60))]
    ]
    joblib.dump(cases, tmp_path / "models")
    script = (
        "import joblib, json, sys\n"
        "cases = [case for mode in (None, 'r') for case in joblib.load(sys.argv[1], mode)]\n"
        "print(json.dumps([(m.predict(X), m.score_samples(X).tolist()) for m, X in cases]))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "models"])
    assert json.loads(output) == [[m.predict(X), m.score_samples(X).tolist()] for m, X in cases] * 2


def test_a_mapped_model_answers_and_learns_without_its_file(task, tmp_path):
    estimator, X, y = task
    joblib.dump(estimator.fit(X, y, np.full(len(X), 0.1)), tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    # Saving over the file, as an update would, must not pull the arrays from under the model.
    joblib.dump(mapped, tmp_path / "model")
    assert_same_model(mapped, estimator, rtol=0)
    assert_same_model(mapped.partial_fit(X, y), estimator.partial_fit(X, y), rtol=0)


@pytest.mark.parametrize("round_trip", [through_pickle, through_skops])
def test_round_trips(fitted, round_trip):
    loaded = round_trip(fitted)
    assert loaded.get_params() == fitted.get_params()
    assert loaded.vocabulary_ == fitted.vocabulary_
    assert_same_model(loaded, fitted, rtol=0)


@pytest.mark.parametrize("round_trip", [through_pickle, through_skops])
def test_odd_models_round_trip(round_trip):
    odd = [[1, "1", -255, 2**70, "", "a\0", "\ud83d", "\ude00", "😀", "x" * 300]]
    for X, tagger in [
        (odd, HMMTagger().fit(odd, odd)),
        (POS[0], HMMTagger(scheme=None).fit(POS[0], paired(*POS))),
        (POS[0], HMMTagger().fit(*POS).set_params(model="classic", smoothing=9)),
        (
            [[1, 0]],
            HMMTagger.from_probabilities([1, 0], np.eye(2), [[0.5] * 2] * 2, [9, 3], [0, 1]),
        ),
    ]:
        assert_same_model(round_trip(tagger), tagger, X, rtol=0)
    unfitted = round_trip(HMMSegmenter(smoothing=3))
    assert (unfitted.smoothing, hasattr(unfitted, "classes_")) == (3, False)


def test_a_pipeline_round_trips_through_skops():
    X, words = random_segmented(20)
    pipeline = make_pipeline(HMMSegmenter(), HMMTagger()).fit(X, paired(words, words))
    assert through_skops(pipeline).predict(X) == pipeline.predict(X)


def test_a_file_names_no_private_module(fitted):
    saved = fitted, fitted.predict(unseen_sentences(fitted))
    assert b"skhmm._" not in pickle.dumps(saved)
    assert b"numba" not in pickle.dumps(saved)
    with zipfile.ZipFile(io.BytesIO(skops.io.dumps(fitted))) as archive:
        assert b"skhmm._" not in archive.read("schema.json")


def test_a_newer_format_is_refused(tagger):
    state = tagger.__getstate__() | {"format_version": FORMAT_VERSION + 1}
    with pytest.raises(ValueError, match=r"newer skhmm.*Upgrade"):
        from_state(HMMTagger, state)


def test_a_parameter_that_the_file_lacks_takes_its_default(tagger):
    state = tagger.__getstate__()
    del state["attributes"]["n_jobs"]
    assert from_state(HMMTagger, resealed(state)).get_params() == tagger.get_params()


def test_a_truncated_file_is_an_error(fitted):
    file = io.BytesIO()
    joblib.dump(fitted, file)
    data = file.getvalue()
    for size in range(0, len(data), len(data) // 20):
        with pytest.raises(Exception):  # noqa: B017, PT011 (the kind is up to pickle and joblib)
            joblib.load(io.BytesIO(data[:size]))


def test_a_changed_bit_is_an_error(fitted):
    for name, array in fitted.__getstate__()["arrays"].items():
        if array.size:
            state = copy.deepcopy(fitted.__getstate__())
            state["arrays"][name].view(np.uint8)[0] ^= 1
            with pytest.raises(ValueError, match=r"damaged.*checksum"):
                from_state(type(fitted), state)


def test_no_changed_bit_of_a_file_changes_an_answer():
    texts, words = random_segmented(5)
    segmenter = HMMSegmenter(user_words=["鹅看", ["大", "学"]], lexicon={"本书", "书馆"})
    data = pickle.dumps(segmenter.fit(texts, words))
    saved, n_refused = segmenter.__getstate__(), 0
    # The last byte of each string and number of the parameters and the configuration.
    steps = [*pickletools.genops(data[: data.index(b"arrays")] + b"arrays.")]
    kinds = ("SHORT_BINUNICODE", "BINFLOAT", "BININT1")
    for place in (b[2] - 1 for a, b in pairwise(steps) if a[0].name in kinds):
        changed = bytearray(data)
        changed[place] ^= 1 << place % 3
        try:
            loaded = pickle.loads(changed).__getstate__()
        except Exception:
            n_refused += 1
        else:
            assert loaded["attributes"] == saved["attributes"]
            assert loaded["config"] == saved["config"]
    assert n_refused > 100


def test_missing_and_wrong_parts_are_errors(fitted):
    state = fitted.__getstate__()
    config, arrays = state["config"], state["arrays"]

    def without(mapping):
        return [{k: v for k, v in mapping.items() if k != key} for key in mapping]

    other = {"classic": "contextual", "contextual": "classic"}[fitted.model]
    wrong = [{"model": other}, {"model": 1}, {"smoothing": np.nan}, {"scheme": "IOB2"}]
    wrong += [{"recipe": config["recipe"] | {"guest_share": value}} for value in ("x", -1, [1])]
    states = [state | {"config": part} for part in without(config)]
    states += [state | {"config": config | change} for change in wrong]
    states += [state | {"arrays": part} for part in without(arrays)]
    states = [*map(resealed, states), None, [], *without(state), state | {"format_version": "1"}]
    for damaged in states:
        with pytest.raises(ValueError, match="damaged"):
            from_state(type(fitted), damaged)
    with pytest.raises(ValueError, match="damaged"):
        from_state(HMMTagger if isinstance(fitted, HMMSegmenter) else HMMSegmenter, state)


def damaged_arrays(arrays):
    """Yield a description and the changed arrays, for many ways to be inconsistent."""
    rng = np.random.default_rng(0)
    for name, array in arrays.items():
        changes = {
            "short": array[:-1],
            "reshaped": array[None],
            "real": array + 0.5,
            "shuffled": rng.permutation(array),
            "zero": np.zeros_like(array),
            "negative": np.full(array.shape, -1, np.result_type(array, np.int8)),
            "huge": np.full(array.shape, 1e308 if array.dtype.kind == "f" else 2**40),
            "one more": np.append(array[:-1], array[-1:] + 1),
        }
        if array.dtype.kind == "f":
            changes["tiny"] = np.full(array.shape, 5e-324)
        yield from ((f"{name} {how}", {name: changed}) for how, changed in changes.items())
    for table in [name.removesuffix("counts") for name in arrays if name.endswith(".counts")]:
        size = len(arrays[table + "counts"])
        for how, rows in [
            ("empty", slice(0)),
            ("one row", slice(1)),
            ("no first row", slice(1, None)),
            ("half", slice(None, None, 2)),
            ("twice", np.tile(np.arange(size), 2)),
        ]:
            yield table + how, {k: v[rows] for k, v in arrays.items() if k.startswith(table)}
        columns = [k for k in arrays if k.startswith(table) and k != table + "counts"]
        yield table + "outside", {k: np.append(arrays[k][1:], -1) for k in columns}


def test_an_inconsistent_state_with_the_right_checksum_is_refused_or_works(fitted):
    state, X, n_refused = fitted.__getstate__(), unseen_sentences(fitted, 5), 0
    for description, change in damaged_arrays(state["arrays"]):
        arrays = state["arrays"] | change
        try:
            loaded = from_state(type(fitted), resealed(state | {"arrays": arrays}))
        except ValueError:
            n_refused += 1
            continue
        try:
            # What is let in is some model, and must answer as one.
            np.testing.assert_allclose(np.vstack(loaded.predict_proba(X)).sum(axis=1), 1)
            assert np.isfinite(loaded.score_samples(X)).all()
            assert len(loaded.predict(X)) == len(X)
        except Exception as error:
            error.add_note(f"with {description}")
            raise
    assert n_refused > 50
