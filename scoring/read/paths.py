"""File names, as browsers, zips and operating systems give them."""

_LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")


def base_name(path: str) -> str:
    """The last part of a Windows or POSIX path. The folders often hold a student's name."""
    return path.replace("\\", "/").rpartition("/")[2]


def is_litter(path: str) -> bool:
    """Whether a system or an editor left this file, or a folder above it, behind."""
    parts = [part for part in path.split("/") if part not in (".", "..")]
    return any(part.startswith((".", "~$")) or part in _LITTER for part in parts)
