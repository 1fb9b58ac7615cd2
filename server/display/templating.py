"""The Jinja environment, and the static files that pages link to."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import templates
from scoring.metrics import METRICS
from server.display import exports, words

if TYPE_CHECKING:
    from jinja2 import Environment

FOLDER = Path(templates.__file__).parent


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def static_files() -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in (FOLDER / "static").iterdir()}


@cache
def version(name: str) -> str:
    """Part of a static file's link, so that browsers may keep the file for good."""
    return hashlib.sha256(static_files()[name]).hexdigest()[:10]


@cache
def _environment() -> "Environment":
    import jinja2  # not before the first page: the server starts sooner

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        METRICS=METRICS, static=lambda name: f"/static/{name}?v={version(name)}"
    )
    environment.filters.update(words.FILTERS, number=exports.number)
    return environment
