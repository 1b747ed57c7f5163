"""From corpus files to a saved tagger, a tagged file and a report on its errors.

    python examples/train_from_files.py en_ewt-ud-train.conllu en_ewt-ud-test.conllu --output ewt

Files are CoNLL-U if their names say so, or else columns with the token first and the tag last.
With no files, it uses the few made-up, model-labelled sentences in examples/data.
"""

import argparse
import tempfile
from pathlib import Path

import joblib

from skhmm import HMMTagger
from skhmm.io import read_columns, read_conllu, write_columns
from skhmm.metrics import tagging_report

DATA = Path(__file__).parent / "data"


def read(path):
    return read_conllu(path) if ".conllu" in path.suffixes else read_columns(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("train", nargs="?", type=Path, default=DATA / "train.tsv")
    parser.add_argument("test", nargs="?", type=Path, default=DATA / "test.tsv")
    parser.add_argument("--output", type=Path, help="a folder (default: a new temporary one)")
    args = parser.parse_args()

    X_train, y_train = read(args.train)
    X_test, y_test = read(args.test)
    tagger = HMMTagger().fit(X_train, y_train)
    y_pred = tagger.predict(X_test)

    known = {word for sentence in X_train for word in sentence}
    print(tagging_report(y_test, y_pred, X=X_test, known_words=known))

    folder = args.output or Path(tempfile.mkdtemp(prefix="skhmm-"))
    folder.mkdir(parents=True, exist_ok=True)
    joblib.dump(tagger, folder / "tagger.joblib")
    write_columns(folder / "predicted.tsv", X_test, y_pred)
    print(f"Saved tagger.joblib and predicted.tsv in {folder}")


if __name__ == "__main__":
    main()
