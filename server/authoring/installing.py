"""Creating, correcting, archiving and deleting challenges."""

import hashlib
import secrets
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from scoring import parts
from scoring.refusal import Refusal
from scoring.task import Labels
from scoring.wording import counted, listed, quoted
from server.challenges.challenge import Challenge, basis, read_materials, read_split
from server.challenges.folders import LABEL_FILES, Folder
from server.challenges.rules import Rules, check
from server.course import audit
from server.course.course import Course, reopen, revise
from server.store import tables
from server.store.tables import challenges, groups, materials, new_id, splits, uploads
from server.uploads import standing


def create(course: Course, folder: Folder) -> str:
    labels = folder.check()
    with course.write() as connection:
        if course.find(connection, folder.rules.slug):
            raise Refusal(
                "bad_request", f"A challenge {folder.rules.slug} exists. Choose another slug."
            )
        return _create(connection, folder, labels)


def add(course: Course, folder: Folder, rescore: bool = False, based_on: str | None = None) -> str:
    """Create the challenge or update it, all or nothing."""
    labels = folder.check()
    with course.write() as connection:
        old = course.find(connection, folder.rules.slug)
        if based_on and (old is None or old.revision != based_on):
            raise Refusal("bad_request", "The challenge changed meanwhile. Please try again.")
        if old is None:
            return _create(connection, folder, labels)
        return _update(course, connection, old, folder, labels, rescore)


def edit(
    course: Course,
    slug: str,
    rules: Mapping[str, Any],
    files: Mapping[str, bytes | None],
    rescore: bool = False,
) -> str:
    """Change some rules and files. None resets a rule, or removes a file."""
    revision, folder = course.current(slug).revision, as_folder(course, slug)
    kept = folder.rules.model_dump(exclude_defaults=True)
    values = {k: v for k, v in {**kept, **rules, "slug": slug}.items() if v is not None}
    if any(files.get(name) for name in LABEL_FILES):
        files = {**dict.fromkeys(LABEL_FILES), **files}
    contents = {path: data for path, data in {**folder.files, **files}.items() if data is not None}
    return add(course, Folder(check(values, "Settings"), contents), rescore, based_on=revision)


def as_folder(course: Course, slug: str) -> Folder:
    with course.read() as connection:
        return Folder(course.challenge(connection, slug).rules, read_materials(connection, slug))


def archive(course: Course, slug: str, archived: bool) -> str:
    with course.write() as connection:
        course.challenge(connection, slug)
        revise(connection, slug, archived=archived)
        return audit.log(connection, slug, f"{'Archived' if archived else 'Restored'} {slug}.")


def remove(course: Course, slug: str, confirm: str) -> str:
    with course.write() as connection:
        course.challenge(connection, slug)
        if confirm.strip() != slug:
            raise Refusal(
                "bad_request",
                f"This deletes every group and upload for good. To confirm, give the slug: {slug}",
            )
        connection.execute(delete(challenges).filter_by(slug=slug))
        connection.execute(delete(tables.audit).filter_by(slug=slug))  # it names groups
        return audit.log(connection, None, f"Deleted {slug} with its students' data.")


def _create(connection: Connection, folder: Folder, labels: Labels) -> str:
    rules = folder.rules
    row = {"slug": rules.slug, "rules": _stored(rules), "stored_bytes": 0, "archived": False}
    connection.execute(insert(challenges), row | {"revision": new_id(), "standings": new_id()})
    _store_materials(connection, folder, {})
    _draw_split(connection, rules, labels)
    what = f"{labels.task.rows:,} rows, {labels.task.metric.title}, {rules.feedback}"
    return audit.log(connection, rules.slug, f"Created {rules.slug}: {what}.{_classes(labels)}")


def _classes(labels: Labels) -> str:
    classes = labels.task.classes
    if len(classes) == 2:
        return f" The positive class is {quoted(classes[1])}, not {quoted(classes[0])}."
    return f" Classes, in order: {listed(classes, 12)}." if classes else ""


def _changes(old: Challenge, new: Challenge) -> str:
    """Said aloud, since a folder that is added again also undoes edits made in the console."""
    was, now = _stored(old.rules), _stored(new.rules)
    changes = [
        f"{key} from {was.get(key, 'none')} to {now.get(key, 'none')}"
        if key not in ("join_code", "receipt", "classes")
        else key
        for key in Rules.model_fields
        if was.get(key) != now.get(key)
    ]
    if files := [p for p, material in new.materials.items() if old.materials.get(p) != material]:
        changes.append(f"stored {listed(files)}")
    if gone := sorted(old.materials.keys() - new.materials.keys()):
        changes.append(f"removed {listed(gone)}")
    return "; ".join(changes) or "nothing differs"


