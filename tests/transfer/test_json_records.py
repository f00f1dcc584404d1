"""The walk through a JSON file agrees with `json`, however the file is cut into chunks."""

import io
import json
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from agents.errors import Refusal
from agents.transfer import json_records
from agents.transfer.json_records import Broken, Records

TEXT = st.text('"\\[]{},: a\n深🙂\0')
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)
STYLES = st.fixed_dictionaries(
    {"indent": st.sampled_from([None, 1, "\t"]), "ensure_ascii": st.booleans()}
)
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
CHUNKS = st.integers(1, 9)
SPOILT = [b'{"a": "\xff]"}', b'["\\x", ]', b'{"a": "\t\\""}', b"nonsense", b"[1 2]"]

seeded = settings(deadline=None, database=None, derandomize=True)


def records_of(data):
    return Records(io.BufferedReader(io.BytesIO(data)))


def in_chunks(size):
    return patch.object(json_records, "CHUNK_BYTES", size)


@seeded
@given(st.lists(st.dictionaries(TEXT, JSON, max_size=3), max_size=3), STYLES, ENCODINGS, CHUNKS)
def test_objects_one_after_another_are_read_in_any_encoding(objects, style, encoding, chunk):
    lines = "".join(json.dumps(each, **style) + "\r\n" for each in objects)
    records, found = records_of(lines.encode(encoding)), []
    with in_chunks(chunk):
        while records.peek():
            found.append({key: records.value() for key in records.keys()})  # noqa: SIM118
    assert found == objects


@seeded
@given(st.lists(JSON, max_size=4), STYLES, CHUNKS, st.data())
def test_a_file_that_ends_anywhere_gives_only_whole_records(values, style, chunk, data):
    whole = json.dumps(values, **style).encode()
    end = data.draw(st.just(len(whole)) | st.integers(1, len(whole)))
    records, found, is_cut = records_of(whole[:end]), [], False
    with in_chunks(chunk):
        try:
            for _ in records.items():
                found.append(records.value())
        except Broken as broken:
            is_cut = broken.is_cut_short
    assert is_cut == (end < len(whole))
    assert found == (values[: len(found)] if is_cut else values)


@seeded
@given(JSON, st.sampled_from(SPOILT), st.sampled_from([b"", b"\xef\xbb\xbf"]), CHUNKS)
def test_a_spoilt_record_spoils_no_other(value, spoilt, mark, chunk):
    good = json.dumps(value).encode()
    records, found = records_of(mark + b"[%b,%b,%b]" % (good, spoilt, good)), []
    with in_chunks(chunk):
        for _ in records.items():
            try:
                found.append(records.value())
            except Refusal:
                found.append(Refusal)
    assert found == [value, Refusal, value]
