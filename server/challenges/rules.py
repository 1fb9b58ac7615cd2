"""challenge.toml: reading it, checking it and writing it."""

import difflib
import json
import re
import secrets
import tomllib
from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    StrictStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from scoring.custom.functions import SCRIPT, SKLEARN
from scoring.metrics import METRICS, Takes
from scoring.refusal import Refusal
from server.challenges import times

FILE = "challenge.toml"
MAX_BYTES = 65_536
MAX_ROUNDS = 100
MAX_ALSO = 5  # A board has room for so many more columns.
MAX_CHOICES = 10
MIN_JOIN_CODE = 8  # A shorter one is guessed in seconds.
# These keys say what is predicted and how it is scored.
OF_THE_TASK = (
    *("metric", "metric_args", "takes", "higher_is_better", "metric_title", "also"),
    *("classes", "id", "target", "rows", "train_rows", "score_seconds", "score_memory_gb"),
)
_GIVEN = {"given": True}
Text = Annotated[str, Field(pattern=r"^[^\x00-\x08\x0b-\x1f\x7f]*$")]
Count = Annotated[int, Field(ge=1, le=10_000_000)]
Names = Annotated[tuple[Annotated[Text, Field(min_length=1)], ...], Field(max_length=1000)]
Scalar = (
    StrictBool | StrictInt | Annotated[float, Field(strict=True, allow_inf_nan=False)] | StrictStr
)
_NAME = r"[A-Za-z_]\w{0,63}"
_BARE_KEY = re.compile(_NAME, re.ASCII)
_METRIC = re.compile(rf"{SKLEARN}{_NAME}|{re.escape(SCRIPT)}(?::{_NAME})?", re.ASCII)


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
    metric: str = Field(
        description=f"One of: {', '.join(METRICS)}. Or {SKLEARN}NAME, for a function of"
        f" sklearn.metrics. Or {SCRIPT}, for your own."
    )
    metric_args: dict[str, Scalar | list[Scalar]] | None = Field(
        default=None,
        description=f"Keyword arguments for a {SKLEARN} metric or {SCRIPT}.",
        examples=[{"alpha": 0.2}],
    )
    takes: Takes | None = Field(
        default=None,
        description=f"What {SCRIPT} scores: probabilities, classes, values or text. Also for a"
        f" {SKLEARN} metric that does not say.",
        examples=["values"],
    )
    higher_is_better: bool | None = Field(
        default=None,
        description=f"The direction of {SCRIPT}, or of a {SKLEARN} metric that does not say.",
        examples=[False],
    )
    metric_title: Text | None = Field(
        default=None,
        min_length=1,
        max_length=60,
        description="What pages call the metric.",
        examples=["MAP@5"],
    )
    also: tuple[str, ...] | None = Field(
        default=None,
        max_length=MAX_ALSO,
        description="More metrics, as columns of the board. They rank nothing.",
        examples=[("accuracy",)],
    )
    feedback: Literal["sealed", "live", "ladder"] = Field(
        default="sealed",
        description="sealed: no scores until you publish. live: a public score for each upload."
        " ladder: only for a clear gain.",
    )
    enrolment: Literal["open", "invite", "roster"] | None = Field(
        default=None,
        description="open: anyone may claim a codename. invite: only with a key from you,"
        " the default for live and ladder. roster: only the course's students, each by their"
        " own key or sign-in.",
        examples=["open"],
    )
    team_size: int | None = Field(
        default=None,
        ge=1,
        le=100,
        description="Students may form teams of up to so many. Without it, the roster's hold.",
        examples=[3],
    )
    downloads: Literal["public", "enrolled"] = Field(
        default="public",
        description="enrolled: the downloads and the handout need a key or a sign-in.",
    )
    join_code: Text | None = Field(
        default=None,
        min_length=1,
        max_length=200,
        description=f"Asked once, when a codename is claimed. {MIN_JOIN_CODE} characters or more,"
        " and hard to guess.",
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
    rounds: tuple[datetime, ...] | None = Field(
        default=None,
        description="Earlier deadlines. Each has a board of its own, on the public rows.",
        examples=[(datetime.fromisoformat("2027-02-02T21:00:00"),)],
    )
    publish_at_deadline: bool = Field(
        default=False, description="Publish a minute after each round and the deadline."
    )
    public_fraction: float = Field(
        default=0.3,
        gt=0,
        le=1,
        description="The share of rows for rounds and live scores. The final then uses the others."
        " With 1, sealed rounds and the final all use every row.",
    )
    choices: int = Field(
        default=1,
        ge=1,
        le=MAX_CHOICES,
        description="In live play a group picks up to so many uploads, and the best of them on"
        " the private rows counts.",
    )
    intervals: bool = Field(
        default=True, description="Show intervals, rank ranges and stars on published boards."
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
    id: Names | None = Field(
        default=None,
        description="The labels' id column, or several, where that is not plain.",
        examples=[("country", "year")],
    )
    target: Names | None = Field(
        default=None,
        description="The labels' column to predict, or several, whose scores are averaged.",
        examples=[("warmth", "damp")],
    )
    rows: Count | None = Field(
        default=None,
        description="The number of test rows, if the labels come later. Uploads are checked and"
        " kept until then.",
        examples=[5000],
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
    score_seconds: float = Field(
        default=10,
        ge=0.1,
        le=600,
        description=f"The time that one call of {SCRIPT} or a {SKLEARN} metric may take.",
    )
    score_memory_gb: float = Field(
        default=2, ge=0.5, le=1000, description="The memory that such a call may take."
    )

    @field_validator("metric")
    @classmethod
    def _is_a_metric(cls, name: str) -> str:
        if name not in METRICS and not _METRIC.fullmatch(name):
            raise ValueError(
                f"expected one of {', '.join(METRICS)}, {SKLEARN}NAME or {SCRIPT}, got {name!r}"
            )
        return name

    @field_validator("also")
    @classmethod
    def _are_metrics(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return names and tuple(map(cls._is_a_metric, names))

    @field_validator("also", "id", "target", mode="before")
    @classmethod
    def _may_be_one_name(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names or None

    @field_validator("also", "id", "target")
    @classmethod
    def _name_each_once(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if names and len(set(names)) < len(names):
            raise ValueError("has a name twice")
        return names

    @field_validator("classes", mode="before")
    @classmethod
    def _may_be_truth_values(cls, classes: object) -> object:
        if not isinstance(classes, list):
            return classes
        return [str(name) if isinstance(name, bool) else name for name in classes]

    @field_validator("public_fraction", mode="before")
    @classmethod
    def _is_no_truth_value(cls, value: object) -> object:
        if isinstance(value, bool):  # It would be read as 1, which keeps no rows back.
            raise ValueError("expected a share such as 0.3, not true or false")
        return value

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str | None, info: ValidationInfo) -> str | None:
        if name:
            times.zone_named(name)
        if name and info.context is _GIVEN:
            times.check_is_a_place(name)
        return name

    @field_validator("opens", "deadline", mode="before")
    @classmethod
    def _is_a_moment(cls, value: object, info: ValidationInfo) -> datetime | None:
        return None if value is None else _moment(value, info)

    @field_validator("rounds", mode="before")
    @classmethod
    def _are_moments(cls, values: object, info: ValidationInfo) -> list[datetime] | None:
        if values is None:
            return None
        if not isinstance(values, list | tuple) or len(values) > MAX_ROUNDS:
            raise ValueError(f"expected a list of up to {MAX_ROUNDS} times, as [{times.EXAMPLE}]")
        moments = sorted((_moment(value, info) for value in values), key=datetime.timestamp)
        for earlier, later in pairwise(moments):
            if earlier.timestamp() == later.timestamp():
                raise ValueError(f"{later.isoformat()} is there twice")
        return moments or None

    @model_validator(mode="after")
    def _times_agree(self) -> Self:
        if self.opens and self.deadline and self.opens >= self.deadline:
            raise ValueError("opens: must come before the deadline")
        if self.rounds and self.opens and self.rounds[0] <= self.opens:
            raise ValueError("rounds: must come after `opens`")
        if self.rounds and self.deadline and self.rounds[-1] >= self.deadline:
            raise ValueError("rounds: must come before the deadline, which is the final's")
        if self.publish_at_deadline and not (self.deadline or self.rounds):
            raise ValueError("publish_at_deadline: needs a deadline")
        return self

    @model_validator(mode="after")
    def _live_play_keeps_rows_back(self) -> Self:
        if self.live and self.shows_all_rows:
            raise ValueError("public_fraction: must be less than 1 for live and ladder")
        return self

    @model_validator(mode="after")
    def _choices_are_for_live_play(self) -> Self:
        if self.choices > 1 and not self.live:
            raise ValueError(
                "choices: needs live or ladder. While sealed, the latest upload counts"
            )
        return self

    @property
    def shows_all_rows(self) -> bool:
        """The instructor accepts that a shown score can help in the final ranking."""
        return self.public_fraction == 1

    @property
    def live(self) -> bool:
        return self.feedback != "sealed"

    @property
    def invite_only(self) -> bool:
        """Whether nobody takes part just by claiming a codename."""
        return self.enrolment != "open" if self.enrolment else self.live

    @property
    def roster_only(self) -> bool:
        return self.enrolment == "roster"

    @property
    def daily_limit(self) -> int:
        return self.uploads_per_day or (5 if self.live else 100)

    @property
    def zone(self) -> tzinfo:
        if self.timezone:
            return times.zone_named(self.timezone)
        moment = self.deadline or self.opens or (self.rounds[-1] if self.rounds else None)
        return (moment and moment.tzinfo) or UTC

    def typed(self, moment: datetime) -> str:
        """A moment as an instructor would type it: with an offset only where it needs one."""
        wall = moment.astimezone(self.zone).replace(tzinfo=None)
        try:
            times.parse(wall, self.zone if self.timezone else None)
        except ValueError:
            return moment.astimezone(self.zone).isoformat()
        return wall.isoformat()


def check(values: Mapping[str, Any], source: str = FILE) -> Rules:
    """Rules as an instructor gives them. Stored ones are not held to all of this."""
    try:
        return Rules.model_validate(values, context=_GIVEN)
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
            f" and times with seconds, as {times.EXAMPLE}.",
        ) from None


def new_join_code() -> str:
    """Easy to read off a slide: it has no two characters that look alike."""
    return "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(10))


def write(rules: Rules) -> str:
    """Every key with its comment; those left at their default are commented out."""
    blocks = []
    for key, field in Rules.model_fields.items():
        value = getattr(rules, key)
        off = "# " if value == field.default else ""
        if isinstance(value, datetime):
            text = rules.typed(value)
        elif key == "join_code" and not value:
            text = as_toml(new_join_code())  # An example that everyone shared would be no secret.
        elif key == "rounds" and value:
            text = f"[{', '.join(map(rules.typed, value))}]"
        else:
            text = as_toml(field.examples[0] if value is None and field.examples else value)
        blocks.append(f"# {field.description}\n{off}{key} = {text}\n")
    return "\n".join(blocks)


def _moment(value: object, info: ValidationInfo) -> datetime:
    zone = info.data.get("timezone", "UTC")  # A wrong zone has its own message.
    return times.parse(value, times.zone_named(zone) if zone else None)


def as_toml(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, tuple):
        return f"[{', '.join(map(as_toml, value))}]"
    if isinstance(value, dict):
        pairs = (
            f"{key if _BARE_KEY.fullmatch(key) else as_toml(key)} = {as_toml(item)}"
            for key, item in value.items()
        )
        return f"{{{', '.join(pairs)}}}"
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
