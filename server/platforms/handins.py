"""The predictions among what a class handed in: in folders, single files and platforms' zips."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from scoring.read.paths import is_litter
from scoring.refusal import Refusal
from scoring.wording import printable
from server.groups.codenames import MAX_FILENAME, from_filename
from server.people.members import Member
from server.platforms.archives import File, is_zip, list_folder, list_zip, single_file
from server.platforms.canvas import Canvas
from server.platforms.gradescope import Gradescope
from server.platforms.moodle import Moodle
from server.platforms.origins import Origin, Platform, Record

# The first platform to recognise a path gets it. Canvas' pattern is the loosest, so it is last.
PLATFORMS = {platform.name: platform for platform in (Gradescope(), Moodle(), Canvas())}

MAX_PREDICTIONS = 10_000  # five times a challenge's default number of groups
MAX_UNPACKED = 4 * 2**30  # of one zip's predictions: 500 arrays of a million rows

_LAB_DATA = re.compile(
    r"(?:(?:[xy]_?)?(?:train|test|val|valid|validation)(?:_[xy]|_data|_labels)?|[xy]|solution"
    r"|sample_?submission|pred_sample|submission_metadata)(?:-\d+| ?\(\d+\))*\.(?:npy|csv)"
)
_WRONG_FORMAT = re.compile(r"pred[^.]*(?:\.npy|\.csv)?(?:\.(?:npz|pkl|txt|tsv|xlsx|gz|zip))?")


@dataclass(frozen=True)
class HandIn:
    path: str  # as in the export
    filename: str  # as the student named it, but for the -1 that Canvas may have added
    members: tuple[Member, ...]
    at: float | None  # seconds since the epoch
    late: bool  # the platform's own flag
    read: Callable[[], bytes]  # raises Refusal; works while the export is open
    platform: str = ""  # a key of PLATFORMS, or empty
    serial: int = 0  # Canvas' attachment id, which grows with time; 0 elsewhere


@dataclass(frozen=True)
class Empty:
    """A hand-in with no prediction file."""

    path: str
    members: tuple[Member, ...]
    platform: str = ""


@dataclass(frozen=True)
class Export:
    handins: list[HandIn]  # in the order of handing in
    empty: list[Empty]
    skipped: int  # notebooks, the lab's own data and the like


def platform_of(handin: HandIn | Empty) -> Platform:
    return PLATFORMS.get(handin.platform, Platform())


@contextmanager
def open_export(paths: Sequence[Path], max_bytes: int) -> Iterator[Export]:
    """Refuses an export that cannot be listed. A bad file in it refuses only its own `read`."""
    with ExitStack() as stack:
        handins = []
        empty = []
        skipped = 0
        for path in paths:
            if path.is_dir():
                files = list_folder(path)
                chosen, missing = _choose(files)
            elif is_zip(path):
                files = stack.enter_context(list_zip(path))
                chosen, missing = _choose(files)
                _check_unpacked([file for file, _ in chosen], max_bytes)
            else:
                files = [single_file(path)]
                [origin] = _origins([printable(path.name)], {})
                chosen = [(files[0], origin)]
                missing = []
            handins += [_handin(file, origin, max_bytes) for file, origin in chosen]
            empty += missing
            skipped += len(files) - len(chosen)
        if len(handins) > MAX_PREDICTIONS:
            raise Refusal(
                "too_large",
                f"Expected at most {MAX_PREDICTIONS:,} prediction files, but found "
                f"{len(handins):,}. Check that this is one assignment's export.",
            )
        yield Export(_in_order(handins), empty, skipped)


def _in_order(handins: list[HandIn]) -> list[HandIn]:
    """By time, and by number across all of the exports. The rest stay in the order given."""
    numbered = [handin for handin in handins if handin.serial]
    by_number = iter(sorted(numbered, key=lambda handin: handin.serial))
    ordered = [next(by_number) if handin.serial else handin for handin in handins]
    return sorted(ordered, key=lambda handin: handin.at or 0)


def _choose(files: list[File]) -> tuple[list[tuple[File, Origin]], list[Empty]]:
    """Each hand-in's likeliest prediction files, and the hand-ins that have none."""
    files = [file for file in files if len(file.path) <= MAX_FILENAME and not is_litter(file.path)]
    files.sort(key=_natural)
    records = _records(files)
    owned: dict[str, list[tuple[File, Origin]]] = {}
    for file, origin in zip(files, _origins([file.path for file in files], records), strict=True):
        owned.setdefault(origin.owner, []).append((file, origin))

    chosen = []
    empty = []
    for owner, found in owned.items():
        if owner:  # The last file counts, so one at the top must follow one in a sub-folder.
            found.sort(key=lambda pair: -pair[0].path.count("/"))
        ranks = [_likelihood(origin) for _, origin in found]
        best = max(ranks)
        if best:
            chosen += [pair for pair, rank in zip(found, ranks, strict=True) if rank == best]
        elif owner:
            empty.append(Empty(owner, found[0][1].members, found[0][1].platform))
    for owner, record in records.items():
        if owner not in owned:
            empty.append(Empty(owner, record.members, record.platform))
    return sorted(chosen, key=lambda pair: pair[1].serial), empty


