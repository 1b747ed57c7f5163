"""``skhmm train``."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import joblib
from sklearn.model_selection import cross_val_score
from tqdm import tqdm

import skhmm
from skhmm._cli.corpora import read_labelled
from skhmm._cli.models import RECIPES
from skhmm._cli.streams import open_sink, refuse_overwriting
from skhmm.metrics import token_f1_scorer

_N_FOLDS = 5


def run(args: Namespace) -> None:
    """Fit a model, after a search if there are several values to choose from, and save it."""
    recipe = RECIPES[args.model]
    model = getattr(skhmm, recipe.classes[args.task])(**recipe.parameters, n_jobs=args.jobs)
    values = recipe.grid if args.search else getattr(args, recipe.tuned)
    refuse_overwriting(args.output, args.corpus)
    # Opened first, so that a bad path fails before the long work.
    with open_sink(args.output) as sink:
        X, y = _read(args)
        if values:
            best = values[0] if len(values) == 1 else _search(model, recipe.tuned, values, X, y)
            model.set_params(**{recipe.tuned: best})
        quiet = {"verbose": 0} if "verbose" in model.get_params() else {}
        model.set_params(**dict.fromkeys(quiet, sys.stderr.isatty())).fit(X, y)
        joblib.dump(model.set_params(n_jobs=None, **quiet), sink)
    print(
        f"Trained a {args.task} on {len(y):,} sentences and {sum(map(len, y)):,} words, "
        f"with {recipe.tuned} {getattr(model, recipe.tuned):g}.",
        file=sys.stderr,
    )


def _read(args: Namespace) -> tuple[list[Any], list[list[str]]]:
    X: list[Any] = []
    y: list[list[str]] = []
    for path in args.corpus:
        if args.task == "segmenter":
            corpus = read_labelled(path, args.format, "segmented", args)
            X += map("".join, corpus.words)
            y += corpus.words
            continue
        corpus = read_labelled(path, args.format, "slashed", args)
        if corpus.tags is None or all(tag == "_" for row in corpus.tags for tag in row):
            raise ValueError(f"{corpus.name} has no tags there; check the format and the column.")
        X += corpus.words
        y += corpus.tags
    return X, y


def _search(model: Any, name: str, values: Sequence[float], X: Any, y: Any) -> float:
    if len(y) < _N_FOLDS:
        raise ValueError(f"A search needs at least {_N_FOLDS} sentences, got {len(y)}.")
    scores = {}
    for value in tqdm(values, desc="Searching", leave=False, disable=None):
        model.set_params(**{name: value})
        scores[value] = cross_val_score(
            model, X, y, cv=_N_FOLDS, scoring=token_f1_scorer, error_score="raise"
        ).mean()
        tqdm.write(f"{name} {value:g}: F1 {scores[value]:.4f}", file=sys.stderr)
    return max(scores, key=scores.__getitem__)
