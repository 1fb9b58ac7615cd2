"""File names, as browsers, zips and operating systems give them."""

import re

# These are patterns. templates/static/upload.js has their twin.
PACKED_ENDING = r"\.(?:gz|gzip|bz2|xz|zip)"
ENDING = rf"(?:\.npy|\.csv|(?:\.snappy)?\.parquet|\.rds|(?:\.tsv|\.txt)?{PACKED_ENDING})"

_LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")
_COPY = r"(?:-\d+| ?\(\d+\))"  # Canvas and browsers add this before the last ending.
_DATA = re.compile(rf"\.(?:npy|csv|parquet|rds)(?:{_COPY}*{PACKED_ENDING})?\Z")
_LAB_DATA = re.compile(
    r"(?:(?:[xy]_?)?(?:train|test|val|valid|validation)(?:_[xy]|_data|_labels)?|[xy]|solution"
    rf"|sample_?submission|pred_sample|submission_metadata){_COPY}*"
    rf"(?:{ENDING}{_COPY}*)?{ENDING}"
)


def base_name(path: str) -> str:
    """The last part of a Windows or POSIX path. The folders often hold a student's name."""
    return path.replace("\\", "/").rpartition("/")[2]


def is_litter(path: str) -> bool:
    """Whether a system or an editor left this file, or a folder above it, behind."""
    parts = [part for part in path.split("/") if part not in (".", "..")]
    return any(part.startswith((".", "~$")) or part in _LITTER for part in parts)


def is_data(filename: str) -> bool:
    """Whether the name says that this is an array or a table, packed or not."""
    return bool(_DATA.search(filename.lower()))


def is_lab_data(filename: str) -> bool:
    """Whether this is named as a lab's own files are, which students often hand back."""
    return bool(_LAB_DATA.fullmatch(filename.lower()))


def hints_at_prediction(filename: str) -> bool:
    name = filename.lower()
    return "pred" in name or "submission" in name
