"""A challenge folder: read from disk, checked, and written back."""

import hashlib
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from scoring import packing
from scoring.custom.definitions import Definition, define, define_others
from scoring.custom.functions import SCRIPT, Limits
from scoring.metrics import Metric, Values
from scoring.parts import Mask, Part, draw_public, public_and_private, whole
from scoring.read.arrays import read_array
from scoring.read.cells import canonical
from scoring.read.labels import read_labels
from scoring.read.paths import is_litter
from scoring.read.predictions import read_prediction
from scoring.refusal import Refusal
from scoring.task import Labels, Task
from server.challenges import leaks, trials
from server.challenges import rules as rules_file
from server.challenges.rules import Rules

README = "README.md"
LABEL_FILES = ("y_test.npy", "y_test.csv", "y_test.parquet", "y_test.rds")
SPLIT = "public_rows.npy"  # It has True for each public row, and False for the others.
SECTIONS = ("files", "baselines", "instructor")
_AT_THE_TOP = (README, SPLIT, SCRIPT, *LABEL_FILES)
# Materials live in the database and are served from memory. Link to larger data sets.
MAX_BYTES = 500_000_000
MAX_FILES = 500
MAX_README = 1_000_000
MAX_TABLE_ROOM = 200_000_000

# How many times its size a download of this name may take, once a student writes it out as CSV.
_GROWTH = {
    re.compile(r"files/.*(?:test|eval|predict).*\.(?:csv|tsv|txt)", re.I): 2,
    re.compile(r"files/.*(?:test|eval|predict).*\.(?:parquet|rds|[ct]sv\.\w+)", re.I): 10,
}


@dataclass(frozen=True)
class Folder:
    rules: Rules
    files: dict[str, bytes]  # These are by path, and are all but challenge.toml.
    unread: dict[str, int] = field(default_factory=dict)  # Of these, only the sizes are known.

    def section(self, name: str) -> dict[str, bytes]:
        start = f"{name}/"
        return {p.removeprefix(start): d for p, d in self.files.items() if p.startswith(start)}

    def metric(self) -> Metric:
        return define(self._definition())

    def labels(self) -> Labels:
        """With `rows` and no file of labels yet, they hold only the task."""
        rules = self.rules
        metric = self.metric()
        also = define_others(rules.also or (), self._definition(), metric)
        labels = self._read_labels(metric)
        task = labels.task
        if rules.rows not in (None, task.rows):
            message = f"rows: it is {rules.rows:,}, but the labels have {task.rows:,}."
            raise Refusal("bad_request", message)
        for other in also:
            if other.binary_only and len(task.classes) > 2:
                message = f"also: {other.name} takes two classes, not {len(task.classes)}."
                raise Refusal("bad_request", message)
        sizes = {path: len(data) for path, data in self.files.items()} | self.unread
        return replace(labels, task=replace(task, also=also, table_room=table_room(sizes)))

    def _definition(self) -> Definition:
        rules = self.rules
        return Definition(
            name=rules.metric,
            arguments=rules.metric_args or {},
            takes=rules.takes,
            higher_is_better=rules.higher_is_better,
            title=rules.metric_title,
            script=self.files.get(SCRIPT),
            limits=Limits(rules.score_seconds, rules.score_memory_gb),
        )

    def _read_labels(self, metric: Metric) -> Labels:
        rules = self.rules
        found = [name for name in LABEL_FILES if name in self.files]
        if rules.rows and not found:
            return _pending(rules, metric, rules.rows)
        if len(found) != 1:
            later = "" if found else " If they come later, give their number as `rows`."
            raise Refusal(
                "bad_request",
                f"Expected the labels in one of {', '.join(LABEL_FILES)}, beside"
                f" {rules_file.FILE}. Found {' and '.join(found) or 'none'}.{later}",
            )
        return read_labels(
            self.files[found[0]],
            found[0],
            metric,
            rules.classes,
            rules.train_rows,
            id_names=rules.id or (),
            targets=rules.target or (),
        )

    def baselines(self, task: Task) -> dict[str, Values]:
        values = {}
        for name, data in sorted(self.section("baselines").items()):
            try:
                values[Path(name).stem] = read_prediction(data, name, task).values
            except Refusal as refusal:
                raise Refusal(refusal.code, f"baselines/{name}: {refusal}") from None
        return values

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of the files that are stored as a challenge's materials, by path."""
        stored = (path for path in self.files if path != SPLIT)
        return {path: hashlib.sha256(self.files[path]).hexdigest() for path in stored}

    def split(self, labels: Labels) -> Mask | None:
        """Which rows are public from the start. A sealed challenge's first round draws its own."""
        if self.rules.shows_all_rows or labels.are_pending:
            return None
        if SPLIT in self.files:
            return _read_split(self.files[SPLIT], labels)
        return draw_split(labels, self.rules) if self.rules.live else None

    def final_split(self, labels: Labels) -> Mask | None:
        """Which rows are public by the end, if each of `rounds` is published."""
        split = self.split(labels)
        if split is None and self.rules.rounds and not self.rules.shows_all_rows:
            return None if labels.are_pending else draw_split(labels, self.rules)
        return split

    def final_parts(self, labels: Labels) -> list[Part]:
        """The rows that are scored by the end. The last ones rank."""
        split = self.final_split(labels)
        if split is None:
            return [] if labels.are_pending else [whole(labels)]
        return list(public_and_private(labels, split))

    def with_split(self, split: Mask) -> "Folder":
        file = io.BytesIO()
        np.save(file, split)
        return Folder(self.rules, self.files | {SPLIT: file.getvalue()})

    def check(self) -> Labels:
        """Refuse a folder that could not be served, or would give its labels away."""
        return self._checked

    @cached_property
    def _checked(self) -> Labels:
        # The search is slow, and `labboard add` checks once before it makes a database.
        check_size(len(self.files), sum(map(len, self.files.values())))
        for path in self.files:
            if not belongs(path):
                raise Refusal(
                    "bad_filename",
                    f"{path!r} has no place in a challenge. Expected {README}, the labels,"
                    f" {SCRIPT}, or a file with a printable name under {', '.join(SECTIONS)}.",
                )
        _check_readme(self.files.get(README, b""))
        labels = self.labels()
        # Labels that cannot be split are refused now, too.
        trials.try_metrics(labels, self.final_parts(labels), self.baselines(labels.task))
        for name, data in self.section("files").items():
            if not labels.are_pending and leaks.holds_labels(data, name, labels):
                raise Refusal(
                    "bad_request",
                    f"files/{name} holds the hidden labels, and everything in files/ is public."
                    " Remove it, or remove the labels from it.",
                )
        return labels


