"""What becomes of each file of an import: it goes to a group, waits for staff, or is refused."""

from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import Connection

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge
from server.course.actors import Actor
from server.course.course import Course
from server.people.members import joined, whose
from server.platforms import intake
from server.platforms.grouping import Placement
from server.platforms.handins import Export, platform_of
from server.platforms.importing import landing, matching
from server.platforms.importing.bad_files import BadFiles
from server.platforms.importing.history import Fingerprint, History, fingerprint_of
from server.platforms.importing.matching import Matcher, Unmatched
from server.platforms.importing.placeholders import Unnamed
from server.platforms.intake import Bad, Line, Valid
from server.store import tables
from server.uploads import scores, waiting
from server.uploads.incoming import Imported, Incoming, stored_name
from server.uploads.receipts import Receipt
from server.uploads.recounting import terms_of
from server.uploads.submit import submit
from server.uploads.upload import Timing
from server.uploads.waiting import Waiting

AFTER_THE_FINAL = (
    "It has no hand-in time, and is new since the final. An extension or reopening lets it count."
)
WAITS = "It waits in the console. Place it there, or correct the roster and import again."


class Importer:
    """Give it the files in the order of handing in. It may be stopped between any two steps."""

    def __init__(
        self,
        course: Course,
        actor: Actor,
        challenge: Challenge,
        export: Export,
        connection: Connection,
        counted: Mapping[str, str],
    ) -> None:
        """`counted` has the digest of the file that counts so far, by codename."""
        self.course = course
        self.actor = actor
        self.challenge = challenge
        self.history = History(connection, challenge)
        self.unnamed = Unnamed(connection, challenge)
        self.bad_files = BadFiles(course, connection, challenge)
        self.matcher = matching.against_the_roster(connection, challenge, export)
        self.reverts = intake.Reverts(counted, live=challenge.rules.live)

    def take(self, valid: Valid) -> Line:
        handin = valid.handin
        fingerprint = fingerprint_of(valid)
        codename = self.history.imported_into(handin, fingerprint)
        if codename is not None:
            self.history.grouping.recall(handin, codename)
            return intake.line(handin, codename, "unchanged")
        try:
            if self.matcher and handin.members:
                return self._by_the_roster(self.matcher, valid, fingerprint)
            return self._by_its_name(valid, fingerprint)
        except Refusal as refusal:
            return self.refuse(Bad(handin, valid.digest, refusal.message))

    def refuse(self, bad: Bad) -> Line:
        self.bad_files.add(bad)
        return bad.line

    def _by_the_roster(self, matcher: Matcher, valid: Valid, fingerprint: Fingerprint) -> Line:
        match = matcher.match(valid.handin)
        if isinstance(match, Unmatched):
            return self._keep_waiting(valid, fingerprint, match.reason)
        anonymous = self.history.groups_of_nobody.get((fingerprint.content, fingerprint.serial))
        with self.course.change(self.actor, self.challenge.slug) as change:
            landed = landing.land(change, valid, match, anonymous)
        if isinstance(landed, Unmatched):
            return self._keep_waiting(valid, fingerprint, landed.reason)
        self.history.grouping.reserve(landed.placement.codename)
        imported = Imported(
            members=(),
            id_kind=None,
            timing=valid.timing,
            in_order=valid.in_order,
            fingerprint=str(fingerprint),
            group_id=landed.group_id,
            is_placed=True,
        )
        return self._submit(valid, landed.placement, imported)

    def _by_its_name(self, valid: Valid, fingerprint: Fingerprint) -> Line:
        handin = valid.handin
        history = self.history
        # A group with no codename takes one from its first hand-in, and brings its other members.
        group_id = self.unnamed.group_of(handin)
        team = joined(handin.members, self.unnamed.members[group_id] if group_id else ())
        has_a_sender = handin.members or handin.alias
        previous = history.by_sender.get(fingerprint.sender) if has_a_sender else None
        whole_team = replace(handin, members=tuple(team))
        placed = history.grouping.place(whole_team, valid.digest, previous)
        self.unnamed.make_way(self.course, handin, placed.codename, group_id)
        imported = Imported(
            members=handin.members,
            id_kind=platform_of(handin).id_kind,
            timing=valid.timing,
            in_order=valid.in_order,
            fingerprint=str(fingerprint),
            group_id=group_id,
        )
        line = self._submit(valid, placed, imported)
        if group_id:
            self.unnamed.filled.add(group_id)
        return line

    def _submit(self, valid: Valid, placed: Placement, imported: Imported) -> Line:
        handin = valid.handin
        self.bad_files.clear_for(handin)
        backdated = self.history.backdated(handin, placed.codename)
        # A file with no time that has waited is older than what was imported meanwhile.
        first_seen = self.history.waiting_since.get(imported.fingerprint, self.course.now())
        at = backdated or valid.at(first_seen)
        incoming = Incoming(valid.data, handin.filename, at, placed.codename, imported=imported)
        receipt = submit(self.course, self.actor, self._current(), incoming, valid.prediction)
        assert isinstance(receipt, Receipt), "an import needs no key, so it is never held"
        outcome = intake.outcome(is_new=receipt.new, late=receipt.late)
        revert = "" if backdated else self.reverts.remark(valid, placed, outcome)
        why_late = AFTER_THE_FINAL if outcome == "late" and valid.timing is Timing.UNTIMED else ""
        failures = _failures(self.course, self.challenge, receipt)
        details = (placed.remark, revert, why_late, *failures, *receipt.notes)
        return intake.line(handin, receipt.codename, outcome, *details)

    def _current(self) -> Challenge:
        """A merge revises the challenge, and `submit` pauses each time that it gets an old one."""
        current = self.course.current(self.challenge.slug)
        return current if current.task is self.challenge.task else self.challenge

    def _keep_waiting(self, valid: Valid, fingerprint: Fingerprint, reason: str) -> Line:
        handin = valid.handin
        self.bad_files.clear_for(handin)
        file = Waiting(
            fingerprint=str(fingerprint),
            at=valid.at(self.course.now()),
            timing=valid.timing,
            filename=stored_name(handin.filename),
            whose=whose(handin.members),
            reason=reason,
        )
        with self.course.write() as connection:
            waiting.keep(connection, self.challenge, file, valid.data)
        late = "It is late." if terms_of(self.challenge).is_late(file.at, file.timing) else ""
        return intake.line(handin, "", "waiting", reason, late, WAITS)


def _failures(course: Course, challenge: Challenge, receipt: Receipt) -> list[str]:
    """A receipt is for students, so it does not say why a custom metric failed."""
    if not challenge.scores_slowly:
        return []
    with course.read() as connection:
        found = scores.failures_where(connection, challenge, tables.uploads.c.id == receipt.id)
    causes = found.get(receipt.id, {}).items()
    return sorted(
        {intake.failure(cause, of_the_check=step == scores.CHECK) for step, cause in causes}
    )
