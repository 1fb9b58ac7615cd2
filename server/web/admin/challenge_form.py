"""The form that creates or edits a challenge: the keys of challenge.toml, and its files."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from fastapi import Request

from scoring.custom.functions import SKLEARN
from scoring.read.sources import content_ending
from scoring.refusal import Refusal
from server.authoring.updates import Confirmed
from server.challenges import folders
from server.challenges.rules import Rules
from server.uploads.incoming import stored_name
from server.web.admin import typed_values
from server.web.admin.settings_form import FUNCTION

_LISTS = ("classes", "also", "id", "target")
_FILE = {"type": "string", "format": "binary"}
_FIELDS: dict[str, Any] = {
    **{k: {"type": "string", "description": f.description} for k, f in Rules.model_fields.items()},
    "metric_args": {"type": "string", "description": 'As alpha = 0.2, average = "macro".'},
    "labels": {**_FILE, "description": "The hidden labels. They can come later, if `rows` is set."},
    "readme": {"type": "string", "description": "The challenge's page, in Markdown."},
    **{section: {"type": "array", "items": _FILE} for section in folders.SECTIONS},
    "remove": {"type": "array", "items": {"type": "string"}, "description": "As files/NAME."},
    "rescore": {"type": "string", "description": "true: confirm other labels or another metric."},
    "publish_now": {"type": "string", "description": "true: confirm a deadline that has passed."},
}
_SCHEMA = {"type": "object", "properties": _FIELDS}
SPEC = {"requestBody": {"content": {"multipart/form-data": {"schema": _SCHEMA}}}}


@dataclass
class ChallengeForm:
    rules: dict[str, Any] = field(default_factory=dict)  # None for an empty field
    files: dict[str, bytes | None] = field(default_factory=dict)  # None for one to remove
    confirmed: Confirmed = field(default_factory=Confirmed)


async def read(request: Request) -> ChallengeForm:
    form = ChallengeForm()
    size = 0
    for name, value in (await request.form()).multi_items():
        if isinstance(value, str):
            _take_text(form, name, value)
        elif value.filename or value.size:  # A browser sends an empty part for no choice.
            size += value.size or 0
            folders.check_size(len(form.files), size)
            data = await value.read()
            form.files[_path(name, value.filename or "", data)] = data
    _complete_the_metric(form)
    return form


def _complete_the_metric(form: ChallengeForm) -> None:
    """The console's menu only says `sklearn:`, and another field names the function."""
    function = (form.rules.pop(FUNCTION, None) or "").strip()
    if form.rules.get("metric") != SKLEARN:
        return
    if not function:
        raise Refusal(
            "bad_request",
            "Settings: metric: name the function of sklearn.metrics, such as mean_pinball_loss.",
        )
    form.rules["metric"] = SKLEARN + function.removeprefix(SKLEARN).removeprefix("sklearn.metrics.")


def _take_text(form: ChallengeForm, name: str, value: str) -> None:
    text = value.strip()
    if name == "readme":
        form.files[folders.README] = value.replace("\r\n", "\n").encode() or None
    elif name == "remove":
        form.files.setdefault(value, None)
    elif name in ("rescore", "publish_now"):
        form.confirmed = replace(form.confirmed, **{name: text.lower() in ("true", "on", "1")})
    elif name == "rounds":
        # Times have commas between them, or come as several fields.
        moments = [one.strip().strip("\"'") for one in re.split(r"[,;\n]", text.strip("[]"))]
        form.rules[name] = [*(form.rules.get(name) or ()), *filter(None, moments)] or None
    elif name in _LISTS:
        form.rules[name] = [*(form.rules.get(name) or ()), *typed_values.read_names(text)] or None
    elif name == "metric_args":
        form.rules[name] = typed_values.read_arguments(text) if text else None
    elif name not in ("labels", *folders.SECTIONS):
        form.rules[name] = value.replace("\r\n", "\n") if text else None
    elif text:
        raise Refusal("bad_request", f"`{name}` must be a file. With curl: -F {name}=@FILE")


def _path(name: str, filename: str, data: bytes) -> str:
    if name == "labels":
        return f"y_test{content_ending(data)}"
    if name == "readme":
        return folders.README
    if name not in folders.SECTIONS:
        expected = ", ".join(("labels", "readme", *folders.SECTIONS))
        raise Refusal("bad_request", f"Expected files only as {expected}, not as {name[:40]!r}.")
    return f"{name}/{stored_name(filename)}"
