"""Sending the course's roster: who is added, changed, moved, dropped or skipped."""

from collections import Counter
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from scoring.wording import fold
from server.course import audit
from server.course.actors import Actor
from server.course.course import Course
from server.people import person
from server.people.members import IdentityKind
from server.people.person import Person, Status
from server.people.rosters import Roster, read_roster
from server.teams import following
from server.teams.matching import Match, has_lost_an_email, match_and_store

CHANGES = ("added", "changed", "moved", "dropped", "skipped", "missing")


@dataclass(frozen=True)
class Line:
    name: str
    change: str
    detail: str


@dataclass(frozen=True)
class Report:
    lines: list[Line]  # Those whom nothing happens to have none.
    message: str


def send(
    course: Course, actor: Actor, data: bytes, *, drop_missing: bool = False, dry_run: bool = False
) -> Report:
    """All or nothing. A dry run takes the very same steps, and undoes them."""
    actor.require_instructor()
    roster = read_roster(data)
    course.catalog()  # Reading labels can take long, so that holds up no writer.
    with course.write() as connection, connection.begin_nested() as steps:
        report = _apply(course, connection, actor, roster, drop_missing=drop_missing)
        if dry_run:
            steps.rollback()
            return replace(report, message=f"Nothing was changed yet. {report.message}")
        return report


def _apply(
    course: Course, connection: Connection, actor: Actor, roster: Roster, *, drop_missing: bool
) -> Report:
    changes = course.changes_to_all(connection, actor)
    singles = [following.imported_singles(change) for change in changes]
    matches, skipped = match_and_store(connection, roster, Status.ROSTER, lambda one: True)
    lines = [line for match in matches if (line := _line(match))]
    lines += [Line(one.label, "skipped", one.why) for one in skipped]

    listed = {match.after.id for match in matches}
    enrolled = person.where(connection, person.IS_ENROLLED, person.IS_STUDENT)
    # A row that could not be matched may be one of those who seem to be missing.
    unsure = {fold(one.label) for one in skipped}
    missing = [one for one in enrolled if one.id not in listed and fold(one.label) not in unsure]
    dropped = missing if drop_missing else []
    for one in dropped:
        person.store(connection, replace(one, status=Status.DROPPED))
    for one in missing:
        lines.append(Line(one.label, "dropped" if drop_missing else "missing", one.email))

    remarks = []
    students = [match.after for match in matches]
    was = {match.after.id: match.before for match in matches if match.before}
    returning = [one for one in students if one.id in was and was[one.id].status is Status.DROPPED]
    movers = [match.after for match in matches if _has_moved(match)]
    newcomers = [match.after for match in matches if _is_new(match) and match.after.team]
    for change, named in zip(changes, singles, strict=True):
        challenge = change.challenge
        ended_keys = [following.drop(change, one) for one in dropped]
        said = ["the shared keys of dropped students' groups end"] if any(ended_keys) else []
        said += following.bring_back(change, returning)
        said += following.adopt_teams_hand_ins(change, named, newcomers)
        has_ended = challenge.has_ended(change.now)
        # While it runs, those who were in a group before the roster came go to their teams too.
        joining = [] if has_ended else [one for one in newcomers if one not in returning]
        said += following.follow(change, newcomers=newcomers, movers=movers + joining)
        if has_ended and (movers or (named and newcomers)):
            remarks.append(f"{challenge.slug} has ended, so its teams stay.")
        if said:
            remarks.append(f"In {challenge.slug}, {'; '.join(said)}.")
    person.forget_unlisted(connection)
    if any(match.before and has_lost_an_email(match.before, match.after) for match in matches):
        remarks.append("Those with a new email need a new way in, as their old one has ended.")

    counts = Counter(line.change for line in lines)
    told = ", ".join(f"{counts[change]:,} {change}" for change in CHANGES if counts[change])
    teams = len({fold(match.after.team) for match in matches if match.after.team})
    size = f"{len(matches):,}" + (f" in {teams:,} teams" if teams > 1 else "")
    summary = f"Roster of {size}: {told or 'nothing differs'}."
    audit.log(connection, actor, summary, at=course.now())
    if counts["missing"]:
        remarks.append("Those who are missing stay enrolled, unless you ask to drop them.")
    return Report(lines, " ".join([summary, *remarks]))


def _is_new(match: Match) -> bool:
    return match.before is None or match.before.status is not Status.ROSTER


def _has_moved(match: Match) -> bool:
    """Others stay where they are, even if staff have moved them in one challenge."""
    before = match.before
    was_listed = before is not None and before.status in (Status.ROSTER, Status.DROPPED)
    return before is not None and was_listed and fold(before.team) != fold(match.after.team)


def _line(match: Match) -> Line | None:
    before = match.before
    after = match.after
    if before is None or before.status is not Status.ROSTER:
        return Line(after.label, "added", after.team)
    was = _facts(before)
    now = _facts(after)
    changes = [
        f"{key}: {was[key] or 'none'} → {now[key] or 'none'}" for key in now if was[key] != now[key]
    ]
    if not changes:
        return None
    return Line(after.label, "moved" if _has_moved(match) else "changed", "; ".join(changes))


def _facts(one: Person) -> dict[str, str]:
    handles = {kind.value.replace("_", " "): one.handle(kind) for kind in IdentityKind}
    return {"team": one.team, "name": one.name, "section": one.section, **handles}
