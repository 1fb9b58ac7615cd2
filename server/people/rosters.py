"""A class list, as a registrar, a course platform or an instructor's spreadsheet writes it."""

import re
from dataclasses import dataclass

from scoring.read.cells import GAPS
from scoring.read.tables.reading import read_table
from scoring.refusal import Refusal
from scoring.wording import listed, printable, quoted
from server.people.members import IdentityKind, Member
from server.people.person import Identity, Person

# Headers in small letters with nothing between the words, likeliest first.
_HEADERS = {
    "name": ("name", "fullname", "studentname", "student"),
    "first": ("firstname", "givenname", "first"),
    "last": ("lastname", "surname", "familyname", "last"),
    "email": ("email", "emailaddress", "mail"),
    "sid": ("sid", "studentid", "sisuserid", "idnumber", "id"),
    "group": ("group", "groupname", "team", "teamname", "groups"),
}
_NO_GROUP = re.compile(r"[-\N{EN DASH}\N{EM DASH}?]+|#[A-Z/0]+[!?]")  # The last is as #REF!.


MAX_BYTES = 5_000_000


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
    if len(data) > MAX_BYTES:
        raise Refusal("too_large", f"Expected a roster of at most {MAX_BYTES:,} bytes.")
    rows: dict[Member, Row] = {}
    for cells in _rows(data):
        name = cells.get("name") or " ".join(filter(None, (cells.get("first"), cells.get("last"))))
        given = {IdentityKind.EMAIL: cells.get("email"), IdentityKind.STUDENT_ID: cells.get("sid")}
        team = cells.get("group")
        if team and (_NO_GROUP.fullmatch(team) or team.lower() in GAPS):
            team = ""  # Otherwise all who have no team yet would share one, and its key.
        row = Row(name, tuple(Identity(k, text) for k, text in given.items() if text), None, team)
        if row.member in rows:
            raise Refusal(
                "bad_request",
                f"The roster has {quoted(row.label)} twice. Remove one row, or add an email column"
                " that tells them apart.",
            )
        if row.name or row.member.email:
            rows[row.member] = row
    if not rows:
        raise Refusal("bad_request", "The roster has a header but no students. Add one a row.")
    return Roster(list(rows.values()), [])


def _rows(data: bytes) -> list[dict[str, str]]:
    table = read_table(data)
    # In a table of words alone, nothing marks the header but its words.
    lines = [*([table.header] if table.header else []), *zip(*table.columns, strict=True)]
    for at, line in enumerate(lines[:10]):
        header = [re.sub(r"[\W_]", "", cell.lower()) for cell in line]
        columns = {
            role: header.index(word)
            for role, words in _HEADERS.items()
            for word in reversed(words)
            if word in header
        }
        if columns.keys() & {"name", "last", "email"}:
            return [
                {role: printable(" ".join(row[i].split())) for role, i in columns.items()}
                for row in lines[at + 1 :]
            ]
    raise Refusal(
        "bad_request",
        "Expected a header with name or email, and group for students who work together, but the"
        f" roster begins with {listed(list(lines[0]))}. Add a line such as: name,email,group",
    )