def _update(
    course: Course,
    connection: Connection,
    old: Challenge,
    folder: Folder,
    labels: Labels,
    rescore: bool,
) -> str:
    rules, slug = folder.rules, old.slug
    stored = connection.execute(
        select(uploads, groups.c.codename).join(groups).where(groups.c.slug == slug)
    ).all()
    corrected = basis(labels) != old.basis
    if stored:
        _check_change(connection, old, rules, labels, corrected and not rescore)
    elif _split_inputs(rules, folder.files) != _split_inputs(old.rules, _labels(connection, slug)):
        _draw_split(connection, rules, labels)
    _store_materials(connection, folder, {p: m.digest for p, m in old.materials.items()})
    moved = rules.deadline != old.rules.deadline
    reopens = moved and rules.deadline is not None and rules.deadline.timestamp() > time.time()
    revise(connection, slug, rules=_stored(rules))
    if reopens:
        reopen(connection, slug)

    new = course.challenge(connection, slug)
    for upload in stored if corrected else ():
        try:
            standing.rescore(connection, new, upload)
        except Refusal as refusal:
            if not (upload.held or upload.excluded):  # those are checked if they come to count
                raise Refusal(
                    refusal.code,
                    f"Nothing was changed, because {upload.codename}'s upload {upload.filename}"
                    f" does not fit the new labels or metric, and is not excluded. {refusal}",
                ) from None
    if corrected or moved:
        for group_id in connection.scalars(select(groups.c.id).filter_by(slug=slug)).all():
            standing.recount(connection, new, group_id, rescored=corrected)

    done = [f"Updated {slug}: {_changes(old, new)}."]
    if corrected and stored:
        done.append(f"Rescored {counted(len(stored), 'upload')}.")
    if corrected and old.rounds:
        done.append("Publications stay as they were: publish again, and withdraw the wrong ones.")
    if reopens and old.closed_at:
        done.append("It is open again, until the new deadline.")
    return audit.log(connection, slug, " ".join(done))


def _check_change(
    connection: Connection, old: Challenge, rules: Rules, labels: Labels, unconfirmed: bool
) -> None:
    """What may not change under stored uploads."""
    split, was, now = read_split(connection, old.slug), old.task, labels.task
    if rules.feedback != old.rules.feedback:
        problem = f"feedback must stay {old.rules.feedback!r}. Use a new slug for other feedback"
    elif now.rows != was.rows:
        problem = f"the labels must keep their {was.rows:,} rows, but these have {now.rows:,}"
    elif was.ids and now.ids and was.ids != now.ids:
        problem = "the labels must keep their ids and order: files without ids go by position"
    elif split is not None and (
        rules.public_fraction != old.rules.public_fraction
        if labels.public is None
        else not np.array_equal(split, labels.public)
    ):
        problem = "its public rows must stay. Restore public_fraction or the Usage column"
    elif unconfirmed:
        problem = "other labels or another metric change their scores. Confirm with --rescore"
        problem += " (in the console, tick Rescore; in the API, send rescore=true)"
    else:
        return
    raise Refusal("bad_request", f"{old.slug} has uploads, so {problem}.")


def _labels(connection: Connection, slug: str) -> dict[str, bytes]:
    return read_materials(connection, slug, materials.c.path.in_(LABEL_FILES))


def _split_inputs(rules: Rules, files: Mapping[str, bytes]) -> list[object]:
    return [rules.live, rules.public_fraction, *map(files.get, LABEL_FILES)]


def _draw_split(connection: Connection, rules: Rules, labels: Labels) -> None:
    connection.execute(delete(splits).filter_by(slug=rules.slug))
    if rules.live:
        public = parts.draw_public(labels, rules.public_fraction, secrets.randbits(128))
        connection.execute(insert(splits), {"slug": rules.slug, "public": public.tobytes()})


def _store_materials(connection: Connection, folder: Folder, stored: dict[str, str]) -> None:
    slug = folder.rules.slug
    digests = {path: hashlib.sha256(data).hexdigest() for path, data in folder.files.items()}
    for path, _ in stored.items() - digests.items():
        connection.execute(delete(materials).filter_by(slug=slug, path=path))
    for path, digest in digests.items() - stored.items():
        data = folder.files[path]
        row = {"slug": slug, "path": path, "size": len(data), "digest": digest, "data": data}
        connection.execute(insert(materials), row)


def _stored(rules: Rules) -> dict[str, Any]:
    return rules.model_dump(mode="json", exclude_none=True)
