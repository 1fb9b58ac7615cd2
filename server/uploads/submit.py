"""The one way in for a prediction, from a browser, curl, the command or an import."""

from concurrent.futures import Future
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from scoring.refusal import Refusal
from scoring.wording import fold
from server.challenges.challenge import Challenge
from server.course.course import SET_CHALLENGE, Course, touch_board
from server.groups import keys
from server.store.tables import challenges, groups, imported, new_id, upload_files, uploads
from server.uploads import admission, receipts, standing
from server.uploads.incoming import Remarks, Scored, Upload, remarks, score, stored_name
from server.uploads.receipts import Receipt
from server.uploads.standing import Step

MAX_HELD = 5  # for each codename

# Built once: building a statement takes longer than running it.
_CHALLENGE = select(challenges.c.revision, challenges.c.stored_bytes).where(
    challenges.c.slug == bindparam("slug")
)
_SET_GROUP = update(groups).where(groups.c.id == bindparam("row"))
_ADD_UPLOAD, _ADD_FILE = insert(uploads), insert(upload_files)


def submit(course: Course, challenge: Challenge, upload: Upload) -> Future[Receipt]:
    """Validate and score now; the future has the receipt once the upload is on disk."""
    said, scored = validate(challenge, upload)

    def commit(connection: Connection) -> Receipt:
        sender = admission.identify(connection, challenge, upload)
        row = sender.group or connection.execute(_CHALLENGE, {"slug": challenge.slug}).first()
        current, checked = challenge, (said, scored)
        if row is None or row.revision != challenge.revision:
            # The instructor changed the challenge while this upload was on its way.
            current = course.challenge(connection, challenge.slug)
            checked = validate(current, upload)
        entry = _Entry(connection, current, upload, *checked, row.stored_bytes if row else 0)
        return entry.commit(sender, course.settings.throttle)

    return course.writer.put(commit)


def validate(challenge: Challenge, upload: Upload) -> tuple[Remarks, Scored]:
    if not upload.vouched:
        admission.check_open(challenge, upload.at)
    if not upload.key:
        admission.given_codename(upload)
    return remarks(upload, challenge.task.metric), score(challenge, upload.data, upload.filename)


def rehearse(course: Course, challenge: Challenge, upload: Upload) -> receipts.Rehearsal:
    """Check the file and its name, and store nothing."""
    _, scored = validate(challenge, upload)
    with course.read() as connection:
        sender = admission.identify(connection, challenge, upload)
        if sender.group is None:
            admission.check_claim(connection, challenge, upload, throttle=0)
    return receipts.rehearsal(sender, scored.notes)


