"""How pages and exports write scores, counts, sizes, times and messages."""

import base64
import json
import re
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Any

from markupsafe import Markup, escape

from scoring.board import DIGITS
from scoring.wording import counted


def number(value: float | None) -> str:
    """A score with its trailing zeros, so that a column lines up."""
    return "" if value is None else f"{value:#.{DIGITS}g}".removesuffix(".")


def size(amount: float) -> str:
    for unit in ("B", "kB", "MB"):
        if amount < 999.5:
            return f"{amount:.3g} {unit}"
        amount /= 1000
    return f"{amount:.3g} GB"


def roughly(value: float) -> str:
    """Two digits of its size, as 1200 and not 1.2e+03."""
    return f"{float(f'{abs(value):.2g}'):g}"


def signed(value: float, *alike: float) -> str:
    """With its sign, and as many decimals as the finest of it and those `alike`."""
    decimals = max(-int(Decimal(f"{one:g}").as_tuple().exponent) for one in (value, *alike))
    form = f"+.{decimals}f" if 0 <= decimals <= 8 else "+g"
    return format(value, form).replace("-", "\N{MINUS SIGN}")


def moment(when: datetime | str, *, seconds: bool = False, local: bool = True) -> Markup:
    """In its own zone. A script rewrites a `local` one in the reader's."""
    when = datetime.fromisoformat(when) if isinstance(when, str) else when
    clock = f"{when:%H:%M:%S}" if seconds else f"{when:%H:%M}"
    precision = "seconds" if seconds else "minutes"
    mark = f' data-local="{precision}"' if local else ""
    text = escape(f"{when.day} {when:%b %Y}, {clock} {when:%Z}")
    return Markup(f'<time datetime="{when.isoformat()}"{mark}>{text}</time>')


def sentence(text: str) -> str:
    """Unlike `capitalize`, this leaves "macro F1" its F."""
    return text[:1].upper() + text[1:]


def argument(value: object) -> str:
    """A value of `metric_args`, as Python would be given it."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def message(text: str) -> Markup:
    """Messages are also written for terminals, with `backticks` around what is typed."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


def as_file(content: str | bytes, media_type: str = "text/plain") -> str:
    """A link's address that holds the file itself, for secrets that the server does not keep."""
    data = content.encode() if isinstance(content, str) else content
    return f"data:{media_type};charset=utf-8;base64,{base64.b64encode(data).decode()}"


FILTERS: dict[str, Callable[..., Any]] = {
    "number": number,
    "counted": counted,
    "thousands": "{:,}".format,
    "size": size,
    "roughly": roughly,
    "signed": signed,
    "moment": moment,
    "sentence": sentence,
    "argument": argument,
    "message": message,
    "as_file": as_file,
}
