"""Saved CRFs."""

import json
import os
import pickle
import pickletools
import subprocess
import sys

import joblib
import numpy as np
import pytest
from crf_samples import NAMES, chances, job
from numpy.testing import assert_array_equal

from skhmm._persistence.format import checksum_of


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
    model, X, y, _ = job(name, 25)
    state = model.fit(X, y).__getstate__()
    states = {
        label: state | {"arrays": state["arrays"] | {array: change(state["arrays"][array])}}
        for label, (array, change) in DAMAGE.items()
    }
    changes = [{"scheme": "IOB2"}, {"hmm": {}}, {"hmm": None}, {"normal_forms": []}]
    changes += [{"templates": [t]} for t in ({"name": "colour"}, {"name": "best", "before": 4})]
    changes += [{"n_columns": 10**9}, {"n_columns": "2"}] if name == "words" else [{"scheme": None}]
    states |= {str(change): state | {"config": state["config"] | change} for change in changes}
    states = {label: saved | {"crc": checksum_of(saved)} for label, saved in states.items()}
    states["checksum"] = state | {"crc": 0}
    accepted = []
    for label, damaged in states.items():
        try:
            type(model)().__setstate__(damaged)
        except ValueError as error:
            accepted += [] if "is damaged" in str(error) else [label]
        else:
            accepted.append(label)
    assert not accepted
