"""The keys of challenge.toml as the fields of the console's form."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from zoneinfo import available_timezones

from scoring.metrics import METRICS
from server.challenges.rules import Rules, new_join_code
from server.display.words import sentence

# A key that is not named here goes into the last section, under its own name.
SECTIONS = {
    "The challenge": ("title", "slug", "metric", "feedback"),
    "Time": ("timezone", "opens", "rounds", "deadline", "publish_at_deadline"),
    "Who takes part": ("enrolment", "join_code", "uploads_per_day"),
}
REST = "Details"
LABELS = {"storage_gb": "Storage in GB", "timezone": "Time zone", "train_rows": "Training rows"}
HINTS = {
    "metric": "What uploads are scored and ranked by.",  # The menu already lists the names.
    "rounds": "Earlier deadlines, as 2027-02-02 21:00, with commas between. Each has a board of"
    " its own, on the public rows.",
}
CHOICES = {
    "metric": {name: sentence(metric.title) for name, metric in METRICS.items()},
    "feedback": {name: name for name in ("sealed", "live", "ladder")},
    "enrolment": {"": "the default", "open": "open", "invite": "invite"},
}


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    hint: str
    kind: str  # an input's type, or "select"
    value: str
    default: str
    required: bool
    choices: dict[str, str]
    offer: str | None  # A button fills this value in.


def sections(rules: Rules | None) -> dict[str, list[Field]]:
    """Filled in from `rules`, or blank for a new challenge."""
    placed = {name for names in SECTIONS.values() for name in names}
    layout = {**SECTIONS, REST: tuple(name for name in Rules.model_fields if name not in placed)}
    return {
        title: [_field(name, rules) for name in names if not (rules and name == "slug")]
        for title, names in layout.items()
    }


@cache
def zones() -> list[str]:
    return sorted(available_timezones())


def _field(name: str, rules: Rules | None) -> Field:
    declared = Rules.model_fields[name]
    default = None if declared.is_required() else declared.default
    value = getattr(rules, name) if rules else None
    if rules and isinstance(value, datetime):
        text = rules.typed(value)
    elif rules and name == "rounds":
        text = ", ".join(map(rules.typed, value or ()))
    elif isinstance(value, tuple):
        text = ", ".join(_quoted(v) if "," in v else v for v in value)
    else:
        text = "" if value in (None, default) else str(value)
    if name in CHOICES:
        kind = "select"
    elif declared.annotation is bool:
        kind = "checkbox"
    elif name in ("opens", "deadline") and text[16:] in ("", ":00"):
        # A browser's date picker cannot hold an offset or seconds, so such a time stays text.
        kind = "datetime-local"
        text = text[:16]
    else:
        kind = "text"
    return Field(
        name=name,
        label=LABELS.get(name) or sentence(name.replace("_", " ")),
        hint=HINTS.get(name) or declared.description or "",
        kind=kind,
        value=text,
        default="" if default is None else str(default),
        required=declared.is_required(),
        choices=CHOICES.get(name, {}),
        offer=new_join_code() if name == "join_code" else None,
    )


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
