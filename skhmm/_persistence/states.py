"""Fitted states as they are saved: a configuration of plain values, and arrays."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np

from skhmm._crf.config import Column, CRFConfig
from skhmm._crf.features import Template
from skhmm._crf.initial import InitialModel
from skhmm._crf.nodes import Nodes
from skhmm._crf.state import CRFState
from skhmm._crf.weights import Weights
from skhmm._hmm.model import HMM
from skhmm._hmm.recipe import Factor
from skhmm._hmm.state import HMMConfig, HMMState
from skhmm._persistence.arrays import Arrays, pack_symbols, require, unpack_symbols
from skhmm._persistence.counts import pack_counts, unpack_counts
from skhmm._persistence.weights import pack_weights, unpack_weights
from skhmm._validation.checks import Symbol
from skhmm._validation.gold import check_tag_count
from skhmm._validation.schemes import check_scheme


class Packed(NamedTuple):
    config: Mapping[str, Any]
    arrays: Arrays


def pack_hmm(state: HMMState) -> Packed:
    config = state.config
    plain = vars(config) | {"model": config.model.name, "recipe": _pack_recipe(config.recipe)}
    return Packed(plain, pack_counts(state.counts))


def unpack_hmm(packed: Packed, models: Mapping[str, type[HMM]]) -> HMMState:
    saved = packed.config
    model = models[saved["model"]]
    config = HMMConfig(
        model,
        _unpack_recipe(saved["recipe"], model.default_recipe),
        model.check_smoothing(saved["smoothing"]),
        check_scheme(saved["scheme"]),
        bool(saved["paired"]),
        bool(saved["keeps_order"]),
    )
    counts = unpack_counts(packed.arrays, config.recipe.windows, not model.is_normalised)
    return HMMState.of(config, counts)


def _pack_recipe(value: Any) -> Any:
    if not is_dataclass(value):
        return list(value) if isinstance(value, tuple) else value
    return {name: _pack_recipe(part) for name, part in vars(value).items() if name != "window"}


def _unpack_recipe(saved: Any, default: Any) -> Any:
    """Return the saved numbers in the shape of `default`. A factor that is newer has no power."""
    if isinstance(default, Mapping):  # Its keys are data too.
        return {str(name): _unpack_recipe(number, 0.0) for name, number in saved.items()}
    if isinstance(default, int | float | tuple):
        numbers = np.array(saved, np.float64)
        require(numbers.shape == np.shape(default), "a part of its recipe has the wrong shape")
        require(np.all((numbers >= 0) & (numbers <= 1e12)), "its recipe is out of range")
        return cast(Any, type(default))(numbers.tolist())
    parts = {name: _unpack_recipe(part, getattr(default, name)) for name, part in saved.items()}
    for name in {field.name for field in fields(default)} - {"window", *parts}:
        require(isinstance(getattr(default, name), Factor), f"its recipe has no {name}")
        parts[name] = replace(getattr(default, name), power=0.0)
    return replace(default, **parts)


def pack_crf(state: CRFState, init: object) -> Packed:
    """`init` is what stands for the initial model."""
    config = vars(state.config) | {
        "templates": [template._asdict() for template in state.config.templates],
        "normal_forms": list(state.config.normal_forms),
        "columns": [_pack_recipe(column) for column in state.config.columns],
        "hmm": None,
        "init": init,
    }
    arrays = pack_weights(state.weights) | pack_symbols("classes", state.classes)
    if state.hmm is not None:
        config["hmm"], counts = pack_hmm(state.hmm)
        arrays |= {f"hmm.{name}": array for name, array in counts.items()}
    return Packed(config, arrays)


def _unpack_column(saved: Mapping[str, Any]) -> Column:
    centre, scale, edges = (tuple(map(float, saved[key])) for key in ("centre", "scale", "edges"))
    sizes = {"symbols": 0, "features": 0, "integers": 1, "numbers": 1, "vectors": len(scale) or 1}
    require(len(centre) == len(scale) == sizes[saved["kind"]], "a column has the wrong size")
    require(np.isfinite([*centre, *scale, *edges]).all(), "a column's scale is not finite")
    return Column(saved["kind"], centre, scale, edges)


def unpack_crf(
    packed: Packed,
    restore_hmm: Callable[[Packed], HMMState],
    assemble: Callable[[CRFConfig, list[Symbol], Weights, HMMState | None], CRFState],
    init: InitialModel | None,
) -> CRFState:
    saved, arrays = packed
    config = CRFConfig(
        tuple(Template(**template) for template in saved["templates"]),
        check_scheme(saved["scheme"]),
        bool(saved["paired"]),
        saved["n_columns"],
        tuple(saved["normal_forms"]),
        tuple(map(_unpack_column, saved["columns"])),
        init,
        float(saved["trust"]),
        bool(saved["marks_ends"]),
    )
    require((config.n_columns or 1) == len(config.columns) + 1, "it has other columns")
    require(0 <= config.trust <= 1, "its trust is out of range")
    require(set() < {*config.normal_forms} <= {"NFC", "NFD"}, "it has no normal form")
    classes = unpack_symbols("classes", arrays)
    check_tag_count(len(classes))
    require(classes, "it has no classes")
    weights, hmm = unpack_weights(arrays, Nodes(config, classes).legal), None
    counts = {name[4:]: array for name, array in arrays.items() if name.startswith("hmm.")}
    if counts or saved["hmm"] is not None:
        hmm = restore_hmm(Packed(saved["hmm"], counts))
        require({*hmm.classes} <= {*classes}, "its HMM has other classes")
        require(not hmm.config.model.is_normalised, "its HMM is of the wrong kind")
    return assemble(config, classes, weights, hmm)
