"""An upload that was taken in. Offline scoring uses this too, so it knows no database."""

from datetime import datetime, tzinfo
from enum import StrEnum
from typing import NamedTuple

from server.challenges import times


class Status(StrEnum):
    ON_TIME = "on_time"
    LATE = "late"
    EXCLUDED = "excluded"  # Staff decided that it does not count.
    HELD = "held"  # It came without its group's key, and waits for staff to accept it.
    REJECTED = "rejected"  # It was held, and staff excluded it.


class Timing(StrEnum):
    """What an upload's lateness is judged by."""

    TIMED = "timed"
    AFTER_FINAL = "after_final"  # It came when the final was out, so no deadline makes it on time.
    UNTIMED = "untimed"  # It was imported with no hand-in time.
    UNTIMED_LATE = "untimed_late"  # The same, and its platform marked it late.
    UNTIMED_AFTER_FINAL = "untimed_after_final"  # The same, and it was imported after the final.

    @property
    def has_time(self) -> bool:
        return self in (Timing.TIMED, Timing.AFTER_FINAL)


UNCLAIMED = (Status.HELD, Status.REJECTED)  # Nobody has shown that these are the group's own.


class Upload(NamedTuple):
    id: str
    group_id: str
    at: float  # Its last byte arrived then. An untimed one has the time of its import.
    timing: Timing
    status: Status
    digest: str
    filename: str = ""
    size: int = 0
    address: str | None = None
    values_digest: str = ""  # It is the same for the same values in another format.
    read_for: str | None = None  # This is the digest of the task that its kept values fit.
    estimate: float | None = None
    note: str = ""
    told: float | None = None  # The group was given this score for it.
    improved: bool = False  # It moved its group on the live board.
    published: bool = False  # Its score was in a publication, which may have been withdrawn.

    @property
    def order(self) -> tuple[float, str]:
        return self.at, self.id

    def received_at(self, zone: tzinfo) -> datetime | None:
        return times.local(self.at, zone) if self.timing.has_time else None

    @property
    def held(self) -> bool:
        return self.status in UNCLAIMED

    @property
    def excluded(self) -> bool:
        return self.status in (Status.EXCLUDED, Status.REJECTED)

    @property
    def score_was_shown(self) -> bool:
        """The Ladder's answer that an upload is no clear gain counts as showing it."""
        return self.published or self.told is not None

    @property
    def feedback(self) -> float | None:
        """The only score of it that its group may see before the final."""
        return self.told if self.status is Status.ON_TIME else None
