"""A class list, as a registrar, a course platform or an instructor's spreadsheet writes it."""

import re
from dataclasses import dataclass

from scoring.read.cells import GAPS
from scoring.read.tables.reading import read_table
from scoring.refusal import Refusal
from scoring.wording import fold, listed, printable, quoted
from server.people.members import Member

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


@dataclass(frozen=True)
class Team:
    name: str  # the roster's own word for it; never shown to the public
    members: list[Member]


def read_roster(data: bytes) -> list[Team]:
    """Rows with the same group are one team. A row with none is a team of one."""
    teams: dict[str | int, Team] = {}
    seen: set[Member] = set()
    for number, row in enumerate(_rows(data)):
        parts = (row.get("first"), row.get("last"))
        name = row.get("name") or " ".join(filter(None, parts))
        member = Member(name, row.get("email", ""), row.get("sid", ""))
        if not (member.name or member.email):
            continue
        if member in seen:
            raise Refusal(
                "bad_request",
                f"The roster has {quoted(member.name or member.email)} twice. Remove one row, or"
                " add an email column that tells them apart.",
            )
        seen.add(member)
        group = row.get("group", "")
        if _NO_GROUP.fullmatch(group) or group.lower() in GAPS:
            group = ""  # Otherwise all who have no team yet would share one, and its key.
        teams.setdefault(fold(group) or number, Team(group, [])).members.append(member)
    if not teams:
        raise Refusal("bad_request", "The roster has a header but no students. Add one a row.")
    return list(teams.values())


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
