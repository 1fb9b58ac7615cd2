"""What becomes of a scored upload: it claims a codename, counts, repeats another or is held."""

import hashlib
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from scoring.metrics import Floats
from scoring.refusal import Refusal
from server.challenges.challenge import Challenge, Subset, set_stored_bytes, touch_board
from server.course.actors import Actor
from server.groups import groups, keys, memberships
from server.groups.groups import Group
from server.people.person import Person
from server.store.tables import new_id, uploads
from server.uploads import admission, fingerprints, receipts, records, scores, standing, waiting
from server.uploads.admission import Sender
from server.uploads.incoming import Incoming, Read, Remarks, stored_name
from server.uploads.receipts import Receipt, Taken
from server.uploads.recounting import recount, terms_of
from server.uploads.scores import Scores
from server.uploads.standing import Standing
from server.uploads.upload import Status, Timing, Upload
from server.uploads.waiting import Waiting

MAX_HELD = 5  # This is for each codename.


@dataclass
class Arrival:
    """One upload inside the writer's transaction, which it shares with others.

    A refusal does not undo that transaction, so every check comes before the first write.
    """

    connection: Connection
    actor: Actor
    challenge: Challenge
    incoming: Incoming
    said: Remarks
    read: Read
    scores: Scores
    sender: Sender
    now: float

    def take(self, throttle: int) -> Receipt | Taken:
        group = self.sender.group
        if self.sender.person:
            return self.take_a_first(self.sender.person)
        if group is None and self.sender.fault:
            return Taken("", self.keep_waiting(self.sender.fault), self.sender.fault)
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
        group = groups.create(
            connection,
            self.challenge,
            now=self.now,
            address=self.address,
            claim_digest=admission.claim_digest(self.incoming),
        )
        key = None if self.incoming.imported else keys.issue(connection, group)
        return self.accept(group, self.as_upload(group), key)

    def take_a_first(self, who: Person) -> Receipt:
        """A student's first upload puts them in their group."""
        team = self.sender.group
        admission.check_storage(self.challenge, self.stored_bytes)
        if team:
            at = self.incoming.at
            admission.check_quota(self.challenge, admission.quota(self.challenge, team, at), at)
        group = memberships.group_for(self.connection, self.challenge, who, self.incoming.at)
        return self.accept(group, self.as_upload(group), key=None)

    def keep_waiting(self, fault: Refusal) -> str:
        """Returns what became of a file that names no group. In open play it needs no key."""
        challenge = self.challenge
        if not challenge.rules.invite_only:
            return ""
        incoming = self.incoming
        address = self.address or "unknown"
        if not waiting.has_room(self.connection, challenge, address, len(incoming.data)):
            return receipts.NO_ROOM_TO_WAIT
        sender = hashlib.sha256(ascii((address, incoming.filename, self.said.members)).encode())
        file = Waiting(
            fingerprint=f"{sender.hexdigest()[:32]}:{self.read.digest[:32]}",
            at=incoming.at,
            timing=Timing.TIMED,
            filename=stored_name(incoming.filename),
            whose=self.said.members or self.said.note or "",
            reason="It came with no key." if fault.code == "key_required" else "Its key was wrong.",
            address=address,
            estimate=self.said.estimate,
        )
        waiting.keep(self.connection, challenge, file, incoming.data)
        is_late = terms_of(challenge).is_late(incoming.at, _timing(challenge, incoming))
        return receipts.WAITS + (receipts.BUT_LATE if is_late else "")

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

        new = self.with_fair_guess(group, new)

        latest = self.sender.latest
        in_turn = latest is None or latest.order < new.order
        if in_turn:
            result, new = self.decide(group, new)
            changes |= result._asdict()
        self.store(new)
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

    def store(self, upload: Upload) -> None:
        records.add(self.connection, upload, self.incoming.data, self.read)
        scores.add(self.connection, self.challenge, {upload.id: self.scores})

    def decide(self, group: Group, new: Upload) -> tuple[Standing, Upload]:
        """The standing after a new latest upload, which needs none of the earlier ones."""

        def read(upload_id: str) -> Floats | None:
            if upload_id != new.id:
                return records.read_for_the_ladder(self.connection, self.challenge, upload_id)
            is_custom = self.challenge.task.metric.is_custom
            return self.scores.evidence if is_custom else self.read.values

        public = self.scores.by_subset.get(Subset.PUBLIC)
        public_scores = {} if public is None else {new.id: public}
        before = Standing(group.latest_id, group.leading_id, group.leading_score, group.counted_id)
        terms = terms_of(self.challenge, group)
        result, [decided] = standing.decide([new], terms, public_scores, read, before=before)
        return result, decided

    def with_fair_guess(self, group: Group, new: Upload) -> Upload:
        shown = None if new.estimate is None else self.shown_before(group, new)
        return new._replace(estimate=shown.estimate) if shown else new

    def shown_before(self, group: Group, new: Upload) -> Upload | None:
        """An upload of the same values whose score the group has seen, so that its guess holds."""
        if not (self.challenge.rounds or self.challenge.rules.live):
            return None
        alike = records.with_values(self.connection, group, new.values_digest)
        return next((upload for upload in alike if upload.score_was_shown), None)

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
        # A later guess could have been made with the result in sight.
        guesses = self.said.estimate is not None and new.status is Status.ON_TIME
        if guesses and self.shown_before(group, new) is None:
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
        fault = self.sender.fault
        held = records.where(
            self.connection, self.challenge, records.of_group(group), records.IS_HELD
        )
        # After another file was held, sending the stored one again means going back to it.
        is_newest = latest is not None and not (held and held[-1].order > latest.order)
        if latest is not None and latest.digest == new.digest:
            if not fault and admission.lost_first_reply(
                self.connection, self.challenge, group, self.incoming
            ):
                return self.repeat(group, latest, new, keys.issue(self.connection, group))
            if is_newest:
                return Taken(self.sender.codename, receipts.STORED, fault)
        return Taken(self.sender.codename, self.hold(group, new, held), fault)

    def hold(self, group: Group, new: Upload, held: list[Upload]) -> str:
        """Keep a file with its time, for the instructor to accept. Returns what became of it."""
        connection = self.connection
        if held and held[-1].digest == new.digest:
            return self.held_as(group, held[-1])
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
        upload = self.with_fair_guess(group, new)._replace(status=Status.HELD)
        self.store(upload)
        set_stored_bytes(connection, self.challenge, stored_bytes)
        return self.held_as(group, upload)

    def held_as(self, group: Group, upload: Upload) -> str:
        is_late = terms_of(self.challenge, group).is_late(upload.at, upload.timing)
        return receipts.HELD + (receipts.BUT_LATE if is_late else "")

    def update(self, group: Group, changes: dict[str, Any]) -> Group:
        """Store a group's changes, with what this upload says of its members."""
        connection = self.connection
        if imported := self.incoming.imported:
            memberships.add(connection, self.challenge, group, imported.members, imported.id_kind)
            fingerprints.remember(connection, self.challenge, imported.fingerprint, group.id)
            waiting.remove(connection, self.challenge, imported.fingerprint)
        elif self.said.members and self.takes_typed_members(group):
            changes = changes | {"typed_members": self.said.members}
        if changes:
            groups.store(connection, group, **changes)
        return group._replace(**changes)

    def takes_typed_members(self, group: Group) -> bool:
        """Typing a name must not give a grade for known people's work, or for work that is done."""
        timing = _timing(self.challenge, self.incoming)
        is_late = terms_of(self.challenge, group).is_late(self.incoming.at, timing)
        return not (is_late or memberships.people_in(self.connection, group))

    def receipt(self, group: Group, upload: Upload, key: str | None, *, is_new: bool) -> Receipt:
        notes = self.read.notes
        if self.said.estimate not in (None, upload.estimate):
            notes += (receipts.GUESS_IS_FIXED,)
        if self.said.members not in (None, "", group.typed_members):
            notes += (receipts.MEMBERS_ARE_FIXED,)
        if self.sender.is_named_for_them:
            notes += (receipts.NAMED_FOR_THEM,)
        return receipts.receipt(
            self.connection,
            self.challenge,
            self.sender,
            group,
            upload,
            key=key,
            is_new=is_new,
            notes=notes,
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
            digest=self.read.digest,
            filename=stored_name(incoming.filename),
            size=len(incoming.data),
            address=self.address,
            values_digest=self.read.values_digest,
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


def _timing(challenge: Challenge, incoming: Incoming) -> Timing:
    imported = incoming.imported
    if imported and imported.timing is Timing.UNTIMED and challenge.closed_at is not None:
        return Timing.UNTIMED_AFTER_FINAL  # It may have been handed in with the final in sight.
    if imported and not imported.timing.has_time:
        return imported.timing
    if challenge.closed_at is None or incoming.at <= challenge.closed_at:
        return Timing.TIMED
    # What is past the deadline is left to the deadline, which a reopening may move.
    past_deadline = challenge.deadline is not None and incoming.at > challenge.deadline
    return Timing.TIMED if past_deadline else Timing.AFTER_FINAL
