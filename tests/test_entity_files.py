"""JSON Lines of entities."""

import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skhmm.io import read_entities, write_entities

TEXT = "🙂 Ulm is old"
SPAN = {"start": 2, "end": 5, "label": "LOC"}


def read(*records, **options):
    return read_entities(io.StringIO("\n".join(map(json.dumps, records))), **options)


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "spans": [SPAN | {"text": "Ulm"}], "label": "LOC", "answer": "accept"},
        {"text": TEXT, "ents": [SPAN], "spans": {}},
        {"text": TEXT, "entities": [[2, 5, "LOC"]]},
        [TEXT, {"entities": [[2.0, 5.0, "LOC"]]}],
        {"id": 1, "text": TEXT, "label": [[3, 6, "LOC"]], "Comments": []},
        {"data": TEXT, "labels": [[3, 6, "LOC"]]},
        {"text": TEXT, "entities": [[3, 6, "LOC"]], "cats": []},
        {"text": TEXT, "entities": [{"start_offset": 3, "end_offset": 6, "label": "LOC"}]},
    ],
)
def test_each_tool_counts_in_its_own_way(record):
    assert read(record) == ([TEXT], [[(2, 5, "LOC")]])


def test_only_accepted_records_count():
    records = [{"text": answer, "answer": answer} for answer in ("reject", "accept", "ignore")]
    assert read(*records) == (["accept"], [[]])


def test_a_script_that_counted_otherwise():
    record = {"text": TEXT, "label": [[2, 5, "LOC"]]}
    with pytest.raises(ValueError, match="only if they count characters"):
        read(record)
    assert read(record, offsets="characters")[1] == [[(2, 5, "LOC")]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "a",', "one JSON record a line"),
        ("[" * 100_000, "recursion"),
        ('[{"text": "a"}]', 'a record with a "text"'),
        ('{"text": "a", "ner": []}', "no record has"),
        ('{"text": "a", "label": "good"}', "must be a list"),
        ('{"text": "a", "label": ["good"]}', "a span needs"),
        ('{"text": "a", "label": [[0, NaN, "X"]]}', "a span needs"),
        ('{"text": "a", "label": [[0, 2, "X"]]}', "outside the text"),
        ('{"text": "ab", "spans": [{"start":0, "end":1, "label":"X", "text":"b"}]}', "give 'a'"),
    ],
    ids=range(9),
)
def test_errors_name_the_file_and_the_line(tmp_path, line, message):
    (tmp_path / "bad.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(ValueError, match=rf"bad\.jsonl, line 2: .*{message}"):
        read_entities(tmp_path / "bad.jsonl")


def test_what_is_written():
    y = [[(np.int64(2), np.int64(5), "LOC")]]
    for style, spans in [("spacy", {"spans": [SPAN]}), ("doccano", {"label": [[3, 6, "LOC"]]})]:
        write_entities(out := io.StringIO(), [TEXT], y, style)
        assert out.getvalue() == json.dumps({"text": TEXT} | spans, ensure_ascii=False) + "\n"
    with pytest.raises(ValueError, match=r"Text 0 cannot be written: .*reversed"):
        write_entities(out, [TEXT], [[(5, 2, "LOC")]])


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.sampled_from('a 我🙂"\n\r\u2028\ud800'), min_size=1).map("".join),
    st.text(max_size=3),
    st.data(),
)
def test_round_trip(text, label, data):
    start = data.draw(st.integers(0, len(text) - 1))
    y = [[(start, data.draw(st.integers(start + 1, len(text))), label)]]
    for style, offsets in [("spacy", "characters"), ("doccano", "utf-16")]:
        write_entities(out := io.BytesIO(), [text], y, style)
        assert read_entities(io.BytesIO(out.getvalue()), offsets=offsets) == ([text], y)
