"""``skhmm train``."""

import sys
from argparse import Namespace
from collections.abc import Sequence

import joblib
from sklearn.base import BaseEstimator
from sklearn.model_selection import cross_val_score
from tqdm import tqdm

import skhmm
from skhmm._cli.corpora import Labelled, Rows
from skhmm._cli.formats import Column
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
        X, y, columns = _read(args)
        if values:
            best = values[0] if len(values) == 1 else _search(model, recipe.tuned, values, X, y)
            model.set_params(**{recipe.tuned: best})
        quiet = {"verbose": 0} if "verbose" in model.get_params() else {}
        model.set_params(**dict.fromkeys(quiet, sys.stderr.isatty())).fit(X, y)
        if len(columns) == 1:
            (model.column_,) = columns
        joblib.dump(model.set_params(n_jobs=None, **quiet), sink)
    print(
        f"Trained a {args.task} on {len(y):,} sentences and {sum(map(len, y)):,} words, "
        f"with {recipe.tuned} {getattr(model, recipe.tuned):g}.",
        file=sys.stderr,
    )


def _read(args: Namespace) -> tuple[Sequence[str] | Rows, Rows, set[Column]]:
    """Return X, y and the columns that the tags came from."""
    words: Rows = []
    tags: Rows = []
    columns = set()
    default = "slashed" if args.task == "tagger" else "segmented"
    for path in args.corpus:
        corpus = Labelled(path, args.format, default, args, args.task)
        words += corpus.words
        if args.task == "tagger":
            if corpus.tags is None:
                raise ValueError(f"{corpus.name} has no tags there; check the format and column.")
            tags += corpus.tags
            columns |= {corpus.column}
    if args.task == "segmenter":
        return list(map("".join, words)), words, set()
    return words, tags, {column for column in columns if column is not None}


def _search(
    model: BaseEstimator, name: str, values: Sequence[float], X: Sequence[str] | Rows, y: Rows
) -> float:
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