class _Entry:
    """One upload inside the writer's transaction. Every check comes before the first write."""

    def __init__(
        self,
        connection: Connection,
        challenge: Challenge,
        upload: Upload,
        said: Remarks,
        scored: Scored,
        stored_before: int,
    ) -> None:
        self.connection, self.challenge, self.upload = connection, challenge, upload
        self.said, self.scored = said, scored
        self.stored_bytes = stored_before + len(upload.data)
        self.timed = upload.vouched is None or upload.vouched.timed
        self.marked_late = standing.needs_late_mark(challenge, upload)

    def commit(self, sender: admission.Sender, throttle: int) -> Receipt:
        connection, challenge, upload = self.connection, self.challenge, self.upload
        group, key = sender.group, None
        if group is None:
            admission.check_claim(connection, challenge, upload, throttle)
            admission.check_storage(challenge, self.stored_bytes)
            group = keys.new_group(connection, challenge.slug, address=upload.address)
            key = None if upload.vouched else keys.issue(connection, group.id)
        elif not sender.proven:
            if not admission.lost_first_reply(
                connection, challenge, group, upload, self.scored.digest
            ):
                raise self.hold(group)
            return self.repeat(group, keys.issue(connection, group.id))
        if not self.timed and (stored := self.same_upload(group)):
            # A copy with no time says nothing about which upload is the latest, or on time.
            self.connection.execute(_SET_GROUP, {"row": group.id, **self.about_members(group)})
            return self.receipt(group, stored, None, new=False)
        # A late file sent again once the challenge has reopened is a new upload.
        if group.latest_digest == self.scored.digest and self.late(group) >= group.latest_late:
            return self.repeat(group, None)
        return self.accept(group, sender.codename, key)

    def same_upload(self, group: Row[Any]) -> str | None:
        same = {"group_id": group.id, "digest": self.scored.digest, "held": False}
        found: str | None = self.connection.scalar(select(uploads.c.id).filter_by(**same).limit(1))
        return found

    def late(self, group: Row[Any]) -> bool:
        at = self.upload.at
        return standing.is_late(self.challenge, group.extension, at, self.timed, self.marked_late)

    def accept(self, group: Row[Any], codename: str, key: str | None) -> Receipt:
        connection, challenge, upload = self.connection, self.challenge, self.upload
        quota = admission.quota(challenge, group.day, group.spent, upload.at)
        changes = self.about_members(group)
        if not upload.vouched:
            admission.check_quota(challenge, quota, upload.at)
            changes |= {"day": quota.day, "spent": quota.spent + 1}
        admission.check_storage(challenge, self.stored_bytes)
        if group.codename is None:
            changes |= {"codename": codename, "folded": fold(codename)}

        upload_id, late = new_id(), self.late(group)
        step = Step(group.leading_id, group.leading_score)
        if not late:
            public_score, values = self.scored.public_score, lambda: self.scored.values
            step = standing.advance(connection, challenge, step, upload_id, public_score, values)
        self.store(group, upload_id, step, late=late, held=False)
        changes |= {"leading_id": step.leading_id, "leading_score": step.leading_score}
        connection.execute(_SET_GROUP, {"row": group.id, "latest_id": upload_id, **changes})
        if group.latest_at is not None and upload.at < group.latest_at:
            standing.recount(connection, challenge, group.id)
        elif step.improved:
            touch_board(connection, challenge.slug)
        return self.receipt(group, upload_id, key, new=True)

    def repeat(self, group: Row[Any], key: str | None) -> Receipt:
        # A guess changed after the deadline could have been made with the result in sight.
        estimate = None if self.late(group) else self.said.estimate
        given = {"estimate": estimate, "note": self.said.note}
        if changes := {name: value for name, value in given.items() if value is not None}:
            self.connection.execute(update(uploads).filter_by(id=group.latest_id), changes)
            if self.challenge.rules.live:
                touch_board(self.connection, self.challenge.slug)
        if changes := self.about_members(group):
            self.connection.execute(_SET_GROUP, {"row": group.id, **changes})
        return self.receipt(group, group.latest_id, key, new=False)

    def hold(self, group: Row[Any]) -> Refusal:
        """Keep a file that came without its key, with its time, for the instructor to accept."""
        query = select(uploads).filter_by(group_id=group.id, held=True).order_by("at")
        held, late = self.connection.execute(query).all(), self.late(group)
        if self.scored.digest == group.latest_digest:
            return receipts.taken(group.codename, receipts.STORED)
        if any(self.scored.digest == other.digest for other in held):
            return receipts.taken(group.codename, receipts.HELD)
        admission.check_storage(self.challenge, self.stored_bytes)
        if len(held) >= MAX_HELD:
            # Only the sender's own last file gives way, and no on-time one to a late one.
            own = [h for h in held if h.address == self.upload.address and h.late >= late]
            if not own:
                return receipts.taken(group.codename, receipts.NOT_HELD)
            self.connection.execute(delete(uploads).filter_by(id=own[-1].id))
            self.stored_bytes -= own[-1].size
        self.store(group, new_id(), Step(None, None), late=late, held=True)
        return receipts.taken(group.codename, receipts.HELD)

    def store(self, group: Row[Any], upload_id: str, step: Step, late: bool, held: bool) -> None:
        upload, scored = self.upload, self.scored
        row = {
            "id": upload_id,
            "group_id": group.id,
            "at": upload.at,
            "timed": self.timed,
            "marked_late": self.marked_late,
            "held": held,
            "excluded": False,
            "address": upload.address,
            "filename": stored_name(upload.filename),
            "size": len(upload.data),
            "digest": scored.digest,
            "likeness": scored.likeness,
            "estimate": self.said.estimate,
            "note": self.said.note or "",
            "score": scored.score,
            "public_score": scored.public_score,
            "late": late,
            "feedback": step.feedback,
            "improved": step.improved,
        }
        self.connection.execute(_ADD_UPLOAD, row)
        self.connection.execute(_ADD_FILE, {"upload_id": upload_id, "data": upload.data})
        self.connection.execute(
            SET_CHALLENGE, {"row": self.challenge.slug, "stored_bytes": self.stored_bytes}
        )

    def about_members(self, group: Row[Any]) -> dict[str, Any]:
        if self.upload.vouched:
            return {"members": keys.with_members(group, self.upload.vouched.members)}
        return {"typed_members": self.said.members} if self.said.members else {}

    def receipt(self, before: Row[Any], upload_id: str, key: str | None, new: bool) -> Receipt:
        if self.upload.vouched:
            seen = {"slug": self.challenge.slug, "fingerprint": self.upload.vouched.fingerprint}
            self.connection.execute(delete(imported).filter_by(**seen))
            self.connection.execute(insert(imported), seen | {"group_id": before.id})
        return receipts.receipt(
            self.connection, self.challenge, before, upload_id, key, new, self.scored.notes
        )
