"""Adding the user's words, tags, counts and patterns to a model's own."""

import re
from argparse import Namespace
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from skhmm._cli.loading import Model
from skhmm.io._files import open_lines
from skhmm.io._words import Entry, parse_entries

_N_TAGS_SHOWN = 50
_TAG_AT_END = re.compile(r"(.+?)(?: +[0-9]+)? +(\S{2,})")


def add_word_lists(model: Model, args: Namespace, cuts: bool, tags: bool) -> None:
    """Apply the options to the segmenter if the command `cuts`, and the tagger if it `tags`."""
    for option, given in ("--lexicon", args.lexicon), ("--pattern", args.pattern):
        if given and not cuts:
            raise ValueError(f"{option} guides the cutting of text, and here nothing is cut.")
    classes = {str(tag): tag for tag in model.tagger.classes_} if model.tagger else {}
    entries = [
        (path, *_with_own_tag(entry, classes))
        for path in args.user_words
        for entry in _read([path], args.encoding)
    ]
    if cuts:
        _extend(model.segmenter, "user_words", [word for _, word, _ in entries])
        _extend(model.segmenter, "patterns", args.pattern)
        _add_lexicon(model.segmenter, list(_read(args.lexicon, args.encoding)))
    if tags and (tagged := [entry for entry in entries if entry[2]]):
        for path, word, tag in tagged:
            if tag not in classes:
                raise ValueError(
                    f"{path} gives {word!r} the tag {tag!r}, which {model.name} lacks. Its tags "
                    f"include {' '.join(list(classes)[:_N_TAGS_SHOWN])}."
                )
        added = {word: classes[str(tag)] for _, word, tag in tagged}
        model.tagger.set_params(user_tags={**(model.tagger.user_tags or {}), **added})


def _read(paths: list[str], encoding: str) -> Iterator[Entry]:
    for path in paths:
        with open_lines(path, encoding) as lines:
            yield from parse_entries(lines)


def _with_own_tag(entry: Entry, classes: Collection[str]) -> tuple[str, str | None]:
    """The reader knows the tags of jieba and UD, and takes others for the end of a phrase."""
    word, count, tag = entry
    match = _TAG_AT_END.fullmatch(word) if count is None and tag is None else None
    return (match[1], match[2]) if match and match[2] in classes else (word, tag)


def _extend(segmenter: Any, name: str, added: list[str]) -> None:
    if added:
        saved = getattr(segmenter, name)
        segmenter.set_params(**{name: added if saved is None else [*saved, *added]})


def _add_lexicon(segmenter: Any, entries: list[Entry]) -> None:
    saved = () if segmenter.lexicon is None else segmenter.lexicon
    if not isinstance(saved, Mapping) and not any(count for _, count, _ in entries):
        _extend(segmenter, "lexicon", [word for word, _, _ in entries])
    elif entries:
        counts = dict(saved) if isinstance(saved, Mapping) else dict.fromkeys(saved, 1)
        for word, count, _ in entries:
            counts[word] = counts.get(word, 0) + (count or 1)
        segmenter.set_params(lexicon=counts)
