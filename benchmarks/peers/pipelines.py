"""The peers that go from raw text to tags."""

import io
import tempfile
from pathlib import Path

from ufal import udpipe

from benchmarks.corpora import MissingCorpusError
from skhmm.io import read_treebank, write_treebank

_TAGS_ONLY = (
    "models=1;use_lemma=0;provide_lemma=0;use_xpostag=0;provide_xpostag=0;"
    "use_feats=0;provide_feats=0"
)


def _sentences(X, y):
    file, sentences = io.StringIO(), udpipe.Sentences()
    write_treebank(file, X, y)
    reader, sentence = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentence()
    reader.setText(file.getvalue())
    while reader.nextSentence(sentence):
        sentences.append(sentence)
        sentence = udpipe.Sentence()
    return sentences


class UDPipe:
    """UDPipe 1. With `briefly` it trains for one pass, which is enough to time its decoding."""

    def __init__(self, train, held_out, briefly=False):
        tokenizer, tagger = ("epochs=1", ";iterations=1") if briefly else ("", "")
        data = _sentences(*train), _sentences(*held_out)
        model = udpipe.Trainer.train(
            "morphodita_parsito", *data, tokenizer, _TAGS_ONLY + tagger, "none"
        )
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model").write_bytes(model)
            self._model = udpipe.Model.load(str(Path(folder, "model")))
        self._pipeline = udpipe.Pipeline(self._model, "tokenize", "", "none", "conllu")

    def conllu(self, texts):
        return list(map(self._pipeline.process, texts))

    def predict(self, texts):
        found = (read_treebank(io.StringIO(text))[1] for text in self.conllu(texts))
        return [[sentence for part in parts for sentence in part] for parts in found]


def spacy_tagger():
    """Return a function of texts that runs only the tokeniser and tagger of en_core_web_sm."""
    import spacy

    try:
        nlp = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
    except OSError as error:
        raise MissingCorpusError("spaCy's model en_core_web_sm is not installed") from error
    return lambda texts: [[(word.text, word.tag_) for word in doc] for doc in nlp.pipe(texts)]
