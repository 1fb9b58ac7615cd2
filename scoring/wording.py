"""Users' text: how a message quotes it, what makes it safe to print, and when two are the same."""

import re
import unicodedata
from collections.abc import Sequence

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_JOINERS = dict.fromkeys(map(ord, "\u200c\u200d\ufe0e\ufe0f"))


def quoted(text: str) -> str:
    """The start of `text` in quotes, with control characters and surrogates escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(texts: Sequence[str], most: int = 5) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def printable(text: str, *, multiline: bool = False) -> str:
    """Text with nothing that could steer a terminal or fail to be stored.

    A name is one line. A note or a message is `multiline`, and keeps its line breaks and tabs.
    """
    kept = ""
    if multiline:
        kept = "\n\t\u2028\u2029"
        text = text.replace("\r", "")
    return _UNPRINTABLE.sub(lambda found: found[0] if found[0] in kept else "\ufffd", text)


def fold(name: str) -> str:
    """What two spellings of a name share: case, composition, width and runs of spaces go."""
    plain = unicodedata.normalize("NFKD", name.translate(_JOINERS))
    return " ".join(unicodedata.normalize("NFKC", plain.casefold()).split())
