"""The predictions among what a class handed in: in folders, single files and platforms' zips."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from functools import partial
from pathlib import Path

from scoring.read.paths import ENDING, hints_at_prediction, is_data, is_lab_data, is_litter
from scoring.refusal import Refusal
from scoring.wording import fold, printable
from server.groups.codenames import MAX_FILENAME, from_filename
from server.people.members import Member
from server.platforms.archives import File, is_zip, list_folder, list_zip, single_file
from server.platforms.blackboard import Blackboard
from server.platforms.brightspace import Brightspace
from server.platforms.canvas import Canvas
from server.platforms.gradescope import Gradescope
from server.platforms.layouts import check_layout
from server.platforms.moodle import Moodle
from server.platforms.origins import Origin, Platform, Record

# Of two that explain an export equally, the first gets it. Canvas' pattern is the loosest.
PLATFORMS = {
    platform.name: platform
    for platform in (Gradescope(), Brightspace(), Moodle(), Blackboard(), Canvas())
}

MAX_PREDICTIONS = 10_000  # five times a challenge's default number of groups
MAX_UNPACKED = 4 * 2**30  # of one zip's predictions: 500 arrays of a million rows

# Under such a name, even a file that cannot be read is reported, with the reason.
_MEANT_AS_PREDICTION = re.compile(
    rf"pred[^.]*(?:\.npy|\.csv)?(?:\.(?:npz|pkl|pt|txt|tsv|xlsx|feather|rdata|rda)|{ENDING})?"
)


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
    alias: str = ""  # what an anonymous export calls the student
    listed_as: str = ""  # the file's name in the export, if that may differ from `filename`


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
    notes: tuple[str, ...] = ()


def platform_of(handin: HandIn | Empty) -> Platform:
    return PLATFORMS.get(handin.platform, Platform())


@contextmanager
def open_export(paths: Sequence[Path], max_bytes: int, zone: tzinfo = UTC) -> Iterator[Export]:
    """Refuses an export that cannot be listed. A bad file in it refuses only its own `read`.

    `zone` is for the times of platforms that give none.
    """
    with ExitStack() as stack:
        handins = []
        empty = []
        skipped = 0
        notes = []
        for path in paths:
            if path.is_dir():
                files = list_folder(path)
                chosen, missing = _choose(files)
            elif is_zip(path) and not _is_one_prediction(path):
                files = stack.enter_context(list_zip(path))
                chosen, missing = _choose(files)
                _check_unpacked([file for file, _ in chosen], max_bytes)
            else:
                files = [single_file(path)]
                [origin] = _origins([printable(path.name)], {})
                chosen = [(files[0], origin)]
                missing = []
            unexplained = [file.path for file, origin in chosen if not origin.owner]
            if len(unexplained) > len(chosen) / 2:
                notes += check_layout(unexplained)
            handins += [_handin(file, origin, max_bytes, zone) for file, origin in chosen]
            empty += missing
            skipped += len(files) - len(chosen)
        if len(handins) > MAX_PREDICTIONS:
            raise Refusal(
                "too_large",
                f"Expected at most {MAX_PREDICTIONS:,} prediction files, but found "
                f"{len(handins):,}. Check that this is one assignment's export.",
            )
        yield Export(_in_order(handins), empty, skipped, tuple(dict.fromkeys(notes)))


def _is_one_prediction(path: Path) -> bool:
    """Whether a zip is named for a group, and holds no export and no files of several groups."""
    [origin] = _origins([printable(path.name)], {})
    if not _codename(origin.filename):
        return False
    try:
        with list_zip(path) as files:
            chosen, empty = _choose(files)
    except Refusal:
        return True  # One group's damaged file must not stop the others from being scored.
    if empty or any(origin.owner for _, origin in chosen):
        return False
    return len({_codename(origin.filename) or file.path for file, origin in chosen}) <= 1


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
    unowned = [
        file
        for file, origin in zip(files, origins, strict=True)
        if not (origin.owner and origin.filename)
    ]
    records: dict[str, Record] = {}
    for platform in PLATFORMS.values():
        for owner, record in platform.records(unowned).items():
            records[owner] = replace(record, platform=platform.name)
    return records


def _origins(paths: Sequence[str], records: Mapping[str, Record]) -> list[Origin]:
    """The platform that explains the most paths comes first.

    Otherwise a student could name a file as another platform would name a classmate's.
    """
    readings = [platform.origins(paths, records) for platform in PLATFORMS.values()]
    found: dict[str, Origin] = {}
    for reading in sorted(readings, key=len, reverse=True):
        found = reading | found
    return [found.get(path) or Origin(path.rpartition("/")[2]) for path in paths]


def _likelihood(origin: Origin) -> int:
    """How much a file's name looks like a prediction's. 0 is not at all."""
    name = origin.filename.lower()
    if is_lab_data(name):
        return 0
    hinted = is_data(name) and hints_at_prediction(name)
    meant = _MEANT_AS_PREDICTION.fullmatch(name)
    possible = is_data(name) or name.endswith(".zip")
    if not origin.owner:
        # In a plain folder each file may be another group's, so none stands in for another.
        likely = hinted or meant or name.endswith((".npy", ".npy.gz")) or _codename(name)
        return 2 if likely else int(possible)
    if _codename(origin.filename):
        # A zip beside a file that is named as a prediction most often holds the group's code.
        return 5 if is_data(name) else 4
    if hinted:
        return 3
    return 2 if meant else int(possible)


def _codename(filename: str) -> str | None:
    try:
        return fold(from_filename(filename))
    except Refusal:
        return None


def _check_unpacked(files: list[File], max_bytes: int) -> None:
    # A file over the limit is refused without being unpacked, so it does not count.
    total = sum(file.size for file in files if file.size <= max_bytes)
    if total > MAX_UNPACKED:
        raise Refusal(
            "too_large",
            f"Expected a zip whose predictions unpack to at most {MAX_UNPACKED:,} bytes, but they "
            f"take {total:,}. If you trust it, unpack it and give the folder.",
        )


def _handin(file: File, origin: Origin, max_bytes: int, zone: tzinfo) -> HandIn:
    return HandIn(
        path=file.path,
        filename=origin.filename,
        members=origin.members,
        at=origin.local_time.replace(tzinfo=zone).timestamp() if origin.local_time else origin.at,
        late=origin.late,
        read=partial(file.read, max_bytes),
        platform=origin.platform,
        serial=origin.serial,
        alias=origin.owner if origin.is_anonymous else "",
        listed_as=origin.listed_as,
    )
