"""Telling a plain folder of predictions from the export of a platform that is not known.

Read as a plain folder, such an export would lose who handed in what, and when.
"""

import re
from collections.abc import Sequence

from scoring.read.paths import base_name
from scoring.refusal import Refusal
from scoring.wording import fold, quoted
from server.groups.codenames import from_filename

FOLDERS_NOT_READ = (
    "The folders are in no known platform's layout, so no names or times were read from them."
)

_PREFIXED = re.compile(r"(?!pred_)(.+?)[-_ ](?:pred|submission)", re.IGNORECASE)
_DATE = re.compile(r"20\d\d[-_.]?[01]\d[-_.]?[0-3]\d|\d[-_.]\d\d?[-_.]20\d\d|\b20\d\d,? \d")


def check_layout(paths: Sequence[str]) -> list[str]:
    """Refuse what would make a wrong board, and return notes on what only loses names.

    `paths` are those of one export's predictions that no platform explains.
    """
    prefixed = {path: found[1] for path in paths if (found := _PREFIXED.match(base_name(path)))}
    if len(set(prefixed.values())) > 1 and len(prefixed) > len(paths) / 2:
        raise _unknown("its files have a prefix for each student", next(iter(prefixed)))

    folders = _folders(paths)
    if len(set(folders)) < 2 or len(set(folders)) <= len(paths) / 3:
        return []  # A few folders with many files each are sections, and not students.
    if len({re.sub(r"\b\d{1,3}\b", "", folder) for folder in folders}) == 1:
        return [FOLDERS_NOT_READ]  # They are only numbered, so they say nothing.
    if sum(bool(_DATE.search(folder)) for folder in folders) > len(paths) / 2:
        raise _unknown("its folders have times that cannot be read", paths[0])
    codenames = [_codename(path) for path in paths]
    if codenames.count("") > len(paths) / 2:
        raise _unknown("only its folders say whose the files are", paths[codenames.index("")])
    first_folders: dict[tuple[str, str], str] = {}
    for path, folder, codename in zip(paths, folders, codenames, strict=True):
        student = folder.partition("/")[0]
        if codename and first_folders.setdefault((student, codename), folder) != folder:
            raise _unknown("a student's folder has several attempts", path)
    return [FOLDERS_NOT_READ]


def _folders(paths: Sequence[str]) -> list[str]:
    """Each file's folder, below those that all of the files are in."""
    parts = [path.split("/")[:-1] for path in paths]
    shared = 0
    while all(len(own) > shared and own[shared] == parts[0][shared] for own in parts):
        shared += 1
    return ["/".join(own[shared:]) for own in parts]


def _codename(path: str) -> str:
    try:
        return fold(from_filename(path))
    except Refusal:
        return ""


def _unknown(why: str, example: str) -> Refusal:
    return Refusal(
        "unreadable_file",
        "Expected an export from Gradescope, Canvas, Moodle, Blackboard or Brightspace, or files"
        f" named pred_<codename>, but the layout is unknown: {why}, as in {quoted(example[-60:])}."
        " Nothing was scored. Put the file that counts for each group into one folder, named as"
        " in pred_otter.npy.",
    )
