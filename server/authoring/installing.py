"""Putting a challenge into the course, and correcting, archiving and deleting it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, delete, insert, select, true

from scoring.custom.functions import SCRIPT
from scoring.read.doubts import refuse_doubtful
from scoring.refusal import Refusal
from scoring.task import Labels
from scoring.wording import counted, listed, quoted
from server.authoring import updates
from server.authoring.updates import Confirmed
from server.challenges import lifecycle
from server.challenges.challenge import (
    Challenge,
    State,
    is_current,
    load,
    read_materials,
    revise,
    store_split,
)
from server.challenges.folders import LABEL_FILES, Folder
from server.challenges.rules import Rules, check
from server.course import audit
from server.course.actors import Actor, Channel
from server.course.course import Broken, Course, no_challenge
from server.people import person
from server.store.tables import challenges, materials, new_id
from server.teams import following
from server.uploads import records, unscored
from server.uploads.recounting import keep_old_values
from server.uploads.rescoring import Rescoring

NOTHING_CONFIRMED = Confirmed()


def create(
    course: Course, actor: Actor, folder: Folder, confirmed: Confirmed = NOTHING_CONFIRMED
) -> str:
    actor.require_instructor()
    _check_script(actor, folder, None)
    if done := _try_creating(course, actor, folder, confirmed):
        _seed_teams(course, actor, folder.rules.slug)
        return done
    raise Refusal("bad_request", f"A challenge {folder.rules.slug} exists. Choose another slug.")


def add(
    course: Course,
    actor: Actor,
    folder: Folder,
    confirmed: Confirmed = NOTHING_CONFIRMED,
    *,
    based_on: str | None = None,
) -> str:
    """Create the challenge or update it, all or nothing. `based_on` is the revision expected."""
    actor.require_instructor()
    done = None
    while done is None:
        old = _installed(course, actor, folder)
        _check_script(actor, folder, old)
        if based_on and (old is None or old.revision != based_on):
            raise Refusal("bad_request", "The challenge changed meanwhile. Please try again.")
        if old is None:
            done = _try_creating(course, actor, folder, confirmed)
        else:
            done = _try_updating(course, actor, old, _with_stored_fraction(folder, old), confirmed)
    _seed_teams(course, actor, folder.rules.slug)
    keep_old_values(course)
    # Adding a folder from the command line is also how an instructor has failures tried again.
    unscored.catch_up(course, folder.rules.slug, retry=true() if _is_at_the_shell(actor) else None)
    return done + _count_unscored(course, folder.rules.slug)


def edit(
    course: Course,
    actor: Actor,
    slug: str,
    rules: Mapping[str, Any],
    files: Mapping[str, bytes | None],
    confirmed: Confirmed = NOTHING_CONFIRMED,
) -> str:
    """Change some rules and files. None resets a rule, or removes a file."""
    actor.require_instructor()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        stored = read_materials(connection, challenge.id)
    values = {**challenge.rules.model_dump(exclude_defaults=True), **rules, "slug": slug}
    if values.get("public_fraction") is None:  # Left out, it would keep its stored value.
        values["public_fraction"] = Rules.model_fields["public_fraction"].default
    if any(files.get(name) for name in LABEL_FILES):
        files = {**dict.fromkeys(LABEL_FILES), **files}  # New labels may come in the other format.
    edited = Folder(
        check({key: value for key, value in values.items() if value is not None}, "Settings"),
        {path: data for path, data in {**stored, **files}.items() if data is not None},
    )
    return add(course, actor, edited, confirmed, based_on=challenge.revision)


def archive(course: Course, actor: Actor, slug: str, *, archived: bool) -> str:
    with course.change(actor, slug) as change:
        transition = lifecycle.ARCHIVE if archived else lifecycle.RESTORE
        lifecycle.move(change.connection, change.challenge, transition, change.now)
        return change.log(f"{'Archived' if archived else 'Restored'} {slug}.")


def remove(course: Course, actor: Actor, slug: str, confirm: str) -> str:
    """This does not load the challenge, so it also removes one that cannot be loaded."""
    actor.require_instructor()
    with course.write() as connection:
        slugs = list(connection.scalars(select(challenges.c.slug)))
        if slug not in slugs:
            raise no_challenge(slug, slugs)
        if confirm.strip() != slug:
            raise Refusal(
                "bad_request",
                f"This deletes every group and upload for good. To confirm, give the slug: {slug}",
            )
        connection.execute(delete(challenges).filter_by(slug=slug))
        person.forget_unlisted(connection)
        done = f"Deleted {slug} with its students' data."
        return audit.log(connection, actor, done, at=course.now())


def _seed_teams(course: Course, actor: Actor, slug: str) -> None:
    with course.change(actor, slug) as change:
        following.seed(change)


def _is_at_the_shell(actor: Actor) -> bool:
    return actor.channel is Channel.COMMAND


def _check_script(actor: Actor, folder: Folder, old: Challenge | None) -> None:
    """Whoever can bring code can run anything on this machine. So this precedes `folder.check`."""
    stored = old.materials.get(SCRIPT) if old else None
    if SCRIPT not in folder.files or _is_at_the_shell(actor):
        return
    if stored is None or stored.digest != folder.digests[SCRIPT]:
        raise Refusal("bad_request", f"{SCRIPT} is code, so it comes only with `labboard add`.")


def _count_unscored(course: Course, slug: str) -> str:
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        may_lack = challenge.scores_slowly or challenge.rules.rows
        count = len(unscored.find(connection, challenge)) if may_lack else 0
    return (
        f" {counted(count, 'upload')} could not be scored: the console says why." if count else ""
    )


def _installed(course: Course, actor: Actor, folder: Folder) -> Challenge | None:
    with course.read() as connection:
        try:
            return course.find(connection, folder.rules.slug)
        except Broken as broken:
            _check_script(actor, folder, None)
            return load(connection, broken.challenge_id, instead=folder)


def _with_stored_fraction(folder: Folder, old: Challenge) -> Folder:
    """An upgrade may have set it, and an older folder must not undo that."""
    rules = folder.rules
    stored = old.rules.public_fraction
    is_left_out = "public_fraction" not in rules.model_fields_set
    if is_left_out and stored != rules.public_fraction and rules.feedback == old.rules.feedback:
        return Folder(rules.model_copy(update={"public_fraction": stored}), folder.files)
    return folder


def _try_creating(course: Course, actor: Actor, folder: Folder, confirmed: Confirmed) -> str | None:
    """None if there is a challenge with its slug."""
    rules = folder.rules
    labels = folder.check()
    refuse_doubtful(labels)
    split = folder.split(labels)
    digests = folder.digests
    challenge_id = new_id()
    row = {
        "id": challenge_id,
        "slug": rules.slug,
        "rules": updates.stored_rules(rules),
        "state": State.OPEN.value,
        "revision": new_id(),
        "board_stamp": new_id(),
        "stored_bytes": 0,
    }
    with course.write() as connection:
        if connection.scalar(select(challenges.c.id).filter_by(slug=rules.slug)):
            return None
        updates.check_rules(rules, None, confirmed, course.now())
        connection.execute(insert(challenges), row)
        _store_materials(connection, challenge_id, folder, digests, stored={})
        store_split(connection, challenge_id, split)
        what = f"{labels.task.rows:,} rows, {labels.task.metric.title}, {rules.feedback}"
        done = f"Created {rules.slug}: {what}.{_describe_classes(labels)}"
        if labels.are_pending:
            done += (
                " It has no labels yet: uploads are checked and kept, and scored when they come."
            )
        return audit.log(connection, actor, done, at=course.now(), challenge_id=challenge_id)


def _try_updating(
    course: Course, actor: Actor, old: Challenge, folder: Folder, confirmed: Confirmed
) -> str | None:
    """None if the challenge changed meanwhile. The long work comes before the writers' turn."""
    with course.read() as connection:
        had_uploads = _count_uploads(connection, old)
    new = updates.updated(old, folder, confirmed, uploads=had_uploads)
    updates.check_rules(new.rules, old, confirmed, course.now())
    reopens = updates.reopens(old, new, course.now())
    if reopens:
        new = replace(new, closed_at=None)
    rescoring = Rescoring(old, new)
    rescoring.prepare(course)

    with course.write() as connection:
        uploads = _count_uploads(connection, old)
        if not is_current(connection, old) or (uploads and not had_uploads):
            return None
        rescoring.store(connection)
        store_split(connection, old.id, new.split)
        stored = {path: material.digest for path, material in old.materials.items()}
        _store_materials(connection, old.id, folder, folder.digests, stored=stored)
        revise(connection, old, rules=updates.stored_rules(new.rules))
        done = [f"Updated {old.slug}: {updates.describe(old, new)}."]
        corrected = new.labels_digest != old.labels_digest
        if corrected and uploads and not new.labels.are_pending:
            verb = "Scored" if old.labels.are_pending else "Rescored"
            done.append(f"{verb} {counted(uploads, 'upload')}.")
        if uploads and old.labels.are_pending and new.task.ids:
            done.append(
                "Files without ids went by the labels' order, which must be the test file's."
            )
        if corrected and old.publications:
            done.append("Publications stay as they were: publish again, a round with --round N.")
        if reopens:
            lifecycle.move(connection, old, lifecycle.REOPEN, course.now())
            done.append("It is open again, until the new deadline.")
        return audit.log(connection, actor, " ".join(done), at=course.now(), challenge_id=old.id)


def _count_uploads(connection: Connection, challenge: Challenge) -> int:
    return sum(records.count_by_group(connection, challenge).values())


def _store_materials(
    connection: Connection,
    challenge_id: str,
    folder: Folder,
    digests: dict[str, str],
    *,
    stored: dict[str, str],
) -> None:
    """Only files that differ are written. `stored` has the digest of each that is there."""
    for path, _ in stored.items() - digests.items():
        connection.execute(delete(materials).filter_by(challenge_id=challenge_id, path=path))
    for path, digest in digests.items() - stored.items():
        data = folder.files[path]
        row = {"path": path, "size": len(data), "digest": digest, "data": data}
        connection.execute(insert(materials), row | {"challenge_id": challenge_id})


def _describe_classes(labels: Labels) -> str:
    classes = labels.task.classes
    if len(classes) == 2:
        return f" The positive class is {quoted(classes[1])}, not {quoted(classes[0])}."
    return f" Classes, in order: {listed(classes, 12)}." if classes else ""
