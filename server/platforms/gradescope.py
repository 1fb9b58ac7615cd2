"""Gradescope's export: a folder for each submission, and metadata on who handed it in and when."""

import base64
import csv
import io
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from scoring.read.tables.table import MAX_COLUMNS
from scoring.refusal import Refusal
from scoring.wording import printable, quoted
from server.people.members import IdentityKind, Member
from server.platforms.archives import File
from server.platforms.origins import Origin, Platform, Record

MAX_BYTES = 64 * 2**20  # an autograder's output is in there, for every attempt
MAX_NODES = 2_000_000  # 3,000 submissions with 20 attempts each; a few seconds to parse
MAX_DEPTH = 32  # real files nest about 8 deep
MAX_SUBMITTERS = 50_000  # in all; aliases could otherwise repeat one list without end
MAX_MEMBERS = 100  # of one submission
MAX_TEXT = 200  # of a name, an address or an id

_METADATA = ("submission_metadata.yml", "submission_metadata.csv")
_FOLDER = re.compile(r"(?:^|/)(submission_)?(\d+)(?=/)")
_QUESTION_TIME = re.compile(r"Question [\d.]+ Submitted At")
_DOCUMENT_MARK = re.compile(rb"\n(?:\.\.\.|---)[ \r]*(?=\n|\Z)")


class Gradescope(Platform):
    name = "gradescope"
    id_kind = IdentityKind.STUDENT_ID

    def records(self, files: Sequence[File]) -> dict[str, Record]:
        """Only the topmost metadata is read, since a student's own file of that name is deeper."""
        found = [file for file in files if file.path.rpartition("/")[2] in _METADATA]
        top = min((file.path.count("/") for file in found), default=0)
        found = [file for file in found if file.path.count("/") == top]
        if sum(file.size for file in found) > MAX_BYTES:
            raise Refusal(
                "too_large",
                f"Expected at most {MAX_BYTES:,} bytes of metadata, but {found[0].path} "
                "has more. Remove it to go on without names and times.",
            )
        return {
            f"submission_{id_}": record
            for file in found
            for id_, record in read_metadata(file.read(MAX_BYTES), file.path).items()
        }

    def origin(self, path: str, records: Mapping[str, Record]) -> Origin | None:
        for match in _FOLDER.finditer(path):
            prefix, id_ = match.groups()
            owner = f"submission_{id_}"
            # A folder named by a bare number is a submission only if the metadata lists it.
            if prefix or owner in records:
                record = records.get(owner, Record())
                return Origin(path.rpartition("/")[2], self.name, owner, record.members, record.at)
        return None


def read_metadata(data: bytes, filename: str) -> dict[str, Record]:
    """Records by submission id. Those who handed nothing in get ids such as missing_1."""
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
    records = {}
    listed = 0
    for key, entry in tree.items():
        if key.startswith("submission_") and isinstance(entry, dict):
            people = entry.get(":submitters") or []
            if not isinstance(people, list) or not all(isinstance(p, dict) for p in people):
                raise _malformed(f"the submitters of {quoted(key)} are not a list of people")
            listed += len(people)
            if listed > MAX_SUBMITTERS:
                raise _malformed(f"it lists over {MAX_SUBMITTERS:,} submitters")
            members = [_member(p.get(":name"), p.get(":email"), p.get(":sid")) for p in people]
            # The top-level entry is the active one, even when :history has a newer.
            records[_text(key.removeprefix("submission_"))] = _record(
                members, _time(_text(entry.get(":created_at")))
            )
    return records


