"""What an instructor should look at before publishing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from pydantic import BaseModel
from sqlalchemy import Connection, select

from scoring import packing, rounding
from scoring.metrics import Values
from server.challenges.challenge import Challenge, Subset
from server.groups import extensions, groups, memberships
from server.groups.groups import Group
from server.people import person
from server.people.members import Directory
from server.publications import boards, outdated, rounds
from server.store import site, tables
from server.uploads import records, scores, unscored, waiting
from server.uploads.recounting import UNREAD
from server.uploads.upload import Status, Upload

# So many codenames from one address in so short a time are more likely a script than a hall.
BURST = 8
BURST_SECONDS = 10
NOT_TRIED = "Scoring was interrupted, and goes on when you publish"


class Flag(BaseModel):
    """Something to look at before publishing."""

    message: str
    codenames: list[str]

    def __str__(self) -> str:
        return f"{self.message} ({', '.join(self.codenames[:20])})".removesuffix(" ()")


def find_flags(
    connection: Connection, challenge: Challenge, now: float, *, by_the_labels: bool = True
) -> list[Flag]:
    """Without `by_the_labels`, those are left out that say anything of a score."""
    everyone = groups.of_challenge(connection, challenge)
    shown = [group for group in everyone if group.codename and not group.hidden]
    shown.sort(key=lambda group: group.created_at)
    counted = {u.group_id: u for u in records.where(connection, challenge, records.IS_COUNTED)}
    scored = [group for group in shown if group.id in counted]
    held = records.count_by_group(
        connection, challenge, tables.uploads.c.status == Status.HELD.value
    )
    extended = extensions.by_group(connection, challenge)
    is_reading = site.get(connection, UNREAD) is not None
    flags = [
        *(_copies(connection, challenge, scored, counted) if by_the_labels else ()),
        *(_unscored(connection, challenge, shown) if by_the_labels else ()),
        *_bursts(shown),
        *_shared_members(connection, challenge, shown),
        _flag(
            "Uploads that came without a key are held, and do not count unless accepted.",
            sorted((g for g in shown if g.id in held), key=lambda group: group.codename or ""),
        ),
        _flag(
            "All who are in these groups have dropped the course.",
            _dropped(connection, challenge, scored),
        ),
        _flag(
            "Extensions are still running. A final leaves these groups out, so publish again when"
            " theirs have ended.",
            [group for group in shown if rounds.is_extended(group, now)],
        ),
        _flag(
            "Extensions for a round are still running. Publish that round again when they end.",
            [group for group in shown if any(end >= now for end in extended[group.id].values())],
        ),
        _flag(
            "This version of Labboard cannot read these groups' old files as they were scored."
            " They keep their scores and places, without intervals.",
            [] if is_reading else [group for group in scored if counted[group.id].read_for is None],
        ),
    ]
    flags = [flag for flag in flags if flag.codenames]
    if unplaced := sum(file.size > 0 for file in waiting.of_challenge(connection, challenge)):
        message = f"Files with no group do not count until they are placed. Waiting: {unplaced:,}."
        flags.append(Flag(message=message, codenames=[]))
    return flags


def find_outdated(
    connection: Connection, challenge: Challenge, now: float, number: int | None = None
) -> list[Flag]:
    """Why a board should be published again: the latest, unless its number is given."""
    publication = boards.latest(challenge)
    if number is not None:
        publication = boards.numbered(challenge, number, challenge.publications)
    by_cause: defaultdict[outdated.Cause, list[str]] = defaultdict(list)
    for one in outdated.find(connection, challenge, publication, now):
        by_cause[one.cause] += [one.codename] if one.codename else []
    advice = "Publish again."
    if publication and not publication.round.final:
        advice = f"Publish round {publication.number} again."
    return [
        Flag(message=f"{cause.sentence} {advice}", codenames=codenames)
        for cause, codenames in by_cause.items()
    ]


def _flag(message: str, some: Iterable[Group]) -> Flag:
    return Flag(message=message, codenames=[group.codename or "" for group in some])


def _sharing(pairs: Iterable[tuple[str, Group]]) -> dict[str, list[Group]]:
    """The groups with each value, where there are several."""
    found = defaultdict(list)
    for value, group in pairs:
        found[value].append(group)
    return {value: same for value, same in found.items() if len(same) > 1}


def _unscored(
    connection: Connection, challenge: Challenge, shown: Sequence[Group]
) -> Iterator[Flag]:
    if not (challenge.scores_slowly or challenge.rules.rows):
        return  # A built-in metric always gives a score.
    failures = scores.failures_where(connection, challenge)
    lacking = unscored.find(connection, challenge)
    uploads = records.by_group(connection, challenge, ~records.IS_HELD)
    off_the_board: defaultdict[str, list[Group]] = defaultdict(list)
    others = []
    for group in shown:
        own = [upload.id for upload in uploads[group.id] if upload.id in lacking]
        if own and group.counted_id is None:
            off_the_board[_cause(failures, own[-1], lacking[own[-1]][0])].append(group)
        elif challenge.ranked_subset in lacking.get(group.counted_id or "", ()):
            cause = _cause(failures, group.counted_id or "", challenge.ranked_subset)
            off_the_board[cause].append(group)
        elif group.counted_id in own or (own and challenge.rules.live):
            others.append(group)
    for cause, some in off_the_board.items():
        yield _flag(
            f"These groups have no score, and so no place in the final. {cause.rstrip('.')}."
            " Correct that and add the folder again, or exclude the upload, so that an earlier one"
            " counts.",
            some,
        )
    yield _flag(
        "Some uploads of these groups lack a score, and are left out of boards on those rows."
        " Each group's page in the console says why.",
        others,
    )
    for cause, some in _broken_checks(shown, uploads, failures).items():
        yield _flag(f"The check broke, so files were accepted without it. {cause}", some)


def _cause(failures: Mapping[str, dict[str, str]], upload_id: str, subset: Subset) -> str:
    return failures.get(upload_id, {}).get(subset.value, NOT_TRIED)


def _broken_checks(
    shown: Sequence[Group],
    uploads: Mapping[str, list[Upload]],
    failures: Mapping[str, dict[str, str]],
) -> dict[str, list[Group]]:
    """By the cause for each group's latest such upload."""
    found = defaultdict(list)
    for group in shown:
        causes = [failures.get(upload.id, {}).get(scores.CHECK) for upload in uploads[group.id]]
        if cause := next(filter(None, reversed(causes)), None):
            found[cause].append(group)
    return found


