"""Which team each row of a roster is in. Where that is in doubt, the roster is refused."""

import re
from collections import Counter

from scoring.read.cells import GAPS
from scoring.refusal import Refusal
from scoring.wording import fold, listed, quoted
from server.people.roster_table import RosterTable, squeezed

LARGEST_LIKELY_TEAM = 12  # Moodle's larger groups are more often sections.

_TEAM = r"(?:team|group|grp)s?"
_QUALIFIER = (
    r"(?:name|number|num|no|nr|id|code|project|lab|study|work|assignment|homework|final|student"
    r"|challenge|competition|capstone|assigned|your|\d)"
)
_PLAIN_HEADING = re.compile(rf"{_QUALIFIER}{{0,4}}{_TEAM}{_QUALIFIER}{{0,2}}")
_HINTS_AT_TEAMS = re.compile(r"team|group|grupp|grupo|[eé]quip|partner|\b(?:pair|squad)", re.I)
# Canvas, Blackboard and Brightspace head their columns of grades in these ways.
_GRADES = re.compile(r"\(\d+\)$|\[Total Pts|\b(?:score|grade|points|numerator|denominator)\b", re.I)
_NO_TEAM = re.compile(
    r"[-\N{EN DASH}\N{EM DASH}?]+|#[A-Z/0]+[!?]"  # The last is as #REF!.
    r"|(?i:no (?:team|group)s?|default group|unassigned|tb[ad]|solo|alone|individual)"
)
_NAMED_AS_A_TEAM = re.compile(r"team\b", re.I)
_MAY_BE_A_TEAM = re.compile(r"team|group|project|pair", re.I)


def read_teams(table: RosterTable) -> list[str] | None:
    """Each row's team, which is empty for those who work alone. None if no column has teams."""
    columns = _team_columns(table)
    if not columns:
        _refuse_unread(table)
        return None
    (heading, cells), *others = columns
    teams = _teams(heading, cells)
    for other, other_cells in others:
        if _partition(_teams(other, other_cells)) != _partition(teams):
            raise Refusal(
                "bad_request",
                f"The roster's columns {quoted(heading)} and {quoted(other)} give different teams."
                " Keep the one that has the teams, and delete the other or name it Section.",
            )
    _refuse_merged_cells(cells)
    _refuse_two_spellings(teams)
    return teams


def _team_columns(table: RosterTable) -> list[tuple[str, list[str]]]:
    """A column that is empty throughout says nothing, so it ends no team."""
    words = [squeezed(heading) for heading in table.header]
    canvas_ids = ("canvasgroupid", "groupid") if "canvasgroupid" in words else ()
    found = [
        (table.header[at], table.column(at))
        for at, word in enumerate(words)
        if _PLAIN_HEADING.fullmatch(word)
        and word not in canvas_ids
        and not _GRADES.search(table.header[at])
    ]
    filled = [(heading, cells) for heading, cells in found if any(cells)]
    # Moodle's column lists groups of every kind, so one that was added beside it is the teams'.
    return [column for column in filled if not _is_moodles(column[0])] or filled


def _is_moodles(heading: str) -> bool:
    return squeezed(heading) == "groups"


def _teams(heading: str, cells: list[str]) -> list[str]:
    # Otherwise all who have no team yet would share one, and its key.
    teams = ["" if _NO_TEAM.fullmatch(cell) or cell.lower() in GAPS else cell for cell in cells]
    lists = [[name.strip() for name in team.split(",") if name.strip()] for team in teams]
    distinct = {tuple(names) for names in lists}
    is_shared = max(Counter(n for names in distinct for n in set(names)).values(), default=0) > 1
    if any(len(names) > 1 for names in lists) and (is_shared or _is_moodles(heading)):
        return _from_lists(heading, lists)
    if _is_moodles(heading):
        for name, size in Counter(filter(None, teams)).most_common(1):
            if size > LARGEST_LIKELY_TEAM:
                raise Refusal(
                    "bad_request",
                    f"Are the roster's groups teams? {quoted(name)} has {size:,} students. If they"
                    f" are, rename the column {quoted(heading)} to Team, and if not, to Section.",
                )
    return teams


def _from_lists(heading: str, lists: list[list[str]]) -> list[str]:
    """The groups called Team something, if nobody is in two and no others could be the teams."""
    names = sorted({name for own in lists for name in own})
    teams = set(filter(_NAMED_AS_A_TEAM.match, names))
    rivals = [name for name in names if name not in teams and _MAY_BE_A_TEAM.search(name)]
    chosen = [[name for name in own if name in teams] for own in lists]
    sizes = Counter(name for own in chosen for name in own)
    is_clear = teams and not rivals and max(sizes.values()) <= LARGEST_LIKELY_TEAM
    if not is_clear or any(len(own) > 1 for own in chosen):
        raise Refusal(
            "bad_request",
            f"Which of the roster's groups are teams? Its column {quoted(heading)} lists several"
            f" for one student, among {listed(names)}. Leave only each student's team in it and"
            " name it Team or, if none are teams, delete it.",
        )
    return [own[0] if own else "" for own in chosen]


def _partition(teams: list[str]) -> list[int]:
    """It is the same for two columns that name the same teams differently."""
    firsts: dict[str, int] = {}
    return [firsts.setdefault(fold(team), at) if team else at for at, team in enumerate(teams)]


def _refuse_unread(table: RosterTable) -> None:
    for at, heading in enumerate(table.header):
        is_suspect = _HINTS_AT_TEAMS.search(heading) and not _GRADES.search(heading)
        if is_suspect and any(row[at].strip() for row in table.rows):
            raise Refusal(
                "bad_request",
                f"Does the roster's column {quoted(heading)} name each student's team? If it does,"
                " rename it to Team. If not, delete it.",
            )


def _refuse_two_spellings(teams: list[str]) -> None:
    spellings: dict[str, str] = {}
    for team in dict.fromkeys(filter(None, teams)):
        first = spellings.setdefault(fold(team).replace(" ", "").rstrip(".,;"), team)
        if fold(first) != fold(team):
            raise Refusal(
                "bad_request",
                f"The roster has the teams {quoted(first)} and {quoted(team)}. If they are one,"
                " spell them alike. If not, give one another name.",
            )


def _refuse_merged_cells(cells: list[str]) -> None:
    """A spreadsheet saves a merged cell in its first row only."""
    starts = [at for at, cell in enumerate(cells) if cell]
    each_once = len({cells[at] for at in starts}) == len(starts)
    each_above_a_gap = all(cells[at + 1 : at + 2] == [""] for at in starts)
    if len(starts) > 1 and starts[0] == 0 and each_once and each_above_a_gap:
        raise Refusal(
            "bad_request",
            "Each team in the roster has one student, above empty cells, as if its cells"
            " were merged. Write the team in each student's row, and - for those who work alone.",
        )
