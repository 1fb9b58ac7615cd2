"""An upload as a door hands it over, and the stages that need no database."""

import hashlib
import math
import re
from dataclasses import dataclass

import numpy as np

from scoring.metrics import Floats, Metric
from scoring.read.paths import base_name
from scoring.read.predictions import read_prediction
from scoring.refusal import Refusal
from scoring.wording import printable
from server.challenges.challenge import Challenge
from server.people.members import Member

MAX_TEXT = 1000  # of `members` and of `note`


@dataclass(frozen=True)
class Vouched:
    """What a course platform says of a hand-in. The instructor imports it, so it needs no key."""

    members: tuple[Member, ...]
    timed: bool
    late: bool
    fingerprint: str
    group_id: str | None  # a group with no codename yet that has one of these members


@dataclass(frozen=True)
class Upload:
    data: bytes
    filename: str
    at: float  # when its last byte arrived
    address: str | None = None
    key: str | None = None
    codename: str | None = None
    estimate: str | None = None
    members: str | None = None
    note: str | None = None
    join_code: str | None = None
    vouched: Vouched | None = None


@dataclass(frozen=True)
class Scored:
    values: Floats
    notes: tuple[str, ...]
    digest: str
    likeness: str
    score: float
    public_score: float | None


@dataclass(frozen=True)
class Remarks:
    """What the group says beside the file; None where it says nothing."""

    estimate: float | None
    members: str | None
    note: str | None


def score(challenge: Challenge, data: bytes, filename: str) -> Scored:
    prediction = read_prediction(data, filename, challenge.task)
    values = prediction.values
    # In single precision, so that a copy saved in another format still looks the same.
    with np.errstate(over="ignore"):
        coarse = values.astype(np.float32, order="C")
    return Scored(
        values=values,
        notes=prediction.notes,
        digest=hashlib.sha256(data).hexdigest(),
        likeness=hashlib.sha256(coarse.data).hexdigest(),
        score=challenge.ranked.score(values),
        public_score=challenge.public.score(values) if challenge.public else None,
    )


def remarks(upload: Upload, metric: Metric) -> Remarks:
    return Remarks(
        _estimate(upload.estimate, metric) if upload.estimate else None,
        _text("members", upload.members),
        _text("note", upload.note),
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
        mend = "Write it as a plain number, such as 0.59."
    elif value < 0 and not metric.higher_is_better:
        mend = "It cannot be negative: scikit-learn's neg_* scores need their sign turned."
    elif value > 1 and metric.higher_is_better and metric.takes != "values":
        mend = "It lies between 0 and 1: write 85% as 0.85."
    else:
        return value
    raise Refusal(
        "bad_request",
        f"`estimate` is your guess of your test {metric.title}, but {text[:40]!r} came. {mend}",
    )
