"""challenge.toml: reading it, checking it and writing it."""

import difflib
import json
import tomllib
from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from scoring.metrics import METRICS
from scoring.refusal import Refusal
from server.challenges import times

FILE = "challenge.toml"
MAX_BYTES = 65_536
Text = Annotated[str, Field(pattern=r"^[^\x00-\x08\x0b-\x1f\x7f]*$")]
Count = Annotated[int, Field(ge=1, le=10_000_000)]


class Rules(BaseModel):
    """Each description is the key's comment in a written file, and its hint in the console."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True
    )

    slug: str = Field(
        pattern=r"^[a-z0-9][a-z0-9_-]{0,63}$",
        description="The name in addresses: small letters, digits and dashes.",
    )
    title: Text = Field(min_length=1, max_length=200, description="The name on pages.")
    metric: str = Field(description=f"One of: {', '.join(METRICS)}.")
    feedback: Literal["sealed", "live", "ladder"] = Field(
        default="sealed",
        description="sealed: no scores until you publish. live: a public score for each upload."
        " ladder: only for a clear gain.",
    )
    enrolment: Literal["open", "invite"] | None = Field(
        default=None,
        description="open: anyone may claim a codename. invite: only with a key from you,"
        " the default for live and ladder.",
        examples=["open"],
    )
    join_code: Text | None = Field(
        default=None,
        min_length=1,
        max_length=200,
        description="Asked once, when a codename is claimed.",
        examples=["told in class"],
    )
    timezone: str | None = Field(
        default=None,
        description="For the times below, and for when the daily limit starts again.",
        examples=["America/Los_Angeles"],
    )
    opens: datetime | None = Field(
        default=None,
        description="Before this, uploads, downloads and the handout are closed.",
        examples=[datetime.fromisoformat("2027-02-01T09:00:00")],
    )
    deadline: datetime | None = Field(
        default=None,
        description="Later uploads are kept, flagged and not ranked.",
        examples=[datetime.fromisoformat(times.EXAMPLE)],
    )
    publish_at_deadline: bool = Field(
        default=False, description="Make the final publication a minute after the deadline."
    )
    public_fraction: float = Field(
        default=0.3,
        gt=0,
        lt=1,
        description="For live and ladder: the share of rows that public scores use.",
    )
    uploads_per_day: Count | None = Field(
        default=None,
        description="For each group: 100 by default, or 5 for live and ladder.",
        examples=[100],
    )
    max_groups: Count = Field(default=2000, description="How many groups may take part.")
    storage_gb: float = Field(
        default=10, gt=0, le=1e6, description="Room for all of this challenge's uploads."
    )
    classes: tuple[Text, ...] | None = Field(
        default=None,
        description="Public, in column order, the last one positive. By default the labels'"
        " values, sorted.",
        examples=[(0, 1)],
    )
    train_rows: Count | None = Field(
        default=None,
        description="Lets a refusal say that a file has the training set's length.",
        examples=[2000],
    )
    receipt: Text | None = Field(
        default=None,
        max_length=1000,
        description="Added to the reply to each upload.",
        examples=["Also hand in your notebook on Gradescope."],
    )

    @field_validator("metric")
    @classmethod
    def _is_a_metric(cls, name: str) -> str:
        if name not in METRICS:
            raise ValueError(f"expected one of {', '.join(METRICS)}, got {name!r}")
        return name

    @field_validator("classes", mode="before")
    @classmethod
    def _may_be_truth_values(cls, classes: object) -> object:
        if not isinstance(classes, list):
            return classes
        return [str(name) if isinstance(name, bool) else name for name in classes]

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            hint = _closest(name or "", available_timezones()) or " Write it as Europe/Berlin."
            raise ValueError(f"{name!r} is not a time zone.{hint}") from None

    @field_validator("opens", "deadline", mode="before")
    @classmethod
    def _is_a_moment(cls, value: object, info: ValidationInfo) -> datetime | None:
        zone = info.data.get("timezone", "UTC")  # A wrong zone has its own message.
        return None if value is None else times.parse(value, ZoneInfo(zone) if zone else None)

    @model_validator(mode="after")
    def _times_agree(self) -> Self:
        if self.opens and self.deadline and self.opens >= self.deadline:
            raise ValueError("opens: must come before the deadline")
        if self.publish_at_deadline and not self.deadline:
            raise ValueError("publish_at_deadline: needs a deadline")
        return self

    @property
    def live(self) -> bool:
        return self.feedback != "sealed"

    @property
    def invite_only(self) -> bool:
        return self.enrolment == "invite" if self.enrolment else self.live

    @property
    def daily_limit(self) -> int:
        return self.uploads_per_day or (5 if self.live else 100)

    @property
    def zone(self) -> tzinfo:
        if self.timezone:
            return ZoneInfo(self.timezone)
        moment = self.deadline or self.opens
        return (moment and moment.tzinfo) or UTC

    def typed(self, moment: datetime) -> str:
        """A moment as an instructor would type it: with an offset only where it needs one."""
        wall = moment.astimezone(self.zone).replace(tzinfo=None)
        try:
            return times.parse(wall, self.zone if self.timezone else None).isoformat()[:19]
        except ValueError:
            return moment.astimezone(self.zone).isoformat()


def check(values: Mapping[str, Any], source: str = FILE) -> Rules:
    try:
        return Rules.model_validate(values)
    except ValidationError as error:
        lines = (f"{source}: {_explain(problem)}" for problem in error.errors())
        raise Refusal("bad_request", "\n".join(lines)) from None


def parse(data: bytes) -> Rules:
    if len(data) > MAX_BYTES:
        raise Refusal("too_large", f"{FILE} may have {MAX_BYTES:,} bytes, not {len(data):,}.")
    try:
        return check(tomllib.loads(data.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise Refusal("bad_request", f"{FILE} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise Refusal(
            "bad_request",
            f'{FILE}: {error}. Each line is key = value, with text in straight "quotes"'
            f" and times as {times.EXAMPLE}.",
        ) from None


def write(rules: Rules) -> str:
    """Every key with its comment; those left at their default are commented out."""
    blocks = []
    for key, field in Rules.model_fields.items():
        value = getattr(rules, key)
        off = "# " if value == field.default else ""
        if isinstance(value, datetime):
            text = rules.typed(value)
        else:
            text = _toml(field.examples[0] if value is None and field.examples else value)
        blocks.append(f"# {field.description}\n{off}{key} = {text}\n")
    return "\n".join(blocks)


def _toml(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    return json.dumps(value, ensure_ascii=False)


def _explain(problem: ErrorDetails) -> str:
    key = str(problem["loc"][0]) if problem["loc"] else ""
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}".removeprefix(": ")
    if problem["type"] == "extra_forbidden":
        hint = _closest(key, Rules.model_fields) or f" The keys: {', '.join(Rules.model_fields)}."
        return f"{key!r} is not a key.{hint}"
    hint = Rules.model_fields[key].description or ""
    if problem["type"] == "missing":
        return f"{key}: is missing. {hint}"
    fault = "Has a character that it may not" if "pattern" in problem["type"] else problem["msg"]
    return f"{key}: {fault}; got {repr(problem['input'])[:80]}. {hint}"


def _closest(word: str, words: Any) -> str:
    close = difflib.get_close_matches(word, list(words), n=1)
    return f" Did you mean {close[0]}?" if close else ""
