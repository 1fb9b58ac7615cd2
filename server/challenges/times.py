"""Times as instructors type them and as everyone reads them."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache

EXAMPLE = "2027-02-09T21:00:00"


def parse(value: object, zone: tzinfo | None) -> datetime:
    """A moment that can mean only one thing. Raises ValueError that says how to write it."""
    if isinstance(value, str):
        value = _from_text(value.strip())
    if isinstance(value, date) and not isinstance(value, datetime):
        raise ValueError(f"{value} has no time of day. Write it as {value}T23:59:00")
    if not isinstance(value, datetime) or not 2000 <= value.year < 3000:
        raise ValueError(f"expected a date and time such as {EXAMPLE}, got {value}")
    if value.tzinfo:
        return value
    if zone is None:
        raise ValueError(
            f'{value} has no zone. Set timezone = "America/Los_Angeles" (or yours),'
            f" or add an offset: {value.isoformat()}-08:00"
        )
    early = value.replace(tzinfo=zone, fold=0)
    late = value.replace(tzinfo=zone, fold=1)
    if early.utcoffset() != late.utcoffset():
        raise ValueError(
            f"the clocks change in {zone}, so {value} comes twice or not at all. Choose another"
            f" time, or give an offset: {early.isoformat()} or {late.isoformat()}"
        )
    return early


def _from_text(text: str) -> date | str:
    try:
        has_time = re.search(r"\d[Tt ]\d", text)
        return datetime.fromisoformat(text) if has_time else date.fromisoformat(text)
    except ValueError:
        return repr(text[:40])


def local(at: float, zone: tzinfo = UTC) -> datetime:
    return datetime.fromtimestamp(int(at), zone)


@lru_cache(maxsize=64)
def end_of_day(day: str, zone: tzinfo) -> datetime:
    return (datetime.fromisoformat(day) + timedelta(days=1)).replace(tzinfo=zone)


def spoken(moment: datetime) -> str:
    return f"{moment.isoformat(' ')[:19]} {moment.tzname()}"
