"""The commands' options and help."""

import argparse
from collections.abc import Collection, Sequence
from typing import NoReturn

from skhmm import __version__
from skhmm._cli.formats import FORMATS, JSON_LINES, TABLES
from skhmm._cli.models import RECIPES

_LABELLED = (*FORMATS, JSON_LINES)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}. See {self.prog} --help.\n")


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Return the options, with the subcommand's name as `command`."""
    parser = _Parser(prog="skhmm", description="Train and run taggers and word segmenters.")
    parser.add_argument("--version", action="version", version=f"skhmm {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, add_options, summary in [
        ("train", _train, "Train a model on corpus files."),
        ("tag", _tag, "Tag text, CoNLL-U, columns or JSON Lines."),
        ("segment", _segment, "Cut text into words."),
        ("score", _score, "Compare a file of words, tags or entities with the gold standard."),
        ("compile", _add_processes, "Compile every kernel now, so that no later run waits."),
    ]:
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(command=name)
        add_options(command)
        if name != "compile":
            command.add_argument(
                "--encoding", type=_encoding, default="utf-8", help="of text files (default: utf-8)"
            )
    if argv and argv[0] in commands.choices:
        # Only this method lets an optional file follow an option, and it cannot do subcommands.
        command = commands.choices[argv[0]]
        args = command.parse_intermixed_args(argv[1:])
        if args.command == "train":
            args.model = args.model or ("crf" if args.task == "entities" else "contextual")
            tuned = RECIPES[args.model].tuned
            for other in {recipe.tuned for recipe in RECIPES.values()} - {tuned}:
                if getattr(args, other):
                    command.error(f"--model {args.model} takes --{tuned}, not --{other}")
        elif args.command in ("tag", "segment"):
            _place_files(command, args)
        return args
    return parser.parse_args(argv)


def _place_files(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    """With --language, the first file is the input."""
    if args.language is not None:
        if args.input is not None:
            parser.error("give a model or --language, not both")
        args.model, args.input = None, args.model
    elif not args.model:
        parser.error("give a saved model, or a language as in --language en")
    args.input = args.input or "-"


def _train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "task",
        choices=("tagger", "segmenter", "text", "entities"),
        help="text is sentences, words and tags, from a treebank",
    )
    parser.add_argument("corpus", nargs="+", help="labelled files; - is standard input")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="where to save it")
    parser.add_argument(
        "--model", choices=RECIPES, help="default: crf for entities, or else contextual"
    )
    tuning = parser.add_mutually_exclusive_group()
    tuning.add_argument(
        "--smoothing",
        type=_numbers,
        metavar="S[,S...]",
        help="one value, or several to choose from by cross-validation (default: 1)",
    )
    tuning.add_argument(
        "--alpha",
        type=_numbers,
        metavar="A[,A...]",
        help="the same for the penalty of --model crf, which has no smoothing "
        "(default: 0.15 for a tagger, 3 for a segmenter)",
    )
    tuning.add_argument(
        "--search", action="store_true", help="choose from five usual values by cross-validation"
    )
    _add_format(parser, _LABELLED, "slashed, segmented, conllu or jsonl, by the task")
    _add_columns(parser, "upos", "the last")
    _add_jobs(parser)


def _tag(parser: argparse.ArgumentParser) -> None:
    _add_streams(parser)
    _add_format(parser, ("text", *TABLES, JSON_LINES), "text, or jsonl for entities")
    parser.add_argument(
        "--overwrite", action="store_true", help="jsonl: replace the entities that records have"
    )
    parser.add_argument(
        "--output-format",
        choices=("slashed", "conllu"),
        help="for text (default: conllu for an output named *.conllu, or else slashed: word/TAG)",
    )
    _add_columns(parser, "the model's own", "a blank or new one")


def _segment(parser: argparse.ArgumentParser) -> None:
    _add_streams(parser)
    parser.add_argument(
        "--format", choices=["text"], help="take the input as plain text, whatever it looks like"
    )
    parser.add_argument("--separator", default=" ", help="put between words (default: a space)")


def _score(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", help="the right answers")
    parser.add_argument("predicted", help="the answers to score; - is standard input")
    known = parser.add_mutually_exclusive_group()
    known.add_argument(
        "--words", metavar="FILE", help="the training words, to score unknown words apart"
    )
    known.add_argument(
        "--training", metavar="CORPUS", help="take those words from a corpus in the gold format"
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    _add_format(parser, _LABELLED, "segmented")
    _add_columns(parser, "the one that differs", "the one that differs")
    parser.add_argument("--predicted-format", choices=_LABELLED, help="if it differs from --format")


def _add_streams(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", nargs="?", help="a saved model; loading runs code, so it must be trusted"
    )
    parser.add_argument("input", nargs="?", help="default: standard input")
    parser.add_argument(
        "--language", help="in place of a model: a code such as zh or en, or a treebank's name"
    )
    for option, metavar, meaning in [
        ("--user-words", "FILE", "words that always come out whole, with any tags that it gives"),
        ("--lexicon", "FILE", "words that are likely, with any counts"),
        ("--pattern", "REGEX", "a regular expression whose matches come out whole"),
    ]:
        parser.add_argument(
            option, action="append", default=[], metavar=metavar, help=f"{meaning}; may be repeated"
        )
    parser.add_argument("-o", "--output", default="-", help="default: standard output")
    parser.add_argument(
        "--line-buffered", action="store_true", help="answer each sentence at once, even in a pipe"
    )
    _add_jobs(parser)


def _add_format(parser: argparse.ArgumentParser, formats: Collection[str], default: str) -> None:
    parser.add_argument(
        "--format", choices=formats, help=f"default: by the file's suffix, or else {default}"
    )
    parser.add_argument(
        "--offsets",
        choices=("characters", "utf-16"),
        help="jsonl: what spans count (default: utf-16 in doccano's shapes, or else characters)",
    )
    if "slashed" in formats:
        parser.add_argument(
            "--sentence-end",
            action="append",
            metavar="WORD",
            help="slashed: a word that closes a sentence, where lines do not; may be repeated",
        )


def _add_columns(parser: argparse.ArgumentParser, name: str, number: str) -> None:
    parser.add_argument(
        "--column", type=str.lower, help=f"conllu: the tags' column (default: {name})"
    )
    parser.add_argument(
        "--token-column", type=int, default=0, metavar="N", help="columns: from 0 (default: 0)"
    )
    parser.add_argument(
        "--tag-column", type=int, metavar="N", help=f"columns: -1 is the last (default: {number})"
    )


def _add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-j", "--jobs", type=int, default=-1, metavar="N", help="threads (default: -1, all cores)"
    )


def _add_processes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-j", "--jobs", type=int, default=-1, metavar="N", help="processes (default and most: 2)"
    )


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers like 0.3,1,3, got {text!r}") from None


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"unknown text encoding {name!r}") from None
    return name
