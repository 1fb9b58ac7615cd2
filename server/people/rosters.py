"""A class list, as a registrar, a course platform or an instructor's spreadsheet writes it."""

import re
from dataclasses import dataclass, replace

from scoring.read.cells import GAPS
from scoring.refusal import Refusal
from scoring.wording import quoted
from server.people.members import IdentityKind, Member
from server.people.person import Identity, Person
from server.people.register import name_key
from server.people.roster_table import MAX_BYTES as MAX_BYTES
from server.people.roster_table import RosterTable, find_columns, read_roster_table, squeezed
from server.people.roster_teams import read_teams

_ID_KINDS = (
    IdentityKind.EMAIL,
    IdentityKind.STUDENT_ID,
    IdentityKind.LOGIN,
    IdentityKind.CANVAS_ID,
)
_STAFF_ROLE = re.compile(
    r"instructor|teach|professor|\b(?:ta|reader|grader|tutor|observer)\b", re.I
)
_EMAIL = re.compile(r"[^@\s]+@[^@\s.]+\.[^@\s]+")
# Brightspace puts # before an id, and spreadsheets ' or ="", to keep its leading zeros.
_GUARDED_ID = re.compile(r"""[#'](.*)|="(.*)"|(\d+)\.0""")
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+", re.I)
_POINTS_POSSIBLE = "points possible"
_TOTALS = re.compile(r"(?:grand )?totals?\b[\W\d]*(?:students)?", re.I)


@dataclass(frozen=True)
class Row:
    """One student. None stands for a column that the roster lacks."""

    name: str
    identities: tuple[Identity, ...] = ()  # There is at most one of each kind.
    section: str | None = None
    team: str | None = None

    @property
    def member(self) -> Member:
        return self._as_person.member

    @property
    def label(self) -> str:
        return self._as_person.label

    @property
    def _as_person(self) -> Person:
        return Person("", self.name, identities=self.identities)


@dataclass(frozen=True)
class Skipped:
    label: str
    why: str
    is_a_student: bool = True


@dataclass(frozen=True)
class Roster:
    rows: list[Row]
    skipped: list[Skipped]


def read_roster(data: bytes) -> Roster:
    table = read_roster_table(data)
    columns = {meaning: table.column(at) for meaning, at in _find_columns(table).items()}
    rows: dict[Row, int] = {}
    skipped = []
    for at, line in enumerate(table.lines):
        cells = {meaning: column[at] for meaning, column in columns.items()}
        row = Row(_name(cells), _identities(cells, line))
        # A row with no letter or digit is empty, or only a rule or a fence around the table.
        if not squeezed(row.label) or _is_points_possible(row.name):
            continue
        if why := _why_no_student(row, cells):
            skipped.append(Skipped(row.label, why, is_a_student=False))
        elif rows.setdefault(row, at) != at:
            raise Refusal(
                "bad_request",
                f"The roster has {quoted(row.label)} twice. Remove one row, or add an email column"
                " that tells them apart.",
            )
    if not rows:
        raise Refusal("bad_request", "The roster has a header but no students. Add one a row.")

    kept = list(rows.values())
    nothing = [None] * len(kept)
    teams = read_teams(table.only(kept)) or nothing
    sections = [columns["section"][at] for at in kept] if "section" in columns else []
    described = zip(rows, sections if any(sections) else nothing, teams, strict=True)
    students = [replace(row, section=section, team=team) for row, section, team in described]
    return Roster(students, skipped)


def _find_columns(table: RosterTable) -> dict[str, int]:
    """In Canvas' gradebook, ID is Canvas' own, which is the one that its downloads carry."""
    words = [squeezed(heading) for heading in table.header]
    columns = find_columns(table.header)
    has_points = any(_is_points_possible(row[0]) for row in table.rows[:3])
    if "id" in words and (has_points or "sisuserid" in words or "sisloginid" in words):
        at = words.index("id")
        others = [*table.header[:at], "", *table.header[at + 1 :]]
        return {"canvas_id": at} | find_columns(others)
    return columns


def _is_points_possible(cell: str) -> bool:
    return cell.strip().lower() == _POINTS_POSSIBLE


def _name(cells: dict[str, str]) -> str:
    parts = " ".join(filter(None, (cells.get("first"), cells.get("last"))))
    name = cells.get("name", "")
    if name and cells.get("last") and "first" not in cells and cells["last"] not in name:
        return f"{name} {parts}"  # Beside a surname, Name is the given name.
    return name or parts


def _identities(cells: dict[str, str], line: int) -> tuple[Identity, ...]:
    given = {kind: _id(cells.get(kind.value, ""), line) for kind in _ID_KINDS}
    if not given[IdentityKind.EMAIL] and _EMAIL.fullmatch(given[IdentityKind.LOGIN]):
        given[IdentityKind.EMAIL] = given[IdentityKind.LOGIN]
    return tuple(Identity(kind, text) for kind, text in given.items() if text)


def _id(cell: str, line: int) -> str:
    if _ROUNDED_ID.fullmatch(cell):
        raise Refusal(
            "bad_request",
            f"Line {line} of the roster has the id {quoted(cell)}, which a spreadsheet has rounded."
            " Send the export as it was downloaded, or format that column as text.",
        )
    if cell.lower() in GAPS or not cell.strip("-?"):
        return ""
    guarded = _GUARDED_ID.fullmatch(cell)
    return "".join(guarded.groups("")) if guarded else cell


def _why_no_student(row: Row, cells: dict[str, str]) -> str | None:
    role = cells.get("role", "")
    if _STAFF_ROLE.search(role):
        return f"Their role is {role}."
    if "canvas_id" in cells and name_key(row.name) == "student test":
        return "This is Canvas' test student."
    if cells.get("login", "").endswith("_previewuser"):
        return "This is Blackboard's preview user."
    if _TOTALS.fullmatch(row.label) and "@" not in row.member.email:
        return "This is a row of totals."
    return None