def _parse(data: bytes) -> Any:
    """Dicts, lists and strings, built from PyYAML's events. No tag is run, and aliases are shared.

    yaml.load has no limit on depth, and it first builds a node for every value. On an export near
    MAX_NODES, checking the limits and then calling it takes about five times the time and memory.
    """
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    documents: list[Any] = []
    # Each collection that is still open has its anchor here, and the values read so far.
    stack: list[tuple[str | None, list[Any]]] = [(None, documents)]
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
                is_null = not event.style and event.value in ("~", "null")
                value = "" if is_null else event.value
                if event.tag in ("!binary", "tag:yaml.org,2002:binary"):
                    value = _from_binary(value)
                anchors[event.anchor] = value
            elif isinstance(event, yaml.AliasEvent):
                value = anchors.get(event.anchor)
            elif isinstance(event, yaml.CollectionStartEvent):
                stack.append((event.anchor, []))
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, items = stack.pop()
                value = _mapping(items) if isinstance(event, yaml.MappingEndEvent) else items
                anchors[anchor] = value
            else:
                continue
            stack[-1][1].append(value)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise _malformed(f"line {mark.line + 1} is damaged" if mark else "it is damaged") from None
    return documents[0] if len(documents) == 1 else None


def _from_binary(text: str) -> str:
    """Ruby writes some names with accents in Base64."""
    return base64.b64decode(text).decode(errors="replace")


def _mapping(keys_and_values: list[Any]) -> dict[str, Any]:
    pairs = zip(keys_and_values[::2], keys_and_values[1::2], strict=True)
    return {key: value for key, value in pairs if isinstance(key, str)}


def _from_csv(data: bytes) -> dict[str, Record]:
    # read_table would refuse this file: its header ends with a comma, and rows differ in length.
    rows = csv.DictReader(io.StringIO(data.decode("utf-8-sig", "replace"), newline=""), restval="")
    people: dict[str, list[Member]] = {}
    times = {}
    try:
        columns = rows.fieldnames or ()
        if "Submission ID" not in columns or len(columns) > MAX_COLUMNS:
            raise _malformed("it is not a table with a Submission ID column")
        # An online assignment has a time for each question, and is handed in with the last.
        timed = ["Submission Time"]
        if "Submission Time" not in columns:
            timed = list(filter(_QUESTION_TIME.fullmatch, columns))
        for count, row in enumerate(rows, 1):
            if count > MAX_SUBMITTERS:
                raise _malformed(f"it lists over {MAX_SUBMITTERS:,} submitters")
            name = row.get("Name") or f"{row.get('First Name', '')} {row.get('Last Name', '')}"
            member = _member(name, row.get("Email"), row.get("Student ID") or row.get("SID"))
            id_ = _text(row["Submission ID"])
            if id_ or member.name:
                id_ = id_ or f"missing_{count}"
                people.setdefault(id_, []).append(member)
                given = (_time(_text(row[column])) for column in timed)
                times[id_] = max((at for at in given if at is not None), default=None)
    except csv.Error:
        raise _malformed(f"the row after line {rows.line_num} is damaged") from None
    return {id_: _record(members, times[id_]) for id_, members in people.items()}


def _record(members: list[Member], at: float | None) -> Record:
    if len(members) > MAX_MEMBERS:
        raise _malformed(f"one submission has {len(members):,} submitters")
    return Record(tuple(members), at)


def _time(time: str) -> float | None:
    if not time:
        return None
    try:
        at = datetime.fromisoformat(re.sub(r" (?=[-+Z])", "", time.replace(" UTC", " Z")))
    except ValueError:
        at = None
    if at is None or at.tzinfo is None:  # Lateness depends on the zone, so it is never guessed.
        raise _malformed(f"{quoted(time)} is not a time with a zone, like 2027-02-09 21:00:00 Z")
    return at.timestamp()


def _member(name: object, email: object, sid: object) -> Member:
    return Member(_text(name) or _text(email), _text(email), _text(sid))


def _text(value: object) -> str:
    return printable(value[:MAX_TEXT].strip()) if isinstance(value, str) else ""


def _malformed(how: str) -> Refusal:
    return Refusal("unreadable_file", f"Expected Gradescope's metadata, but {how}.")
