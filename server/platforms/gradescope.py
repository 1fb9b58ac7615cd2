"""Gradescope's submission_metadata.yml and .csv: who handed in each submission, and when."""

import csv
import io
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from scoring.read.layouts import MAX_COLUMNS
from scoring.refusal import Refusal
from scoring.wording import printable, quoted
from server.people.members import Member

MAX_BYTES = 64 * 2**20  # an autograder's output is in there, for every attempt
MAX_NODES = 2_000_000  # 3,000 submissions with 20 attempts each; a few seconds to parse
MAX_DEPTH = 32  # real files nest about 8 deep
MAX_SUBMITTERS = 50_000  # in all; aliases could otherwise repeat one list without end
MAX_MEMBERS = 100  # of one submission
MAX_TEXT = 200  # of a name, an address or an id

_DOCUMENT_MARK = re.compile(rb"\n(?:\.\.\.|---)[ \r]*(?=\n|\Z)")


@dataclass(frozen=True)
class Record:
    members: tuple[Member, ...] = ()
    at: float | None = None


def read_metadata(data: bytes, filename: str) -> dict[str, Record]:
    """Records by submission id."""
    try:
        return _from_csv(data) if filename.endswith(".csv") else _from_yaml(data)
    except Refusal as refusal:
        raise Refusal(
            refusal.code,
            f"{filename}: {refusal.message} Export the submissions again, or remove this file "
            "to go on without names and times.",
        ) from None


def _from_yaml(data: bytes) -> dict[str, Record]:
    # Ruby ends a document in mid-file and goes on without starting one, which no parser takes.
    tree = _parse(_DOCUMENT_MARK.sub(b"\n", data))
    if not isinstance(tree, dict):
        raise _malformed("it does not list submissions")
    records, listed = {}, 0
    for key, entry in tree.items():
        if key.startswith("submission_") and isinstance(entry, dict):
            people = entry.get(":submitters") or []
            if not isinstance(people, list) or not all(isinstance(p, dict) for p in people):
                raise _malformed(f"the submitters of {quoted(key)} are not a list of people")
            if (listed := listed + len(people)) > MAX_SUBMITTERS:
                raise _malformed(f"it lists over {MAX_SUBMITTERS:,} submitters")
            members = [_member(p.get(":name"), p.get(":email"), p.get(":sid")) for p in people]
            # The top-level entry is the active one, even when :history has a newer.
            records[_text(key.removeprefix("submission_"))] = _record(
                members, _text(entry.get(":created_at"))
            )
    return records


def _parse(data: bytes) -> Any:
    """Dicts, lists and strings, built from events: no recursion, no tags, no copies of aliases."""
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    stack: list[tuple[str | None, list[Any]]] = [(None, [])]
    anchors: dict[str | None, Any] = {}
    value: Any
    try:
        for count, event in enumerate(yaml.parse(data, loader)):
            if count > MAX_NODES or len(stack) > MAX_DEPTH:
                raise Refusal(
                    "too_large",
                    f"Expected at most {MAX_NODES:,} values, nested at most {MAX_DEPTH} deep, "
                    "but it has more.",
                )
            if isinstance(event, yaml.ScalarEvent):
                null = not event.style and event.value in ("~", "null")
                anchor, value = event.anchor, "" if null else event.value
            elif isinstance(event, yaml.AliasEvent):
                anchor, value = None, anchors.get(event.anchor)
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, value = stack.pop()
                if isinstance(event, yaml.MappingEndEvent):
                    pairs = zip(value[::2], value[1::2], strict=True)
                    value = {key: item for key, item in pairs if isinstance(key, str)}
            else:
                if isinstance(event, yaml.CollectionStartEvent):
                    stack.append((event.anchor, []))
                continue
            anchors[anchor] = value
            stack[-1][1].append(value)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise _malformed(f"line {mark.line + 1} is damaged" if mark else "it is damaged") from None
    documents = stack[0][1]
    return documents[0] if len(documents) == 1 else None


def _from_csv(data: bytes) -> dict[str, Record]:
    # Not read_table: the header ends with a comma, and rows differ in length.
    rows = csv.DictReader(io.StringIO(data.decode("utf-8-sig", "replace"), newline=""), restval="")
    people: dict[str, list[Member]] = {}
    times = {}
    try:
        if "Submission ID" not in (columns := rows.fieldnames or ()) or len(columns) > MAX_COLUMNS:
            raise _malformed("it is not a table with a Submission ID column")
        for count, row in enumerate(rows):
            if count > MAX_SUBMITTERS:
                raise _malformed(f"it lists over {MAX_SUBMITTERS:,} submitters")
            if id_ := _text(row["Submission ID"]):  # students who handed nothing in have none
                name = row.get("Name") or f"{row.get('First Name', '')} {row.get('Last Name', '')}"
                sid = row.get("Student ID") or row.get("SID")
                people.setdefault(id_, []).append(_member(name, row.get("Email"), sid))
                times[id_] = _text(row.get("Submission Time"))
    except csv.Error:
        raise _malformed(f"the row after line {rows.line_num} is damaged") from None
    return {id_: _record(members, times[id_]) for id_, members in people.items()}


def _record(members: list[Member], time: str) -> Record:
    if len(members) > MAX_MEMBERS:
        raise _malformed(f"one submission has {len(members):,} submitters")
    if not time:
        return Record(tuple(members))
    try:
        at = datetime.fromisoformat(re.sub(r" (?=[-+Z])", "", time.replace(" UTC", " Z")))
    except ValueError:
        at = None
    if at is None or at.tzinfo is None:  # lateness hangs on it, so it is never guessed
        raise _malformed(f"{quoted(time)} is not a time with a zone, like 2027-02-09 21:00:00 Z")
    return Record(tuple(members), at.timestamp())


def _member(name: object, email: object, sid: object) -> Member:
    return Member(_text(name) or _text(email), _text(email), _text(sid))


def _text(value: object) -> str:
    return printable(value[:MAX_TEXT].strip()) if isinstance(value, str) else ""


def _malformed(how: str) -> Refusal:
    return Refusal("unreadable_file", f"Expected Gradescope's metadata, but {how}.")
