"""From each released format to the next.

A migration is a pure function of a saved estimator and the name of its class. It spells out the
values of its day, so nothing here may be taken from code that is free to change.
"""

import unicodedata
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from skhmm._hmm.counts import CountTable
from skhmm._persistence.arrays import pack_symbols, unpack_symbols

_SEGMENTER_1: dict[str, Any] = {
    "guest_share": 0.2,
    "guest_cuts": 0.25,
    "lexicon_mass": 1e6,
    "first_order_gain": 5,
}
# With no contexts of gaps, a model does not learn from spaces.
_SEGMENTER_1 |= {"gap_powers": {}, "spaced_share": 1, "gap_backoff": 1, "gap_priors": [0.5] * 3}
# By model, and whether it segments.
_RECIPES_1: dict[tuple[str, bool], dict[str, Any]] = {
    ("classic", False): {},
    ("classic", True): _SEGMENTER_1,
    ("contextual", False): {
        "guess": {
            **{"word_backoff": 1.4, "shape_backoff": 5, "length_backoff": 1},
            **{"ending_backoff": 6, "beginning_backoff": 2.5, "casing_part": 0.5, "kin_part": 0.25},
        },
        "bigram": {"power": 0.67, "backoff": 20},
        "trigram": {"power": 0.52, "backoff": 5},
        "next_tag": {"power": 0.52, "backoff": 1.5},
        "previous_tag": {"power": 0.45, "backoff": 1.5},
        "tag_after_next": {"power": 0.28, "backoff": 1.5},
        "word_pair": {"power": 0.65, "backoff": 1},
        **{"prior_power": 0.75, "discount": 0.8, "class_backoff": 3},
        **{"least_odds": 0.012, "least_chunk_odds": 0.004},
    },
    ("contextual", True): {
        **_SEGMENTER_1,
        **{"discounts": [0.95, 1.6], "unit_discounts": [0.7, 0.7], "step_count": 0.3},
        "step_after_unit": {"power": 2, "backoff": 12},
        "gap": {"power": 0.85, "backoff": 0.25},
        "classes": {"power": 0.35, "backoff": 8},
        **{"alone_bins": [0.05, 0.15, 0.4], "cut_odds": 0.65, "word_gain": 1.35, "long_word": 6},
        **{"length_gain": 1.35, "backoff_odds": [1] * 8, "change_count": 20, "count_weight": 0.5},
    },
}

# Templates in the order that their keys depended on: the name, the reach before and after, and
# the gate or the value. The token templates' first place was that of a feature never saved.
_POSTERIORS_1 = (
    "best*best_strength, second*second_strength, third*third_strength, best:22, best sureness"
)
_TOKENS_1 = (
    f"{_POSTERIORS_1}, , word, full_shape, second_letter, caseless:22, shape:11, length:11, "
    "ending1:11, ending2, ending3:11, ending4, ending5, ending6, beginning1:11, beginning2, "
    "beginning3, beginning4, beginning5, beginning6, ending1 length, beginning1 length, "
    "caseless[-1] caseless:10, ?shape[-1] shape shape[+1], ?ending2 caseless[-1], "
    "?ending2 ending2[+1]:01, ?caseless best[+1] best[+2], ?caseless best[-1] best[+1], "
    "?caseless best[+2], ?caseless best[-2], ?beginning1 length length[+1]:01, "
    "?length caseless[+1], ?length caseless[-1], ?best ending1, ?best ending1[+1]:01, "
    "?best second:11"
)
_COLUMN_1 = (
    ", #:22, #[-1] #:21, #[-2] #[-1] #:20, caseless #:11, caseless #[-1]:10, caseless #[+1]:01"
)
_TEXTS_1 = (
    f"{_POSTERIORS_1}, unit:22, unit[-1] unit:21, kind[-1] kind kind[+1]:11, repeats:21, "
    "begins_word ends_word in_word:11, ?unit[-1] unit[+1], ?unit best:11, ?unit kind[+1]:01, "
    "?unit kind[-1]:10, ?unit begins_word, ?unit ends_word"
)