def _copies(
    connection: Connection,
    challenge: Challenge,
    scored: Sequence[Group],
    counted: Mapping[str, Upload],
) -> Iterator[Flag]:
    for suspects in _sharing((counted[g.id].values_digest, g) for g in scored).values():
        # Each distinct file is read once, since a whole class may hand in the same sample.
        files = {counted[group.id].digest: counted[group.id].id for group in suspects}
        read = {file: records.read_values(connection, challenge, i) for file, i in files.items()}
        originals = _originals(challenge, read)
        traced = ((originals.get(counted[group.id].digest), group) for group in suspects)
        for alike in _sharing((file, group) for file, group in traced if file).values():
            yield _flag(f"{len(alike)} groups have identical predictions.", alike)


def _originals(challenge: Challenge, files: Mapping[str, Values | None]) -> dict[str, str]:
    """For files that agree in single precision, the first one with the same values as each.

    Single precision blurs values that are tiny, huge or far from 0, so they are compared in full.
    Perfect files are left out: there is only one right answer, so sharing it shows no copying.
    """
    originals: dict[str, str] = {}
    distinct: dict[str, Values] = {}
    for file, values in files.items():
        if values is None:
            # An old file that cannot be read has only its digest to go by.
            originals[file] = next(iter(files))
        elif challenge.parts and all(part.is_perfect(values) for part in challenge.parts.values()):
            continue
        elif packing.is_text(values):
            originals[file] = next(iter(files))  # A digest of text is exact.
        else:
            allowed = rounding.tolerance(values)
            same = (first for first in distinct if rounding.alike(values, distinct[first], allowed))
            originals[file] = next(same, file)
            distinct.setdefault(originals[file], values)
    return originals


def _dropped(connection: Connection, challenge: Challenge, some: Sequence[Group]) -> list[Group]:
    status = tables.people.c.status
    gone = {one.id for one in person.where(connection, status == person.Status.DROPPED.value)}
    placed = memberships.placed(connection, challenge) if gone else {}
    deserted = set(placed.values()) - {
        group_id for who, group_id in placed.items() if who not in gone
    }
    return [group for group in some if group.id in deserted]


def _bursts(shown: Sequence[Group]) -> Iterator[Flag]:
    for address, claims in _sharing((g.address, g) for g in shown if g.address).items():
        quick: dict[str, Group] = {}
        for start in range(len(claims) - BURST + 1):
            window = claims[start : start + BURST]
            if window[-1].created_at - window[0].created_at <= BURST_SECONDS:
                quick |= {group.id: group for group in window}
        message = f"{len(quick)} codenames were claimed in quick succession from {address}."
        yield _flag(message, quick.values())


def _shared_members(
    connection: Connection, challenge: Challenge, shown: Sequence[Group]
) -> Iterator[Flag]:
    seats = tables.memberships
    doubtful = select(seats.c.person_id).filter_by(challenge_id=challenge.id).join(tables.people)
    doubtful = doubtful.where(seats.c.disputed | ~person.IS_ON_THE_ROSTER).limit(1)
    if not any(group.typed_members for group in shown) and not connection.scalar(doubtful):
        return  # The roster's people are distinct, and each of them has only one seat.
    members = memberships.by_group(connection, challenge)
    # This goes by names too, so it also finds students who have no identity to go by.
    seen = Directory[Group]()
    for group in shown:
        named = memberships.with_typed(group, members[group.id])
        if others := seen.find(named):
            yield _flag("A student is in more than one group.", [*others, group])
        seen.add(named, group)