def _natural(file: File) -> list[str]:
    """Puts pred_otter before pred_otter (2), and that before pred_otter (10)."""
    stem, _, extension = file.path.rpartition(".")
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), stem), extension]


def _records(files: list[File]) -> dict[str, Record]:
    """Each owner's record. A file inside a hand-in is a student's, and never read as metadata."""
    origins = _origins([file.path for file in files], {})
    unowned = [file for file, origin in zip(files, origins, strict=True) if not origin.owner]
    records: dict[str, Record] = {}
    for platform in PLATFORMS.values():
        for owner, record in platform.records(unowned).items():
            records[owner] = replace(record, platform=platform.name)
    return records


def _origins(paths: Sequence[str], records: Mapping[str, Record]) -> list[Origin]:
    found: dict[str, Origin] = {}
    for platform in PLATFORMS.values():
        found |= platform.origins([path for path in paths if path not in found], records)
    return [found.get(path) or Origin(path.rpartition("/")[2]) for path in paths]


def _likelihood(origin: Origin) -> int:
    """How much a file's name looks like a prediction's. 0 is not at all."""
    name = origin.filename.lower()
    if _LAB_DATA.fullmatch(name):
        return 0
    readable = name.endswith((".npy", ".csv"))
    hinted = readable and ("pred" in name or "submission" in name)
    if not origin.owner:
        # In a plain folder each file may be another group's, so none stands in for another.
        likely = hinted or name.endswith(".npy") or _WRONG_FORMAT.fullmatch(name)
        return 2 if likely else int(readable or name.endswith(".zip"))
    try:
        from_filename(origin.filename)
    except Refusal:
        if hinted:
            return 3
        return 2 if _WRONG_FORMAT.fullmatch(name) else int(readable or name.endswith(".zip"))
    return 4


def _check_unpacked(files: list[File], max_bytes: int) -> None:
    # A file over the limit is refused without being unpacked, so it does not count.
    total = sum(file.size for file in files if file.size <= max_bytes)
    if total > MAX_UNPACKED:
        raise Refusal(
            "too_large",
            f"Expected a zip whose predictions unpack to at most {MAX_UNPACKED:,} bytes, but they "
            f"take {total:,}. If you trust it, unpack it and give the folder.",
        )


def _handin(file: File, origin: Origin, max_bytes: int) -> HandIn:
    nested = origin.filename.lower().endswith(".zip")
    read = _refuse_nested if nested else partial(file.read, max_bytes)
    return HandIn(
        path=file.path,
        filename=origin.filename,
        members=origin.members,
        at=origin.at,
        late=origin.late,
        read=read,
        platform=origin.platform,
        serial=origin.serial,
    )


def _refuse_nested() -> bytes:
    raise Refusal(
        "unreadable_file",
        "Expected a .npy or .csv file, but this is a zip, and zips inside an export are not "
        "opened. Unpack it there, or give it as a path of its own.",
    )