def _to_format_2(saved: dict[str, Any], name: str) -> dict[str, Any]:
    """Write down the recipe and the templates, and bring the vocabularies into NFC."""
    new = {"format_version": 2, "attributes": _word_lists(saved["attributes"])}
    if "arrays" not in saved:
        return new
    settings, arrays, segments = saved["settings"], saved["arrays"], name.endswith("Segmenter")
    if "hmm" not in settings:
        return new | {"config": _hmm_config(settings, segments), "arrays": _composed(arrays, "")}
    config = {"n_columns": None, "templates": [], "normal_forms": ["NFC", "NFD"]} | settings
    config |= {"init": None, "trust": 0.0, "marks_ends": False, "columns": []}
    if settings["hmm"] is not None:
        columns = range(1, min(config["n_columns"] or 1, 100))
        further = "".join(_COLUMN_1.replace("#", f"column{number}") for number in columns)
        words = unpack_symbols("hmm.vocabulary.symbols", arrays)
        n_in = {form: sum(_spelt(w, form) == w for w in words) for form in ("NFC", "NFD")}
        config |= {
            "hmm": _hmm_config(settings["hmm"], segments),
            "templates": _templates(_TEXTS_1, 0)
            if segments
            else _templates(_TOKENS_1 + further, 1),
            "columns": [
                {"kind": "symbols", "centre": [], "scale": [], "edges": []} for _ in columns
            ],
            "normal_forms": [max(n_in, key=n_in.__getitem__)],
        }
        arrays = _composed(arrays, "hmm.")
    return new | {"config": config, "arrays": arrays}


def _word_lists(old: dict[str, Any]) -> dict[str, Any]:
    """A mapping was just its keys, and a tuple in `user_words` was always a forced split."""
    lists = [name for name in ("user_words", "lexicon") if isinstance(old.get(name), Mapping)]
    new = old | {name: list(old[name]) for name in lists}
    words = new.get("user_words")
    if isinstance(words, Collection) and any(isinstance(entry, tuple) for entry in words):
        new["user_words"] = [list(entry) if isinstance(entry, tuple) else entry for entry in words]
    return new


def _hmm_config(settings: dict[str, Any], segments: bool) -> dict[str, Any]:
    recipe = _RECIPES_1[settings["model"], segments]
    return settings | {"recipe": recipe, "keeps_order": not settings["sorted"]}


def _templates(listed: str, first_salt: int) -> list[dict[str, Any]]:
    """Read templates such as "?name*value:21". The question mark gates one on being in doubt."""
    templates = []
    for salt, item in enumerate(listed.split(", "), first_salt):
        item, _, reach = item.partition(":")
        name, _, value = item.lstrip("?").partition("*")
        before, after = map(int, reach or "00")
        gate = "in_doubt" if item.startswith("?") else None
        template = {"name": name, "before": before, "after": after, "value": value or None}
        templates.append(template | {"gate": gate, "salt": salt})
    return templates


def _spelt(symbol: Any, form: Any) -> Any:
    return unicodedata.normalize(form, symbol) if isinstance(symbol, str) else symbol


def _composed(old: dict[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    """Return counts in which canonically equal symbols, and words, have become one."""
    arrays = dict(old)
    # In these tables every other column, from the first to the last but one, is of symbols.
    tables = {"symbols": ("emissions", "skips", "runs"), "words": ("words",)}
    for vocabulary, names in tables.items():
        key = f"{prefix}vocabulary.{vocabulary}"
        symbols = unpack_symbols(key, old) if f"{key}.text" in old else []
        if (spellings := [_spelt(symbol, "NFC") for symbol in symbols]) == symbols:
            continue
        places: dict[Any, int] = {}
        numbers = np.array([*(places.setdefault(s, len(places)) for s in spellings), -1])
        arrays |= pack_symbols(key, places)
        for table in (prefix + name for name in names if f"{prefix}{name}.counts" in old):
            keys = [key for index in range(6) if (key := f"{table}.{index}") in old]
            columns = [np.maximum(old[key], -1) for key in keys]
            for index in range(0, max(len(keys) - 1, 1), 2):
                columns[index] = numbers[columns[index]]
            columns, counts = CountTable(columns, old[f"{table}.counts"]).summed()
            arrays |= dict(zip([*keys, f"{table}.counts"], [*columns, counts], strict=True))
    return arrays


MIGRATIONS = (_to_format_2,)
