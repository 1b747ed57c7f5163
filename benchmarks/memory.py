"""The peak memory of a process that only fits a model. This module must import no peer."""

import json

from benchmarks.tables import Figure
from benchmarks.timing import in_new_process, peak_megabytes


def peak_of_fit(kind, X, y):
    kind().fit(X[:100], y[:100])  # Fills the kernel cache: the compiler's memory is not fitting's.
    return Figure(in_new_process(_fit, kind, json.dumps([X, y])), "MB")


def _fit(kind, data):
    kind().fit(*json.loads(data))
    return peak_megabytes()
