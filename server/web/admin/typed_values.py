"""Names and a metric's arguments as one field of a form. What is written is read back the same."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

from scoring.refusal import Refusal
from scoring.wording import quoted
from server.challenges.rules import MAX_BYTES, as_toml

# This is one cell of a line of CSV: in quotes, or up to the next comma.
_CELL = re.compile(r'\s*+(?:"((?:[^"]|"")*+)"\s*+|([^,]*+))(?:,|\Z)')


def write_names(names: Sequence[str]) -> str:
    """With commas between them. A name that would be read otherwise gets quotes."""
    plain = ", ".join(name if read_names(name) == [name] else _quoted(name) for name in names)
    # A browser drops line breaks from a field, and TOML spells them out.
    return plain if read_names(plain) == list(names) and "\n" not in plain else as_toml([*names])


def read_names(text: str) -> list[Any]:
    """Names with commas between them, or a list as challenge.toml has it."""
    text = text[:MAX_BYTES].strip()
    if text.startswith("[") and isinstance(listed := _toml_value(text), list):
        return listed
    cells = (
        in_quotes.replace('""', '"') or " ".join(plain.split())
        for in_quotes, plain in _CELL.findall(text)
    )
    return [cell for cell in cells if cell]


def write_arguments(arguments: Mapping[str, Any]) -> str:
    return as_toml(dict(arguments))[1:-1] or "{}"


def read_arguments(text: str) -> dict[str, Any]:
    """Pairs such as alpha = 0.2, with commas or line breaks between them, in braces or not."""
    pairs = ", ".join(filter(None, (line.strip(" ,\r") for line in text.split("\n"))))
    arguments = _toml_value(text if text.startswith("{") else f"{{{pairs}}}")
    if not isinstance(arguments, dict):
        raise Refusal(
            "bad_request",
            'Settings: metric_args: expected pairs such as alpha = 0.2, average = "macro", with'
            f' text in straight "quotes" and true and false in small letters; got {quoted(text)}.',
        )
    return arguments


def _toml_value(text: str) -> object:
    """None if it is not one value."""
    try:
        document = tomllib.loads(f"value = {text[:MAX_BYTES]}")
    except (ValueError, RecursionError):
        return None
    return document["value"] if len(document) == 1 else None


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
