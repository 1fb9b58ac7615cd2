"""The Jinja environment, and the links to static files."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import templates
from server.display import words

if TYPE_CHECKING:
    from jinja2 import Environment

FOLDER = Path(templates.__file__).resolve().parent
STATIC = FOLDER / "static"


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def version(file: Path) -> str:
    """Part of a static file's link, so that browsers may keep the file for good."""
    return hashlib.sha256(file.read_bytes()).hexdigest()[:10]


@cache
def _static_link(name: str) -> str:
    return f"/static/{name}?v={version(STATIC / name)}"


@cache
def _environment() -> "Environment":
    # Jinja is slow to import. The server's start, and a command that writes no HTML, go without.
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(static=_static_link)
    environment.filters.update(words.FILTERS)
    return environment
