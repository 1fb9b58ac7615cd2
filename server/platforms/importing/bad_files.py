"""An import's refused files stay listed for staff, until a later good file of theirs comes."""

from sqlalchemy import Connection, select

from scoring.wording import fold
from server.challenges.challenge import Challenge
from server.course.course import Course
from server.people.members import whose
from server.platforms.grouping import wanted_codenames
from server.platforms.handins import HandIn
from server.platforms.importing.history import digest_of
from server.platforms.intake import Bad
from server.store import tables
from server.uploads import fingerprints, waiting
from server.uploads.incoming import stored_name
from server.uploads.upload import Timing
from server.uploads.waiting import Waiting

# A bad file's fingerprint is this, a digest of each sender, and a digest of the file.
_MARK = "bad"


class BadFiles:
    def __init__(self, course: Course, connection: Connection, challenge: Challenge) -> None:
        self.course = course
        self.challenge = challenge
        self.listed = {
            file.fingerprint: file
            for file in waiting.of_challenge(connection, challenge)
            if file.fingerprint.startswith(f"{_MARK}-")
        }
        # These outlast the list, so that a file that has left it does not come back.
        earlier = select(tables.imported.c.fingerprint).filter_by(challenge_id=challenge.id)
        self.seen = set(connection.scalars(earlier))

    def add(self, bad: Bad) -> None:
        handin = bad.handin
        content = digest_of(handin.filename, bad.digest, handin.at, handin.serial)
        fingerprint = f"{'-'.join([_MARK, *sorted(_senders(handin))])}:{content}"
        if fingerprint in self.seen and fingerprint not in self.listed:
            return
        file = Waiting(
            fingerprint=fingerprint,
            at=self.course.now() if handin.at is None else handin.at,
            timing=Timing.UNTIMED if handin.at is None else Timing.TIMED,
            filename=stored_name(handin.filename),
            whose=whose(handin.members),
            reason=bad.reason,
        )
        with self.course.write() as connection:
            waiting.keep(connection, self.challenge, file, None)
            fingerprints.remember(connection, self.challenge, fingerprint)
        self.seen.add(fingerprint)
        self.listed[fingerprint] = file

    def clear_for(self, good: HandIn) -> None:
        """Unlist the earlier bad files of those who handed in this one."""
        senders = _senders(good)
        for fingerprint, file in list(self.listed.items()):
            is_theirs = not senders.isdisjoint(fingerprint.partition(":")[0].split("-"))
            is_later = good.at is not None and file.timing.has_time and file.at > good.at
            if is_theirs and not is_later:
                with self.course.write() as connection:
                    waiting.remove(connection, self.challenge, fingerprint)
                del self.listed[fingerprint]


def _senders(handin: HandIn) -> set[str]:
    """Where an export names nobody, a codename stands for its group."""
    names = [member.email or member.sid or member.name for member in handin.members]
    if handin.alias:
        names = [handin.alias]
    names = names or wanted_codenames(handin) or [handin.filename]
    return {digest_of(fold(name))[:12] for name in names}
