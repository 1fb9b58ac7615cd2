"""The keys of challenge.toml as the fields of the console's form."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from zoneinfo import available_timezones

from scoring.custom.functions import SCRIPT, SKLEARN
from scoring.metrics import METRICS
from server.challenges.rules import Rules, new_join_code
from server.display.words import sentence
from server.web.admin import typed_values

FUNCTION = "sklearn_function"  # This is no key. It completes the menu's choice of `sklearn:`.
SECTIONS = {
    "The challenge": ("title", "slug", "metric", "feedback"),
    "Time": ("timezone", "opens", "rounds", "deadline", "publish_at_deadline"),
    "Who takes part": ("enrolment", "join_code", "team_size", "downloads", "uploads_per_day"),
    "Scores": ("public_fraction", "choices", "intervals"),
}
# Few challenges need these, so each section is folded away until one of its keys is set.
FOLDED = {
    "More on the metric": ("metric_args", "metric_title", "also", "takes", "higher_is_better"),
    "Columns, classes, and labels that come later": (
        "id",
        "target",
        "classes",
        "rows",
        "train_rows",
    ),
}
REST = "Limits and the receipt"  # A key that is not named above goes here, under its own name.
LABELS = {
    "storage_gb": "Storage in GB",
    "timezone": "Time zone",
    "train_rows": "Training rows",
    "metric_args": "Arguments",
    "metric_title": "Name on pages",
    "also": "Further metrics",
    "id": "Id columns",
    "target": "Target columns",
    "rows": "Test rows",
    "score_seconds": "Seconds for a score",
    "score_memory_gb": "Memory for a score, in GB",
}
HINTS = {
    "metric": "What uploads are scored and ranked by.",  # The menu already lists the names.
    "metric_args": f"For a function of scikit-learn or of {SCRIPT}, as alpha = 0.2,"
    ' average = "macro".',
    "also": f"Columns of the board that rank nothing, as accuracy, {SKLEARN}recall_score.",
    "takes": f"What groups hand in, for {SCRIPT} or a function that does not say.",
    "higher_is_better": f"For {SCRIPT}, or a function that does not say.",
    "id": "The labels' id column, where that is not plain. Put commas between several.",
    "target": "The labels' column to predict. Put commas between several, whose scores are"
    " averaged.",
    "rounds": "Earlier deadlines, as 2027-02-02 21:00, with commas between. Each has a board of"
    " its own, on the public rows.",
}
SCRIPT_HINT = f"{SCRIPT} is code, so it comes only from `labboard add` and cannot be changed here."
CHOICES = {
    "metric": {name: sentence(metric.title) for name, metric in METRICS.items()}
    | {SKLEARN: "Another, from scikit-learn…"},
    "feedback": {name: name for name in ("sealed", "live", "ladder")},
    "enrolment": {"": "the default", "open": "open", "invite": "invite", "roster": "roster"},
    "downloads": {"": "public", "enrolled": "enrolled"},
    "takes": {"": "as the metric says"}
    | {name: name for name in ("probabilities", "classes", "values", "text")},
    "higher_is_better": {"": "as the metric says", "true": "yes", "false": "no"},
}


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    hint: str
    kind: str  # an input's type, "select" or "textarea"
    value: str
    default: str = ""
    required: bool = False
    choices: dict[str, str] = field(default_factory=dict)
    offer: str | None = None  # A button fills this value in.


@dataclass(frozen=True)
class Section:
    title: str
    fields: list[Field]
    folds: bool

    @property
    def is_used(self) -> bool:
        return any(one.value for one in self.fields)


def sections(rules: Rules | None) -> list[Section]:
    """Filled in from `rules`, or blank for a new challenge."""
    layout = SECTIONS | FOLDED
    placed = {name for names in layout.values() for name in names}
    layout[REST] = tuple(name for name in Rules.model_fields if name not in placed)
    return [
        Section(title, _fields(names, rules), folds=title not in SECTIONS)
        for title, names in layout.items()
    ]


@cache
def zones() -> list[str]:
    return sorted(available_timezones())


def _fields(names: tuple[str, ...], rules: Rules | None) -> list[Field]:
    fields = []
    for name in names:
        if name == "metric":
            fields += _metric_fields(rules)
        elif not (rules and name == "slug"):
            fields.append(_field(name, rules))
    return fields


def _metric_fields(rules: Rules | None) -> list[Field]:
    """The menu, and the name of a function for when scikit-learn is chosen in it."""
    chosen = rules.metric if rules else ""
    function = ""
    choices = CHOICES["metric"]
    hint = HINTS["metric"]
    if chosen.startswith(SKLEARN):
        function = chosen.removeprefix(SKLEARN)
        chosen = SKLEARN
    if chosen.startswith(SCRIPT):
        choices = choices | {chosen: f"Your own, {chosen}"}
    if rules and any(name.startswith(SCRIPT) for name in (chosen, *(rules.also or ()))):
        hint += f" {SCRIPT_HINT}"
    example = "A function of sklearn.metrics, such as mean_pinball_loss."
    return [
        Field("metric", "Metric", hint, "select", chosen, choices=choices),
        Field(FUNCTION, "Function", example, "text", function),
    ]


def _field(name: str, rules: Rules | None) -> Field:
    declared = Rules.model_fields[name]
    default = None if declared.is_required() else declared.default
    text = _typed(name, rules, default)
    if name in CHOICES:
        kind = "select"
    elif declared.annotation is bool:
        kind = "checkbox"
    elif name in ("opens", "deadline") and text[16:] in ("", ":00"):
        # A browser's date picker cannot hold an offset or seconds, so such a time stays text.
        kind = "datetime-local"
        text = text[:16]
    elif "\n" in text:
        kind = "textarea"  # A browser drops the line breaks from an input's value.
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


def _typed(name: str, rules: Rules | None, default: object) -> str:
    """A key's value as the form holds it. A field at its default is empty, unless it is a box."""
    value = getattr(rules, name) if rules else default
    if isinstance(value, bool):
        return "true" if value else "false"
    if rules is None or value in (None, default):
        return ""
    if isinstance(value, datetime):
        return rules.typed(value)
    if name == "rounds":
        return ", ".join(map(rules.typed, rules.rounds or ()))
    if isinstance(value, tuple):
        return typed_values.write_names(value)
    if isinstance(value, dict):
        return typed_values.write_arguments(value)
    return str(value)
