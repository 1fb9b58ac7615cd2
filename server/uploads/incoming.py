"""An upload as it comes in, and all that is done with it before the database is needed."""

import hashlib
import math
import re
from dataclasses import dataclass

from scoring import packing
from scoring.metrics import Metric, Values
from scoring.read.paths import base_name
from scoring.read.predictions import Prediction, read_prediction
from scoring.refusal import Refusal
from scoring.wording import printable
from server.challenges.challenge import Challenge
from server.groups import codenames
from server.people.members import IdentityKind, Member
from server.uploads.upload import Timing

MAX_TEXT = 1000  # This bounds `members` and `note`.


@dataclass(frozen=True)
class Imported:
    """What a course platform says of a hand-in. An instructor imports it, so it needs no key."""

    members: tuple[Member, ...]
    id_kind: IdentityKind | None
    timing: Timing
    in_order: bool
    fingerprint: str
    group_id: str | None  # This group has one of the members, and no codename yet.
    is_placed: bool = False  # It belongs to that group whatever its name, as with the group's key.


@dataclass(frozen=True)
class Incoming:
    data: bytes
    filename: str
    at: float  # Its last byte arrived then.
    codename: str | None = None
    estimate: str | None = None
    members: str | None = None
    note: str | None = None
    join_code: str | None = None
    secret: str | None = None  # The client made this up, to get its key again if a reply is lost.
    imported: Imported | None = None

    def given_codename(self) -> str:
        if self.codename:
            return codenames.clean(self.codename)
        return codenames.from_filename(self.filename)


@dataclass(frozen=True)
class Remarks:
    """What the group says beside the file. Each is None where it says nothing."""

    estimate: float | None
    members: str | None
    note: str | None


@dataclass(frozen=True)
class Read:
    """A file's values, and what is stored of them."""

    values: Values
    packed: bytes | None  # There is none if the file is just these values already.
    notes: tuple[str, ...]
    digest: str
    values_digest: str


def read_again(challenge: Challenge, data: bytes, filename: str) -> Read:
    """A file that was accepted once. A custom metric's check is not made again."""
    return as_read(challenge, data, read_prediction(data, filename, challenge.task))


def as_read(challenge: Challenge, data: bytes, prediction: Prediction) -> Read:
    values = prediction.values
    return Read(
        values=values,
        packed=None if prediction.verbatim else packing.pack(values, challenge.task),
        notes=prediction.notes,
        digest=hashlib.sha256(data).hexdigest(),
        values_digest=packing.digest(values),
    )


def remarks(incoming: Incoming, metric: Metric) -> Remarks:
    return Remarks(
        estimate=_estimate(incoming.estimate, metric) if incoming.estimate else None,
        members=_text("members", incoming.members),
        note=_text("note", incoming.note),
    )


def stored_name(filename: str) -> str:
    return printable(base_name(filename)[-255:])


def _text(field: str, text: str | None) -> str | None:
    if text and len(text) > MAX_TEXT:
        raise Refusal(
            "bad_request", f"`{field}` may have {MAX_TEXT:,} characters, not {len(text):,}."
        )
    return printable(text, multiline=True).strip() if text else None


def _estimate(text: str, metric: Metric) -> float:
    # A comma is a decimal mark, except where it could group thousands, as in 1,250.
    thousands = re.fullmatch(r"\s*[1-9]\d{0,2},\d{3}\s*", text)
    try:
        value = float(text if thousands else text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not abs(value) <= 1e100:
        advice = "Write it as a plain number, such as 0.59."
    elif metric.is_custom:
        return value  # Nothing is known of its range.
    elif value < 0 and not metric.higher_is_better:
        advice = "It cannot be negative: scikit-learn's neg_* scores need their sign turned."
    elif value > 1 and metric.higher_is_better and metric.takes != "values":
        advice = "It lies between 0 and 1: write 85% as 0.85."
    else:
        return value
    raise Refusal(
        "bad_request",
        f"`estimate` is your guess of your test {metric.title}, but {text[:40]!r} came. {advice}",
    )