def draw_split(labels: Labels, rules: Rules) -> Mask:
    """The labels seed the draw, so it is as secret as they are, and the same everywhere."""
    digest = hashlib.sha256(packing.as_bytes(labels.y)).digest()
    return draw_public(labels, rules.public_fraction, _seed(digest))


def table_room(sizes: Mapping[str, int]) -> int:
    """How large the test table among some materials may be with a column of predictions added."""
    rooms = (
        growth * size
        for name, growth in _GROWTH.items()
        for path, size in sizes.items()
        if name.fullmatch(path)
    )
    return min(max(rooms, default=0), MAX_TABLE_ROOM)


def belongs(path: str) -> bool:
    section, *rest = path.split("/")
    if not rest:
        return path in _AT_THE_TOP
    plain = path.isprintable() and "\\" not in path and len(path) <= 255
    return section in SECTIONS and plain and not is_litter(path) and not {"", ".", ".."} & set(rest)


def read(directory: Path, sections: tuple[str, ...] = SECTIONS) -> Folder:
    settings = directory / rules_file.FILE
    if not settings.is_file():
        raise Refusal(
            "bad_request", f"There is no {settings}. `labboard init {directory}` writes one."
        )
    rules = rules_file.parse(settings.read_bytes())
    candidates = [directory / name for name in _AT_THE_TOP]
    for section in SECTIONS:
        candidates += sorted((directory / section).rglob("*"))
    paths = {p.relative_to(directory).as_posix(): p for p in candidates if p.is_file()}
    paths = {name: p for name, p in paths.items() if not is_litter(name)}
    sizes = {name: path.stat().st_size for name, path in paths.items()}
    wanted = [name for name in paths if "/" not in name or name.partition("/")[0] in sections]
    check_size(len(wanted), sum(sizes[name] for name in wanted))
    files = {name: paths[name].read_bytes() for name in wanted}
    return Folder(rules, files, {name: size for name, size in sizes.items() if name not in files})


def write(folder: Folder, directory: Path) -> None:
    claim(directory)
    files = folder.files | {rules_file.FILE: rules_file.write(folder.rules).encode()}
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)
    for section in ("files", "baselines"):
        (directory / section).mkdir(exist_ok=True)


def claim(directory: Path) -> None:
    """Make a directory for labels: empty, and closed to other users of the machine."""
    if directory.exists() and any(directory.iterdir()):
        raise Refusal("bad_request", f"{directory} is not empty. Name a new folder.")
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)


def check_size(count: int, size: int) -> None:
    if count > MAX_FILES or size > MAX_BYTES:
        raise Refusal(
            "too_large",
            f"A challenge may have {MAX_FILES} files of {MAX_BYTES // 10**6} MB in all; this one"
            f" has {count} of {size // 10**6} MB. Zip many files, and link to large ones.",
        )


@lru_cache(maxsize=16)
def _seed(digest: bytes) -> int:
    """It is slow to compute, or who knows the split could try out guesses at the last labels."""
    return int.from_bytes(hashlib.scrypt(digest, salt=b"labboard split", n=2**14, r=8, p=1))


def _pending(rules: Rules, metric: Metric, rows: int) -> Labels:
    if rules.live:
        raise Refusal("bad_request", f"feedback: {rules.feedback} needs the labels from the start.")
    classes = tuple(map(canonical, rules.classes or ()))
    if metric.takes == "probabilities":
        classes = classes or ("0", "1")
    elif metric.takes != "classes" and classes:
        raise Refusal("bad_request", f"classes: {metric.name} scores {metric.takes}. Remove them.")
    task = Task(
        metric,
        rows,
        classes,
        train_rows=rules.train_rows,
        id_names=rules.id or (),
        targets=rules.target or (),
        classes_are_listed=bool(rules.classes),
    )
    return Labels(task, np.empty(0))


def _read_split(data: bytes, labels: Labels) -> Mask:
    try:
        split = read_array(data)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"{SPLIT}: {refusal}") from None
    rows = labels.task.rows
    if split.dtype != np.bool_ or split.shape != (rows,):
        problem = f"must have one True or False for each of the {rows:,} labels"
    elif labels.public is not None and not np.array_equal(split, labels.public):
        problem = "and the labels' Usage column differ"
    elif not all(part.rows for part in public_and_private(labels, split)):
        problem = "must leave both public and private rows"
    else:
        return split
    raise Refusal("bad_request", f"{SPLIT} {problem}. Remove it to have the rows chosen afresh.")


def _check_readme(data: bytes) -> None:
    if len(data) > MAX_README:
        raise Refusal("too_large", f"{README} may have {MAX_README:,} bytes, not {len(data):,}.")
    try:
        data.decode()
    except UnicodeDecodeError:
        raise Refusal("bad_request", f"{README} is not UTF-8 text. Save it as UTF-8.") from None
