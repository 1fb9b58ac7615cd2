"""What an instructor does to groups and their uploads, and a group's choice of upload."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select, update

from scoring.refusal import Refusal
from scoring.wording import fold
from server.challenges import times as clock
from server.course import audit
from server.course.course import Course, touch_board
from server.groups import codenames, keys
from server.people.members import typed
from server.store import tables
from server.store.tables import challenges, groups, refusals, uploads
from server.uploads import standing


def find(connection: Connection, slug: str, name: str) -> Row[Any]:
    """By its id, which an unused invite also has, or by codename."""
    group = None
    if "\x00" not in slug + name:  # which PostgreSQL refuses even in a query
        by_id = connection.execute(keys.GROUPS.where(groups.c.slug == slug, groups.c.id == name))
        group = by_id.first() or keys.named(connection, slug, fold(name.strip()))
    if group is None:
        raise Refusal("not_found", f"{slug} has no group {name[:80]!r}. Check the codename.")
    return group


def find_upload(connection: Connection, slug: str, upload_id: str) -> Row[Any]:
    query = select(uploads, groups.c.codename).join(groups).where(groups.c.slug == slug)
    if "\x00" not in slug + upload_id and (
        upload := connection.execute(query.where(uploads.c.id == upload_id)).first()
    ):
        return upload
    raise Refusal("not_found", f"{slug} has no upload {upload_id[:80]!r}.")


def reset_key(course: Course, slug: str, name: str) -> str:
    with course.write() as connection:
        course.challenge(connection, slug)
        group = find(connection, slug, name)
        connection.execute(delete(tables.keys).filter_by(group_id=group.id))
        _set(connection, group, address=None)  # or the claim, sent again, would get a key
        audit.log(connection, slug, f"Reset the key of {_names([group])}.")
        return keys.issue(connection, group.id)


def rename(course: Course, slug: str, name: str, codename: str) -> str:
    codename = codenames.clean(codename)
    with course.write() as connection:
        group = find(connection, slug, name)
        other = keys.named(connection, slug, fold(codename))
        if other and other.id != group.id:
            raise Refusal(
                "codename_taken", f"{other.codename} is taken. Choose another, or merge the two."
            )
        _set(connection, group, codename=codename, folded=fold(codename))
        touch_board(connection, slug)
        return audit.log(connection, slug, f"Renamed {_names([group])} to {codename}.")


def merge(course: Course, slug: str, names: Sequence[str], into: str) -> str:
    """Uploads, members and keys all go to one group."""
    with course.write() as connection:
        challenge = course.challenge(connection, slug)
        target = find(connection, slug, into)
        others = [group for group in _find_all(connection, slug, names) if group.id != target.id]
        if not others or target.codename is None:
            raise Refusal("bad_request", "Name a group with a codename, and others to merge in.")
        for other in others:
            for table in (uploads, tables.keys, refusals, tables.imported):
                connection.execute(
                    update(table).filter_by(group_id=other.id).values(group_id=target.id)
                )
            connection.execute(delete(groups).filter_by(id=other.id))
        everyone = [target, *others]
        _set(
            connection,
            target,
            members=keys.with_members(target, (m for g in others for m in keys.listed(g))),
            typed_members="".join(
                f"{m.name}; " for g in everyone for m in typed(g.typed_members)
            ).strip(),
            chosen_id=next((g.chosen_id for g in everyone if g.chosen_id), None),
            extension=max((g.extension for g in everyone if g.extension), default=None),
        )
        standing.recount(connection, challenge, target.id)
        return audit.log(connection, slug, f"Merged {_names(others)} into {target.codename}.")


def hide(course: Course, slug: str, names: Sequence[str], hidden: bool) -> str:
    with course.write() as connection:
        found = _find_all(connection, slug, names)
        for group in found:
            _set(connection, group, hidden=hidden)
        touch_board(connection, slug)
        return audit.log(connection, slug, f"{'Hid' if hidden else 'Showed'} {_names(found)}.")


def remove(course: Course, slug: str, names: Sequence[str]) -> str:
    with course.write() as connection:
        found = _find_all(connection, slug, names)
        for group in found:
            connection.execute(delete(groups).filter_by(id=group.id))
        left = select(func.coalesce(func.sum(uploads.c.size), 0)).join(groups).filter_by(slug=slug)
        connection.execute(
            update(challenges).filter_by(slug=slug).values(stored_bytes=left.scalar_subquery())
        )
        touch_board(connection, slug)
        return audit.log(connection, slug, f"Removed {_names(found)}, uploads included.")


def extend(course: Course, slug: str, names: Sequence[str], until: str | None) -> str:
    """Give groups a deadline of their own, or take it back. Their late uploads may then count."""
    with course.write() as connection:
        challenge = course.challenge(connection, slug)
        rules, found = challenge.rules, _find_all(connection, slug, names)
        try:
            zone = rules.zone if rules.timezone or rules.deadline else None
            moment = clock.parse(until, zone) if until else None
        except ValueError as error:
            raise Refusal("bad_request", f"until: {error}") from None
        if moment and rules.deadline and moment <= rules.deadline:
            raise Refusal(
                "bad_request",
                f"until: {until} is not after the deadline, {rules.typed(rules.deadline)}.",
            )
        for group in found:
            _set(connection, group, extension=moment.timestamp() if moment else None)
            standing.recount(connection, challenge, group.id)
        what = f"until {clock.spoken(moment.astimezone(rules.zone))}" if moment else "no extension"
        return audit.log(connection, slug, f"Gave {_names(found)} {what}.")


def exclude(course: Course, slug: str, upload_id: str, excluded: bool) -> str:
    verb = "Excluded" if excluded else "Restored"
    return _mark(course, slug, upload_id, verb, excluded=excluded)


def accept(course: Course, slug: str, upload_id: str) -> str:
    """A held upload joins its group, with the time at which it came."""
    return _mark(course, slug, upload_id, "Accepted", held=False)


def choose(course: Course, slug: str, key: str | None, upload_id: str | None) -> None:
    """A group picks the upload for the final ranking; None goes back to its best public one."""
    with course.write() as connection:
        challenge = course.challenge(connection, slug)
        group = keys.owner(connection, slug, key)
        if not challenge.rules.live:
            raise Refusal(
                "bad_request",
                "Here your latest on-time upload counts. To go back, upload that file again.",
            )
        if challenge.archived or standing.is_over(challenge, group.extension, time.time()):
            raise Refusal("not_open", "The challenge is over, so your choice stands.")
        eligible = select(uploads.c.id).filter_by(
            group_id=group.id, late=False, held=False, excluded=False
        )
        if upload_id and upload_id not in connection.scalars(eligible).all():
            raise Refusal("not_found", "Expected the id of one of your own on-time uploads.")
        _set(connection, group, chosen_id=upload_id or None)


def _mark(course: Course, slug: str, upload_id: str, verb: str, **values: bool) -> str:
    with course.write() as connection:
        challenge = course.challenge(connection, slug)
        upload = find_upload(connection, slug, upload_id)
        if not any(values.values()):  # it comes to count, and a correction may have passed it by
            standing.rescore(connection, challenge, upload)
        connection.execute(update(uploads).filter_by(id=upload.id), values)
        standing.recount(connection, challenge, upload.group_id)
        at = clock.spoken(clock.local(upload.at, challenge.rules.zone))
        return audit.log(connection, slug, f"{verb} {upload.codename}'s upload of {at}.")


def _find_all(connection: Connection, slug: str, names: Sequence[str]) -> list[Row[Any]]:
    if not names:
        raise Refusal("bad_request", "No group was named. Select at least one.")
    return list({g.id: g for g in (find(connection, slug, name) for name in names)}.values())


def _set(connection: Connection, group: Row[Any], **values: Any) -> None:
    connection.execute(update(groups).filter_by(id=group.id), values)


def _names(found: Sequence[Row[Any]]) -> str:
    names = [group.codename or "a group with no codename" for group in found]
    return ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
