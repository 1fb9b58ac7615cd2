"""Putting a challenge into the course, and correcting, archiving and deleting it."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from sqlalchemy import Connection, delete, insert

from scoring.refusal import Refusal
from scoring.task import Labels
from scoring.wording import counted, listed, quoted
from server.challenges import lifecycle
from server.challenges.challenge import (
    Challenge,
    State,
    labels_digest,
    read_materials,
    read_split,
    revise,
)
from server.challenges.folders import LABEL_FILES, Folder
from server.challenges.rules import Rules, check
from server.course import audit
from server.course.actors import Actor
from server.course.course import Change, Course
from server.groups import groups
from server.people import person
from server.store.tables import challenges, materials, new_id, splits
from server.uploads import records
from server.uploads.recounting import recount, rescore_all


def create(course: Course, actor: Actor, folder: Folder) -> str:
    actor.require_instructor()
    labels = folder.check()
    slug = folder.rules.slug
    with course.write() as connection:
        if course.find(connection, slug):
            raise Refusal("bad_request", f"A challenge {slug} exists. Choose another slug.")
        return _create(connection, actor, folder, labels, course.now())


def add(
    course: Course,
    actor: Actor,
    folder: Folder,
    *,
    rescore: bool = False,
    based_on: str | None = None,
) -> str:
    """Create the challenge or update it, all or nothing. `based_on` is the revision expected."""
    actor.require_instructor()
    labels = folder.check()
    with course.write() as connection:
        old = course.find(connection, folder.rules.slug)
        if based_on and (old is None or old.revision != based_on):
            raise Refusal("bad_request", "The challenge changed meanwhile. Please try again.")
        if old is None:
            return _create(connection, actor, folder, labels, course.now())
        change = Change(connection, old, actor, course.now())
        return _update(course, change, folder, labels, rescore=rescore)


def edit(
    course: Course,
    actor: Actor,
    slug: str,
    rules: Mapping[str, Any],
    files: Mapping[str, bytes | None],
    *,
    rescore: bool = False,
) -> str:
    """Change some rules and files. None resets a rule, or removes a file."""
    actor.require_instructor()
    revision = course.current(slug).revision
    folder = as_folder(course, actor, slug)
    values = {**folder.rules.model_dump(exclude_defaults=True), **rules, "slug": slug}
    if any(files.get(name) for name in LABEL_FILES):
        files = {**dict.fromkeys(LABEL_FILES), **files}  # New labels may come in the other format.
    edited = Folder(
        check({key: value for key, value in values.items() if value is not None}, "Settings"),
        {path: data for path, data in {**folder.files, **files}.items() if data is not None},
    )
    return add(course, actor, edited, rescore=rescore, based_on=revision)


def as_folder(course: Course, actor: Actor, slug: str) -> Folder:
    actor.require_instructor()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        return Folder(challenge.rules, read_materials(connection, challenge.id))


def archive(course: Course, actor: Actor, slug: str, *, archived: bool) -> str:
    with course.change(actor, slug) as change:
        transition = lifecycle.ARCHIVE if archived else lifecycle.RESTORE
        lifecycle.move(change.connection, change.challenge, transition, change.now)
        return change.log(f"{'Archived' if archived else 'Restored'} {slug}.")


def remove(course: Course, actor: Actor, slug: str, confirm: str) -> str:
    with course.change(actor, slug) as change:
        if confirm.strip() != slug:
            raise Refusal(
                "bad_request",
                f"This deletes every group and upload for good. To confirm, give the slug: {slug}",
            )
        change.connection.execute(delete(challenges).filter_by(id=change.challenge.id))
        person.forget_unlisted(change.connection)
        done = f"Deleted {slug} with its students' data."
        return audit.log(change.connection, actor, done, at=change.now)


def _create(
    connection: Connection, actor: Actor, folder: Folder, labels: Labels, now: float
) -> str:
    rules = folder.rules
    challenge_id = new_id()
    row = {
        "id": challenge_id,
        "slug": rules.slug,
        "rules": _stored(rules),
        "state": State.OPEN.value,
        "revision": new_id(),
        "board_stamp": new_id(),
        "stored_bytes": 0,
    }
    connection.execute(insert(challenges), row)
    _store_materials(connection, challenge_id, folder, stored={})
    _store_split(connection, challenge_id, folder, labels)
    what = f"{labels.task.rows:,} rows, {labels.task.metric.title}, {rules.feedback}"
    done = f"Created {rules.slug}: {what}.{_describe_classes(labels)}"
    return audit.log(connection, actor, done, at=now, challenge_id=challenge_id)


def _update(
    course: Course, change: Change, folder: Folder, labels: Labels, *, rescore: bool
) -> str:
    connection = change.connection
    old = change.challenge
    rules = folder.rules
    uploads = sum(records.count_by_group(connection, old).values())
    corrected = labels_digest(labels) != old.labels_digest
    if uploads:
        _check_change(connection, old, rules, labels, unconfirmed=corrected and not rescore)
    elif _needs_another_split(connection, old, folder):
        _store_split(connection, old.id, folder, labels)
    digests = {path: material.digest for path, material in old.materials.items()}
    _store_materials(connection, old.id, folder, stored=digests)
    revise(connection, old, rules=_stored(rules))
    moved = rules.deadline != old.rules.deadline
    reopens = moved and rules.deadline is not None and rules.deadline.timestamp() > change.now
    if reopens:
        lifecycle.move(connection, old, lifecycle.REOPEN, change.now)

    new = course.challenge(connection, old.slug)
    if corrected:
        rescore_all(connection, new)
    if corrected or moved:
        for group in groups.of_challenge(connection, new):
            recount(connection, new, group, rescored=corrected)

    done = [f"Updated {old.slug}: {_describe_changes(old, new)}."]
    if corrected and uploads:
        done.append(f"Rescored {counted(uploads, 'upload')}.")
    if corrected and old.publications:
        done.append("Publications stay as they were: publish again, and withdraw the wrong ones.")
    if reopens and old.closed_at:
        done.append("It is open again, until the new deadline.")
    return change.log(" ".join(done))


def _check_change(
    connection: Connection, old: Challenge, rules: Rules, labels: Labels, *, unconfirmed: bool
) -> None:
    """Refuse what may not change under stored uploads."""
    was = old.task
    now = labels.task
    if rules.feedback != old.rules.feedback:
        problem = f"feedback must stay {old.rules.feedback!r}. Use a new slug for other feedback"
    elif now.rows != was.rows:
        problem = f"the labels must keep their {was.rows:,} rows, but these have {now.rows:,}"
    elif was.ids and now.ids and was.ids != now.ids:
        problem = "the labels must keep their ids and order: files without ids go by position"
    elif _changes_the_split(connection, old, rules, labels):
        problem = "its public rows must stay. Restore public_fraction or the Usage column"
    elif unconfirmed:
        problem = (
            "other labels or another metric change their scores. Confirm with --rescore"
            " (in the console, tick Rescore; in the API, send rescore=true)"
        )
    else:
        return
    raise Refusal("bad_request", f"{old.slug} has uploads, so {problem}.")


def _changes_the_split(
    connection: Connection, old: Challenge, rules: Rules, labels: Labels
) -> bool:
    split = read_split(connection, old.id)
    if split is None:
        return False
    if labels.public is None:
        return rules.public_fraction != old.rules.public_fraction
    return not np.array_equal(split, labels.public)


def _needs_another_split(connection: Connection, old: Challenge, folder: Folder) -> bool:
    rules = folder.rules
    if rules.live != old.rules.live or rules.public_fraction != old.rules.public_fraction:
        return True
    stored = read_materials(connection, old.id, materials.c.path.in_(LABEL_FILES))
    return any(stored.get(name) != folder.files.get(name) for name in LABEL_FILES)


def _store_split(connection: Connection, challenge_id: str, folder: Folder, labels: Labels) -> None:
    connection.execute(delete(splits).filter_by(challenge_id=challenge_id))
    public = folder.split(labels)
    if public is not None:
        row = {"challenge_id": challenge_id, "public": public.tobytes()}
        connection.execute(insert(splits), row)


def _store_materials(
    connection: Connection, challenge_id: str, folder: Folder, *, stored: dict[str, str]
) -> None:
    """Only files that differ are written. `stored` has the digest of each that is there."""
    digests = {path: hashlib.sha256(data).hexdigest() for path, data in folder.files.items()}
    for path, _ in stored.items() - digests.items():
        connection.execute(delete(materials).filter_by(challenge_id=challenge_id, path=path))
    for path, digest in digests.items() - stored.items():
        data = folder.files[path]
        row = {"path": path, "size": len(data), "digest": digest, "data": data}
        connection.execute(insert(materials), row | {"challenge_id": challenge_id})


def _stored(rules: Rules) -> dict[str, Any]:
    return rules.model_dump(mode="json", exclude_none=True)


def _describe_classes(labels: Labels) -> str:
    classes = labels.task.classes
    if len(classes) == 2:
        return f" The positive class is {quoted(classes[1])}, not {quoted(classes[0])}."
    return f" Classes, in order: {listed(classes, 12)}." if classes else ""


def _describe_changes(old: Challenge, new: Challenge) -> str:
    """Each change is named, since a folder that is added again also undoes the console's edits."""
    was = _stored(old.rules)
    now = _stored(new.rules)
    changes = []
    for key in Rules.model_fields:
        if was.get(key) == now.get(key):
            continue
        if key in ("join_code", "receipt", "classes"):  # Their values are secret or long.
            changes.append(key)
        else:
            changes.append(f"{key} from {was.get(key, 'none')} to {now.get(key, 'none')}")
    if files := [p for p, material in new.materials.items() if old.materials.get(p) != material]:
        changes.append(f"stored {listed(files)}")
    if gone := sorted(old.materials.keys() - new.materials.keys()):
        changes.append(f"removed {listed(gone)}")
    return "; ".join(changes) or "nothing differs"
