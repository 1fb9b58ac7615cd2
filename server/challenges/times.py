"""Times as instructors type them and as everyone reads them."""

import difflib
import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

EXAMPLE = "2027-02-09T21:00:00"
MAX_OFFSET = timedelta(hours=14)
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+\N{MINUS SIGN}])(\d\d?)(?::?([0-5]\d))?", re.IGNORECASE)
# People write these for a place's clock, which changes in summer or shares its abbreviation.
_ABBREVIATIONS = {
    "PST PDT PT PACIFIC": "America/Los_Angeles",
    "MST MDT MT MOUNTAIN": "America/Denver (or America/Phoenix)",
    "CST CDT CT CENTRAL": "America/Chicago (or Asia/Shanghai)",
    "EST EDT ET EASTERN": "America/New_York",
    "AKST AKDT": "America/Anchorage",
    "AST ADT": "America/Halifax (or Asia/Riyadh)",
    "BRT": "America/Sao_Paulo",
    "BST": "Europe/London",
    "WEST": "Europe/Lisbon",
    "CEST MEZ MESZ": "Europe/Berlin",
    "EEST": "Europe/Athens",
    "MSK": "Europe/Moscow",
    "SAST": "Africa/Johannesburg",
    "IST": "Asia/Kolkata (or Europe/Dublin, or Asia/Jerusalem)",
    "SGT": "Asia/Singapore",
    "HKT": "Asia/Hong_Kong",
    "JST": "Asia/Tokyo",
    "KST": "Asia/Seoul",
    "AEST AEDT AET": "Australia/Sydney (or Australia/Brisbane)",
    "NZST NZDT": "Pacific/Auckland",
}


@lru_cache(maxsize=64)
def zone_named(name: str) -> tzinfo:
    """A place such as Europe/Berlin, an offset such as UTC-12, or AoE. Raises ValueError."""
    if name.lower() in ("aoe", "anywhere on earth"):
        return timezone(timedelta(hours=-12), "AoE")
    if name.lower() == "utc":
        return UTC
    if found := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        if offset <= MAX_OFFSET:
            return timezone(offset if found[1] == "+" else -offset)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone. {_advice(name)}") from None


def check_is_a_place(name: str) -> None:
    """A few abbreviations are also zones, whose clocks never change. Raises ValueError."""
    if name == "localtime":
        raise ValueError(f"{name!r} depends on the machine. Write a place such as Europe/Berlin.")
    if _place_for(name):
        raise ValueError(f"{name!r} would ignore summer time. {_advice(name)}")


def _place_for(abbreviation: str) -> str | None:
    for words, place in _ABBREVIATIONS.items():
        if abbreviation.upper() in words.split():
            return place
    return None


def _advice(name: str) -> str:
    if place := _place_for(name):
        return f"Name the place: {place}."
    places = {zone.lower(): zone for zone in sorted(available_timezones()) if "/" in zone}
    cities = {folded.rpartition("/")[2]: zone for folded, zone in places.items()}
    known = cities | places
    # Only a near miss is offered, since a wrong zone that looks right moves the deadline.
    close = difflib.get_close_matches(name.lower().replace(" ", "_"), known, n=1, cutoff=0.85)
    if close:
        return f"Did you mean {known[close[0]]}?"
    return "Write a place such as Europe/Berlin, an offset such as UTC-12, or AoE."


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
        if not re.search(r"\d[Tt ]\d", text):
            return date.fromisoformat(text)
        moment = datetime.fromisoformat(text)
    except ValueError:
        return repr(text[:40])
    # Python would drop the minutes of 23.59, and take the end of 21:00-22:00 for an offset.
    has_a_dot = re.search(r"[Tt ]\d\d(:?\d\d)?[.,]", text)
    is_a_span = abs(moment.utcoffset() or timedelta()) > MAX_OFFSET
    return repr(text[:40]) if has_a_dot or is_a_span else moment


def local(at: float, zone: tzinfo = UTC) -> datetime:
    return datetime.fromtimestamp(int(at), zone)


@lru_cache(maxsize=64)
def end_of_day(day: str, zone: tzinfo) -> datetime:
    return (datetime.fromisoformat(day) + timedelta(days=1)).replace(tzinfo=zone)


def spoken(moment: datetime) -> str:
    return f"{moment.isoformat(' ')[:19]} {moment.tzname()}"
