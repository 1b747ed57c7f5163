"""Saved CRFs. Running this file writes the models in fixtures/crf-1."""

import json
import os
import pickle
import pickletools
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from crf_samples import NAMES, chances, job
from numpy.testing import assert_array_equal

from skhmm._persistence.arrays import checksum

FIXTURES = Path(__file__).parent / "fixtures" / "crf-1"


@pytest.mark.parametrize("name", NAMES)
def test_saving_names_no_private_module_and_survives_a_memory_map(name, tmp_path):
    model, X, y, new = job(name)
    model.fit(X, y)
    words = {argument for _, argument, _ in pickletools.genops(pickle.dumps(model))}
    assert {word for word in words if isinstance(word, str) and "skhmm" in word} == {"skhmm"}
    joblib.dump(model, tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode="r")
    assert_array_equal(chances(loaded, new), chances(model, new))


def test_loading_in_a_new_process(tmp_path):
    jobs = [(model.fit(X, y), new) for model, X, y, new in map(job, NAMES)]
    joblib.dump(jobs, tmp_path / "jobs")
    code = (
        "import joblib, json, sys;"
        "print(json.dumps([model.predict(X) for model, X in joblib.load(sys.argv[1])]))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "jobs"], env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert json.loads(printed) == [model.predict(X) for model, X in jobs]


DAMAGE = {
    "short keys": ("keys", lambda a: a[:-1]),
    "negative keys": ("keys", lambda a: -a),
    "narrower windows": ("keys", lambda a: a & ~15),
    "keys as a table": ("keys", lambda a: a[None]),
    "larger rows": ("sizes", lambda a: a + 1),
    "signed sizes": ("sizes", lambda a: a.astype(np.int16)),
    "short cells": ("cells", lambda a: a[:-1]),
    "NaN cells": ("cells", lambda a: a * np.nan),
    "huge cells": ("cells", lambda a: a * np.float32(1e30)),
    "more places": ("places", lambda a: np.append(a, np.uint16(0))),
    "small transitions": ("transitions", lambda a: a[1:, 1:]),
    "infinite transitions": ("transitions", lambda a: a + np.inf),
    "fewer classes": ("classes.lengths", lambda a: np.append(a[:-2], a[-2:].sum())),
    "other classes": ("classes.text", lambda a: a + 1),
    "bad counts": ("hmm.emissions.0", lambda a: a.astype(np.int64) + 10**6),
}


@pytest.mark.parametrize("name", ["words", "segmenter"])
def test_damaged_files_are_refused(name):
    model = joblib.load(FIXTURES / f"{name}.joblib")
    state = model.__getstate__()
    states = {"checksum": state | {"crc": 0}}
    for label, (array, change) in DAMAGE.items():
        arrays = state["arrays"] | {array: change(state["arrays"][array])}
        states[label] = state | {"arrays": arrays, "crc": checksum(arrays)}
    changes = [{"scheme": "IOB2"}, {"hmm": {}}, {"hmm": None}]
    changes += [{"n_columns": 10**9}, {"n_columns": "2"}] if name == "words" else [{"scheme": None}]
    states |= {str(change): state | {"settings": state["settings"] | change} for change in changes}
    accepted = []
    for label, damaged in states.items():
        try:
            type(model)().__setstate__(damaged)
        except ValueError as error:
            accepted += [] if "is damaged" in str(error) else [label]
        else:
            accepted.append(label)
    assert not accepted


@pytest.mark.parametrize("name", NAMES)
def test_models_saved_by_the_first_release_still_answer_alike(name):
    model = joblib.load(FIXTURES / f"{name}.joblib")
    X, expected = json.loads((FIXTURES / "answers.json").read_text(encoding="utf-8"))[name]
    # Loose enough for a retuned HMM, but not for changed hashes or templates.
    assert np.abs(chances(model, X) - expected).mean() < 0.01


def write_fixtures():
    FIXTURES.mkdir(exist_ok=True)
    answers = {}
    for name in NAMES:
        model, X, y, new = job(name, 25)
        joblib.dump(model.fit(X, y), FIXTURES / f"{name}.joblib", compress=9)
        answers[name] = new[-8:], chances(model, new[-8:]).round(4).tolist()
    (FIXTURES / "answers.json").write_text(json.dumps(answers) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write_fixtures()
