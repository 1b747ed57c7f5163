"""``skhmm train``."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any, NamedTuple

import joblib
from sklearn.model_selection import cross_val_score
from tqdm import tqdm

import skhmm
from skhmm._cli.corpora import Labelled
from skhmm._cli.entities import naming_lines, read_records
from skhmm._cli.formats import Column
from skhmm._cli.models import RECIPES, with_article
from skhmm._cli.streams import open_sink, refuse_overwriting
from skhmm._kinds import kind_of
from skhmm._validation.entities import check_entities
from skhmm.io._treebank import gather_texts
from skhmm.metrics import entity_f1_scorer, token_f1_scorer

_N_FOLDS = 5
_DEFAULT_FORMATS = {"tagger": "slashed", "segmenter": "segmented", "text": "conllu"}
# The parts of the model of each task, and the class that holds them.
_TASKS = {
    "tagger": (["tagger"], None),
    "segmenter": (["segmenter"], None),
    "text": (["segmenter", "tagger"], "TextTagger"),
    "entities": (["tagger"], "EntityTagger"),
}


class _Examples(NamedTuple):
    X: list[Any]
    y: list[Any]
    columns: set[Column]  # that the tags came from
    places: list[str]  # of texts with entities: the file and the line


def run(args: Namespace) -> None:
    """Fit a model, after a search if there are several values to choose from, and save it."""
    recipe, (names, whole) = RECIPES[args.model], _TASKS[args.task]
    parts = {name: getattr(skhmm, recipe.classes[name])(**recipe.parameters) for name in names}
    model = getattr(skhmm, whole)(**parts) if whole else parts[args.task]
    values = recipe.grid if args.search else getattr(args, recipe.tuned)
    refuse_overwriting(args.output, args.corpus)
    # Opened first, so that a bad path fails before the long work.
    with open_sink(args.output) as sink:
        X, y, columns, places = _read_entities(args) if args.task == "entities" else _read(args)
        _set_throughout(model, n_jobs=args.jobs)
        if values:
            best = values[0] if len(values) == 1 else _search(model, recipe.tuned, values, X, y)
            _set_throughout(model, **{recipe.tuned: best})
        _set_throughout(model, verbose=sys.stderr.isatty())
        with naming_lines(places):
            model.fit(X, y)
        if len(columns) == 1:
            (model.column_,) = columns
        for fitted in [model, *(getattr(model, f"{name}_", model) for name in parts)]:
            _set_throughout(fitted, n_jobs=None, verbose=0)
        joblib.dump(model, sink)
    rows = [sentence for text in y for sentence in text] if args.task == "text" else y
    units = ("texts", "entities") if args.task == "entities" else ("sentences", "words")
    used = dict.fromkeys(f"{getattr(part, recipe.tuned):g}" for part in parts.values())
    print(
        f"Trained {with_article(str(kind_of(model)))} on {len(rows):,} {units[0]} and "
        f"{sum(map(len, rows)):,} {units[1]}, with {recipe.tuned} {' and '.join(used)}.",
        file=sys.stderr,
    )


def _set_throughout(model: Any, **values: object) -> None:
    """Set parameters in the model and in its parts, wherever they exist."""
    names = {key: key.rpartition("__")[2] for key in model.get_params()}
    model.set_params(**{key: values[name] for key, name in names.items() if name in values})


def _read_entities(args: Namespace) -> _Examples:
    found = [item for path in args.corpus for item in read_records(path, args)]
    places = [place for place, record in found if record.is_accepted]
    records = [record for _, record in found if record.is_accepted]
    X, y = [record.text for record in records], [record.entities or [] for record in records]
    with naming_lines(places):  # A search would number the texts of one fold.
        check_entities(y, "y", X, may_overlap=False)
    return _Examples(X, y, set(), places)


def _read(args: Namespace) -> _Examples:
    X: list[Any] = []
    y: list[Any] = []
    columns = set()
    for path in args.corpus:
        corpus = Labelled(path, args.format, _DEFAULT_FORMATS[args.task], args, args.task)
        inputs, answers = _examples(corpus, args.task)
        X += inputs
        y += answers
        if args.task != "segmenter" and corpus.column is not None:
            columns.add(corpus.column)
    return _Examples(X, y, columns, [])


def _examples(corpus: Labelled, task: str) -> tuple[Sequence[Any], Sequence[Any]]:
    if task == "segmenter":
        if corpus.format != "conllu":
            return list(map("".join, corpus.words)), corpus.words
        sentences = corpus.treebank()
        return [s.text for s in sentences], [[word for word, _ in s.tagged] for s in sentences]
    if task == "text" and corpus.format != "conllu":
        raise ValueError(f"{corpus.name} is not CoNLL-U, which alone records a text's spaces.")
    if corpus.tags is None:
        raise ValueError(f"{corpus.name} has no tags there; check the format and column.")
    return gather_texts(corpus.treebank()) if task == "text" else (corpus.words, corpus.tags)


def _search(model: Any, name: str, values: Sequence[float], X: list[Any], y: list[Any]) -> float:
    if len(y) < _N_FOLDS:
        unit = "sentences" if kind_of(model) in ("tagger", "segmenter") else "texts"
        raise ValueError(f"A search needs at least {_N_FOLDS} {unit}, got {len(y)}.")
    scores = {}
    scorer = entity_f1_scorer if kind_of(model) == "entity tagger" else token_f1_scorer
    for value in tqdm(values, desc="Searching", leave=False, disable=None):
        _set_throughout(model, **{name: value})
        scores[value] = cross_val_score(
            model, X, y, cv=_N_FOLDS, scoring=scorer, error_score="raise"
        ).mean()
        tqdm.write(f"{name} {value:g}: F1 {scores[value]:.4f}", file=sys.stderr)
    return max(scores, key=scores.__getitem__)
