"""Codenames: what may be one, and how a file name holds one."""

import re
import secrets
import unicodedata

from scoring.read.paths import ENDING, base_name
from scoring.refusal import Refusal
from scoring.wording import fold, quoted

MAX_LENGTH = 64  # This fits a row of the board.
MAX_FILENAME = 1024  # four times what file systems allow; keeps the patterns below quick

_PLACEHOLDER = re.compile(r"[\W_]*(?:(?:your|my|our)[\W_]*)?code[\W_]*name[\W_]*")
# Extensions, however often repeated, and what browsers and Windows add to a second copy.
_ENDING = re.compile(rf"(?:{ENDING}|\(\d{{1,3}}\)| - copy)\Z", re.IGNORECASE)
_FILENAME = re.compile(rf"pred_.*{ENDING}", re.IGNORECASE | re.DOTALL)
# Unicode files these under letters, marks and symbols, but they draw nothing or mark damage.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\ufffd"
    "\U0001d159\U000e0000-\U000e0fff]"
)
_EMOJI = "\xa9\xae\u203c\u2049\u2122\u2139\u2190-\u27ff\u2900-\u2bff\u3030\u303d\u3297\u3299"
_EMOJI += "\U0001f000-\U0001faff"
_JOINING = "\u0620-\u08df\u0900-\u0dff"  # Arabic to Sinhala, which spell words with joiners
_FLAG_TAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in nation + "\x7f")
    for nation in ("gbeng", "gbsct", "gbwls")
)
# Invisible characters in the places where they change what is drawn.
_MEANINGFUL = re.compile(
    f"(?<=[{_EMOJI}])[\ufe0e\ufe0f]?\u200d(?=[{_EMOJI}])"
    f"|(?<=[{_EMOJI}])[\ufe0e\ufe0f]"
    "|(?<=[0-9#*])\ufe0f(?=\u20e3)"
    f"|(?<=\U0001f3f4)(?:{_FLAG_TAGS})"
    f"|(?<=[{_JOINING}])[\u200c\u200d]"
)


_COLOURS = "amber azure coral golden hazel indigo ivory jade olive ruby scarlet silver violet"
_ANIMALS = "badger bison crane falcon gecko ibis lemur marten newt puffin raven tapir walrus wren"


def generate() -> str:
    """It is random, so it says nothing of whose it is."""
    words = (secrets.choice(names.split()) for names in (_COLOURS, _ANIMALS))
    return f"{'-'.join(words)}-{100 + secrets.randbelow(900)}"


def clean(text: str) -> str:
    """The codename as it is shown."""
    name = text.strip()
    if len(name) <= MAX_FILENAME:
        while name.startswith("{") and name.endswith("}"):
            name = name[1:-1].strip()
        name = unicodedata.normalize("NFC", name)
    if not 1 <= len(name) <= MAX_LENGTH:
        raise Refusal(
            "bad_filename",
            f"A codename has 1 to {MAX_LENGTH} characters, but {quoted(text)} has "
            f"{len(name)}. Choose one such as otter.",
        )
    visible = _MEANINGFUL.sub("", name)
    for character in visible:
        if _is_hidden(character):
            raise Refusal(
                "bad_filename",
                f"A codename has only visible characters, but {quoted(name)} holds "
                f"U+{ord(character):04X}. Type it again rather than pasting it.",
            )
    if all(unicodedata.category(character)[0] in "MZ" for character in visible):
        raise Refusal(
            "bad_filename",
            f"A codename needs a letter, digit or symbol, but {quoted(name)} has only accents. "
            "Choose one such as otter.",
        )
    if _PLACEHOLDER.fullmatch(fold(name)):
        raise Refusal(
            "bad_filename",
            f"Expected your own codename, but the placeholder {quoted(text)} was left in. In "
            'Python that is usually a missing f before the string: f"pred_{codename}.npy".',
        )
    return name


def from_filename(filename: str) -> str:
    """The codename in pred_<codename>.npy, or in that name with another format's ending."""
    name = base_name(filename).strip()
    advice = "Rename the file, or send the codename in the `codename` field."
    if not _FILENAME.fullmatch(name):
        raise Refusal(
            "bad_filename",
            "Expected a file named pred_<codename>.npy, .csv, .parquet, .rds, .gz or .zip, such as "
            f"pred_otter.npy, but it is named {quoted(name)}. {advice}",
        )
    stem = name[len("pred_") :]
    while len(stem) <= MAX_FILENAME and _ENDING.search(stem):
        stem = _ENDING.sub("", stem).rstrip()
    try:
        return clean(stem)
    except Refusal as refusal:
        raise Refusal(
            "bad_filename",
            f"The file name {quoted(name)} holds no usable codename. {refusal.message} " + advice,
        ) from None


def _is_hidden(character: str) -> bool:
    if "\U0001f000" <= character <= "\U0001faff":
        return False  # These are emoji, some of them newer than Python's Unicode tables.
    category = unicodedata.category(character)
    return category[0] == "C" or category in ("Zl", "Zp") or bool(_BLANK.match(character))
