"""The one way in for a prediction, from a browser, curl, the command or an import."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, insert

from scoring.metrics import Floats
from server.challenges.challenge import Challenge, Subset, set_stored_bytes, touch_board
from server.course.actors import Actor
from server.course.course import Course
from server.groups import groups, keys, memberships
from server.groups.groups import Group
from server.store import tables
from server.store.tables import new_id, uploads
from server.uploads import admission, receipts, records, standing
from server.uploads.admission import Sender
from server.uploads.incoming import Incoming, Remarks, Scored, remarks, score, stored_name
from server.uploads.receipts import DryRun, Receipt, Taken
from server.uploads.recounting import recount, terms_of
from server.uploads.standing import Standing
from server.uploads.upload import Status, Timing, Upload

MAX_HELD = 5  # This is for each codename.


def submit(
    course: Course, actor: Actor, challenge: Challenge, incoming: Incoming
) -> Future[Receipt | Taken]:
    """Check and score the file now. The future has the outcome once that is on disk."""
    checked = _check(actor, challenge, incoming)

    def commit(connection: Connection) -> Receipt | Taken:
        sender = admission.identify(connection, actor, challenge, incoming)
        current = challenge
        said, scored = checked
        if sender.revision != challenge.revision:
            # The instructor changed the challenge while this upload was on its way.
            current = course.challenge(connection, challenge.slug)
            said, scored = _check(actor, current, incoming)
        arrival = _Arrival(connection, actor, current, incoming, said, scored, sender, course.now())
        return arrival.take(throttle=course.settings.throttle)

    return course.writer.put(commit)


def dry_run(course: Course, actor: Actor, challenge: Challenge, incoming: Incoming) -> DryRun:
    """Check the file and its name, and store nothing."""
    _, scored = _check(actor, challenge, incoming)
    with course.read() as connection:
        sender = admission.identify(connection, actor, challenge, incoming)
        if sender.group is None:
            admission.check_claim(connection, actor, challenge, incoming, throttle=0)
    return receipts.dry_run(sender, scored.notes)


def _check(actor: Actor, challenge: Challenge, incoming: Incoming) -> tuple[Remarks, Scored]:
    if incoming.imported:
        actor.require_instructor()
    else:
        admission.check_open(challenge, incoming.at)
    if not actor.key:
        incoming.given_codename()  # A bad name is refused before the file is read.
    said = remarks(incoming, challenge.task.metric)
    return said, score(challenge, incoming.data, incoming.filename)


def _timing(challenge: Challenge, incoming: Incoming) -> Timing:
    imported = incoming.imported
    if imported and not imported.timing.has_time:
        return imported.timing
    if challenge.closed_at is None or (imported and incoming.at <= challenge.closed_at):
        return Timing.TIMED
    # What is past the deadline is left to the deadline, so that moving it can make that on time.
    past_deadline = challenge.deadline is not None and incoming.at > challenge.deadline
    return Timing.TIMED if past_deadline else Timing.AFTER_FINAL


@dataclass
class _Arrival:
    """One upload inside the writer's transaction, which it shares with others.

    A refusal does not undo that transaction, so every check comes before the first write.
    """

    connection: Connection
    actor: Actor
    challenge: Challenge
    incoming: Incoming
    said: Remarks
    scored: Scored
    sender: Sender
    now: float

    def take(self, throttle: int) -> Receipt | Taken:
        group = self.sender.group
        if group is None:
            return self.claim(throttle)
        new = self.as_upload(group)
        if not self.sender.proven:
            return self.take_without_key(group, new)
        if earlier := self.repeated(group, new):
            return self.repeat(group, earlier, new, key=None)
        return self.accept(group, new, key=None)

    def claim(self, throttle: int) -> Receipt:
        """Make a new group for its first upload."""
        connection = self.connection
        admission.check_claim(
            connection, self.actor, self.challenge, self.incoming, throttle=throttle
        )
        admission.check_storage(self.challenge, self.stored_bytes)
        group = groups.create(connection, self.challenge, now=self.now, address=self.address)
        key = None if self.incoming.imported else keys.issue(connection, group)
        return self.accept(group, self.as_upload(group), key)

    def accept(self, group: Group, new: Upload, key: str | None) -> Receipt:
        connection = self.connection
        challenge = self.challenge
        changes: dict[str, Any] = {}
        if not self.incoming.imported:
            quota = admission.quota(challenge, group, new.at)
            admission.check_quota(challenge, quota, new.at)
            changes |= {"day": quota.day, "spent": quota.spent + 1}
        admission.check_storage(challenge, self.stored_bytes)
        if group.codename is None:
            changes["codename"] = self.sender.codename

        latest = self.sender.latest
        in_turn = latest is None or latest.order < new.order
        if in_turn:
            result, new = self.decide(group, new)
            changes |= result._asdict()
        records.add(connection, challenge, new, self.incoming.data, self.scored)
        if new.improved:
            touch_board(connection, challenge, stored_bytes=self.stored_bytes)
        else:
            set_stored_bytes(connection, challenge, self.stored_bytes)
        group = self.update(group, changes)
        if not in_turn:
            # It came before an upload that is stored already, so all of them are gone through.
            group = recount(connection, challenge, group)
            new = records.find(connection, challenge, new.id)
        return self.receipt(group, new, key, is_new=True)

    def decide(self, group: Group, new: Upload) -> tuple[Standing, Upload]:
        """The standing after a new latest upload, which needs none of the earlier ones."""

        def read_values(upload_id: str) -> Floats | None:
            if upload_id == new.id:
                return self.scored.values
            return records.read_values(self.connection, self.challenge, upload_id)

        scores = self.scored.scores
        public_scores = {new.id: scores[Subset.PUBLIC]} if Subset.PUBLIC in scores else {}
        before = Standing(group.latest_id, group.leading_id, group.leading_score, group.counted_id)
        terms = terms_of(self.challenge, group)
        result, [decided] = standing.decide([new], terms, public_scores, read_values, before=before)
        return result, decided

    def repeated(self, group: Group, new: Upload) -> Upload | None:
        copies = []
        if not new.timing.has_time:
            same = (records.of_group(group), uploads.c.digest == new.digest, ~records.IS_HELD)
            copies = records.where(self.connection, self.challenge, *same)
        imported = self.incoming.imported
        return standing.repeated(
            new,
            terms_of(self.challenge, group),
            latest=self.sender.latest,
            copy=copies[0] if copies else None,
            in_order=imported is not None and imported.in_order,
        )

    def repeat(self, group: Group, earlier: Upload, new: Upload, key: str | None) -> Receipt:
        """The same file again spends nothing, and only updates what the group said beside it."""
        changes: dict[str, Any] = {}
        # A guess that is changed after the deadline could have been made with the result in sight.
        if self.said.estimate is not None and new.status is Status.ON_TIME:
            changes["estimate"] = self.said.estimate
        if self.said.note is not None:
            changes["note"] = self.said.note
        if changes:
            records.store(self.connection, earlier, **changes)
            if self.challenge.rules.live:
                touch_board(self.connection, self.challenge)
        return self.receipt(self.update(group, {}), earlier._replace(**changes), key, is_new=False)

    def take_without_key(self, group: Group, new: Upload) -> Receipt | Taken:
        latest = self.sender.latest
        if latest and admission.lost_first_reply(
            self.connection, self.challenge, group, latest, new
        ):
            return self.repeat(group, latest, new, keys.issue(self.connection, group))
        if latest and latest.digest == new.digest:
            return Taken(self.sender.codename, receipts.STORED)
        return Taken(self.sender.codename, self.hold(group, new))

    def hold(self, group: Group, new: Upload) -> str:
        """Keep a file with its time, for the instructor to accept. Returns what became of it."""
        connection = self.connection
        held = records.where(connection, self.challenge, records.of_group(group), records.IS_HELD)
        if any(other.digest == new.digest for other in held):
            return receipts.HELD
        stored_bytes = self.stored_bytes
        admission.check_storage(self.challenge, stored_bytes)
        if len(held) >= MAX_HELD:
            # Only the sender's own last file gives way, and no on-time one to a late one.
            own = [other for other in held if other.address == new.address]
            if new.status is Status.LATE:
                terms = terms_of(self.challenge, group)
                own = [other for other in own if terms.is_late(other.at, other.timing)]
            if not own:
                return receipts.NOT_HELD
            records.remove(connection, own[-1])
            stored_bytes -= own[-1].size
        upload = new._replace(status=Status.HELD)
        records.add(connection, self.challenge, upload, self.incoming.data, self.scored)
        set_stored_bytes(connection, self.challenge, stored_bytes)
        return receipts.HELD

    def update(self, group: Group, changes: dict[str, Any]) -> Group:
        """Store a group's changes, with what this upload says of its members."""
        connection = self.connection
        if imported := self.incoming.imported:
            memberships.add(connection, self.challenge, group, imported.members, imported.id_kind)
            seen = {"challenge_id": self.challenge.id, "fingerprint": imported.fingerprint}
            connection.execute(delete(tables.imported).filter_by(**seen))
            connection.execute(insert(tables.imported), seen | {"group_id": group.id})
        elif self.said.members:
            changes = changes | {"typed_members": self.said.members}
        if changes:
            groups.store(connection, group, **changes)
        return group._replace(**changes)

    def receipt(self, group: Group, upload: Upload, key: str | None, *, is_new: bool) -> Receipt:
        return receipts.receipt(
            self.connection,
            self.challenge,
            self.sender,
            group,
            upload,
            key=key,
            is_new=is_new,
            notes=self.scored.notes,
            now=self.now,
        )

    def as_upload(self, group: Group) -> Upload:
        incoming = self.incoming
        timing = _timing(self.challenge, incoming)
        return Upload(
            id=new_id(),
            group_id=group.id,
            at=incoming.at,
            timing=timing,
            status=terms_of(self.challenge, group).status(incoming.at, timing),
            digest=self.scored.digest,
            filename=stored_name(incoming.filename),
            size=len(incoming.data),
            address=self.address,
            values_digest=self.scored.values_digest,
            read_for=self.challenge.task_digest,
            estimate=self.said.estimate,
            note=self.said.note or "",
        )

    @property
    def address(self) -> str | None:
        # An import comes from the instructor's address, which says nothing of the group.
        return None if self.incoming.imported else self.actor.address

    @property
    def stored_bytes(self) -> int:
        """What the challenge's uploads take with this one among them."""
        return self.sender.stored_bytes + len(self.incoming.data)
