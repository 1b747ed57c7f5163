"""A word-and-character BiLSTM tagger in PyTorch, whose scores skhmm decodes.

    pip install torch
    python examples/bilstm_tagger.py en_ewt-ud-train.conllu en_ewt-ud-test.conllu

Files are CoNLL-U if their names say so, or else columns with the token first and the tag last.
For chunk tags, --scheme keeps the answers well formed. With no files, it uses the few made-up,
model-labelled sentences in examples/data.
"""

import argparse
import random
import time
from collections import Counter, defaultdict
from pathlib import Path

import torch
from torch import nn

import skhmm
from skhmm.io import read_columns, read_conllu

DATA = Path(__file__).parent / "data"
UNKNOWN = 0


def read(path):
    return read_conllu(path) if ".conllu" in path.suffixes else read_columns(path)


def batches(X, n_tokens):
    """Return lists of the numbers of sentences that are equally long, and so need no padding."""
    by_length = defaultdict(list)
    for index in random.sample(range(len(X)), len(X)):
        by_length[len(X[index])].append(index)
    result = []
    for length, indices in by_length.items():
        size = max(n_tokens // (length + 2), 1)
        result += [indices[start : start + size] for start in range(0, len(indices), size)]
    return random.sample(result, len(result))


class BiLSTM(nn.Module):
    def __init__(self, X, y):
        super().__init__()
        self.counts = Counter(word.lower() for row in X for word in row)
        self.words = {word: number for number, word in enumerate(self.counts, 1)}
        letters = sorted({letter for row in X for word in row for letter in word})
        self.letters = {letter: number for number, letter in enumerate(letters, 1)}
        self.classes = sorted({tag for row in y for tag in row})

        self.word_vectors = nn.Embedding(len(self.words) + 1, 64)
        nn.init.normal_(self.word_vectors.weight, std=0.1)
        self.letter_vectors = nn.Embedding(len(self.letters) + 1, 32)
        self.speller = nn.LSTM(32, 64, batch_first=True, bidirectional=True)
        self.reader = nn.LSTM(64 + 2 * 64, 128, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(0.33)
        self.output = nn.Linear(2 * 128, len(self.classes))

    def number(self, word):
        # Hiding rare words now and then teaches the network what to do with new ones.
        if self.training and random.random() < 1 / (1 + self.counts[word]):
            return UNKNOWN
        return self.words.get(word, UNKNOWN)

    def spell(self, words):
        """Return a vector for each word, from its first and last eight letters."""
        cut = [word[:8] + word[8:][-8:] for word in words]
        letters = [[self.letters.get(letter, UNKNOWN) for letter in word] for word in cut]
        padded = torch.tensor([row + [UNKNOWN] * (16 - len(row)) for row in letters])
        lengths = [max(len(word), 1) for word in cut]
        packed = nn.utils.rnn.pack_padded_sequence(
            self.letter_vectors(padded), lengths, batch_first=True, enforce_sorted=False
        )
        _, (last, _) = self.speller(packed)
        return torch.cat(tuple(last), dim=1)

    def forward(self, rows):
        """Return scores, sentences by tokens by classes."""
        distinct = {}
        places = [[distinct.setdefault(word, len(distinct)) for word in row] for row in rows]
        numbers = [[self.number(word.lower()) for word in row] for row in rows]
        vectors = self.word_vectors(torch.tensor(numbers))
        spellings = self.spell(distinct)[torch.tensor(places)]
        states, _ = self.reader(self.dropout(torch.cat([vectors, spellings], dim=2)))
        return self.output(self.dropout(states))


def train(X, y, epochs):
    network = BiLSTM(X, y)
    labels = {tag: label for label, tag in enumerate(network.classes)}
    optimiser = torch.optim.Adam(network.parameters(), lr=4e-3, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, epochs)
    n_tokens = sum(map(len, X))
    for epoch in range(1, epochs + 1):
        total = 0.0
        for batch in batches(X, 400):
            scores = network([X[index] for index in batch])
            gold = torch.tensor([labels[tag] for index in batch for tag in y[index]])
            loss = nn.functional.cross_entropy(scores.flatten(0, 1), gold, reduction="sum")
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.item()
        schedule.step()
        print(f"Epoch {epoch}: loss {total / n_tokens:.4f} a token", flush=True)
    return network.eval()


@torch.no_grad()
def predict(network, X, scheme=None):
    scores = [None] * len(X)
    for batch in batches(X, 4000):
        for index, table in zip(batch, network([X[i] for i in batch]).numpy(), strict=True):
            scores[index] = table
    return skhmm.decode(scores, classes=network.classes, scheme=scheme)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("train", nargs="?", type=Path, default=DATA / "train.tsv")
    parser.add_argument("test", nargs="*", type=Path, default=[DATA / "test.tsv"])
    parser.add_argument("--epochs", type=int, default=15)
    parser.add_argument("--scheme", help="the chunk scheme of the tags, such as IOB2")
    args = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)

    X, y = read(args.train)
    began = time.perf_counter()
    network = train(X, y, args.epochs)
    print(f"Trained in {time.perf_counter() - began:.1f} s")

    predict(network, X[:1], args.scheme)  # The first call compiles skhmm's kernels.
    for path in args.test:
        X, y = read(path)
        began = time.perf_counter()
        y_pred = predict(network, X, args.scheme)
        speed = sum(map(len, X)) / (time.perf_counter() - began)
        right = [a == b for rows in zip(y, y_pred, strict=True) for a, b in zip(*rows, strict=True)]
        print(f"{path.name}: accuracy {sum(right) / len(right):.2%}, {speed:,.0f} tokens/s")


if __name__ == "__main__":
    main()
