"""Text taggers that are ready to use, trained on first use from a public corpus."""

import os
from contextlib import suppress
from importlib import metadata

import joblib

from skhmm import __version__
from skhmm._estimators.text_tagger import TextTagger
from skhmm._persistence.format import FORMAT_VERSION
from skhmm.datasets import PEOPLES_DAILY, load_corpus, resolve_corpus, resolve_data_home
from skhmm.io import read_words
from skhmm.io._files import open_output


def for_language(name: str, *, data_home: str | os.PathLike[str] | None = None) -> TextTagger:
    """Return a fitted `TextTagger` for a language or a treebank.

    The first call fetches the corpus, trains, and keeps both in the cache. Later calls need no
    network. It needs the ``datasets`` extra, which has all that "zh" needs.

    Parameters
    ----------
    name : str
        A language's code, such as "en" or "zh", or a treebank of Universal Dependencies, such as
        "English-EWT".
    data_home : path, optional
        The cache. By default, the folder that the environment variable ``SKHMM_DATA`` names, or
        else ``skhmm`` in the user's cache folder. Loading a model can run code, so use no folder
        that others may write to.

    Returns
    -------
    TextTagger
        Its `source_` gives the corpus, its authors and its licence.
    """
    corpus = resolve_corpus(name)
    folder = resolve_data_home(data_home) / f"models-{__version__}-{FORMAT_VERSION}"
    path, tagger = folder / f"{corpus}.joblib", None
    with suppress(Exception):  # A missing or damaged model is trained again.
        tagger = joblib.load(path)
    if not isinstance(tagger, TextTagger):
        X, y, source = load_corpus(corpus, data_home)
        tagger = TextTagger().fit(X, y)
        tagger.source_ = source
        with suppress(OSError):  # A read-only or full cache only costs the next call its time.
            folder.mkdir(parents=True, exist_ok=True)
            with open_output(path) as file:  # It appears whole, so processes may race.
                joblib.dump(tagger, file)
    if corpus == PEOPLES_DAILY:
        tagger.set_params(segmenter__lexicon=_jiebas_dictionary())
    return tagger


def _jiebas_dictionary() -> dict[str, float]:
    try:
        path = metadata.distribution("jieba").locate_file("jieba/dict.txt")
    except metadata.PackageNotFoundError:
        raise ImportError(
            'for_language("zh") uses the dictionary of the jieba package; install the datasets '
            'extra, with pip install ".[datasets]" in a clone of skhmm.'
        ) from None
    return read_words(str(path), "count")
