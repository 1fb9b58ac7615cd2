"""A challenge folder: read from disk, checked, and written back."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from scoring.metrics import METRICS, Floats
from scoring.parts import Mask, draw_public
from scoring.read.labels import read_labels
from scoring.read.paths import is_litter
from scoring.read.predictions import read_prediction
from scoring.refusal import Refusal
from scoring.task import Labels, Task
from server.challenges import leaks
from server.challenges import rules as rules_file
from server.challenges.rules import Rules

README = "README.md"
LABEL_FILES = ("y_test.npy", "y_test.csv")
SECTIONS = ("files", "baselines", "instructor")
# Materials live in the database and are served from memory. Link to larger data sets.
MAX_BYTES = 500_000_000
MAX_FILES = 500
MAX_README = 1_000_000


@dataclass(frozen=True)
class Folder:
    rules: Rules
    files: dict[str, bytes]  # These are by path, and are all but challenge.toml.

    def section(self, name: str) -> dict[str, bytes]:
        start = f"{name}/"
        return {p.removeprefix(start): d for p, d in self.files.items() if p.startswith(start)}

    def labels(self) -> Labels:
        found = [name for name in LABEL_FILES if name in self.files]
        if len(found) != 1:
            raise Refusal(
                "bad_request",
                f"Expected the labels in either {' or '.join(LABEL_FILES)}, beside"
                f" {rules_file.FILE}. Found {'both' if found else 'neither'}.",
            )
        rules = self.rules
        metric = METRICS[rules.metric]
        return read_labels(self.files[found[0]], found[0], metric, rules.classes, rules.train_rows)

    def baselines(self, task: Task) -> dict[str, Floats]:
        values = {}
        for name, data in sorted(self.section("baselines").items()):
            try:
                values[Path(name).stem] = read_prediction(data, name, task).values
            except Refusal as refusal:
                raise Refusal(refusal.code, f"baselines/{name}: {refusal}") from None
        return values

    def split(self, labels: Labels) -> Mask | None:
        """Which rows are public in live play.

        The labels seed the draw. So it is as secret as they are, and the same for `labboard add`
        as for offline scoring.
        """
        if not self.rules.live:
            return None
        seed = int.from_bytes(hashlib.sha256(labels.y.astype("<f8").tobytes()).digest())
        return draw_public(labels, self.rules.public_fraction, seed)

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
                    f"{path!r} has no place in a challenge. Expected {README}, the labels, or a"
                    f" file with a printable name under {', '.join(SECTIONS)}.",
                )
        _check_readme(self.files.get(README, b""))
        labels = self.labels()
        self.baselines(labels.task)
        for name, data in self.section("files").items():
            if leaks.holds_labels(data, name, labels):
                raise Refusal(
                    "bad_request",
                    f"files/{name} holds the hidden labels, and everything in files/ is public."
                    " Remove it, or remove the labels from it.",
                )
        return labels


def belongs(path: str) -> bool:
    section, *rest = path.split("/")
    if not rest:
        return path in (README, *LABEL_FILES)
    plain = path.isprintable() and "\\" not in path and len(path) <= 255
    return section in SECTIONS and plain and not is_litter(path) and not {"", ".", ".."} & set(rest)


def read(directory: Path, sections: tuple[str, ...] = SECTIONS) -> Folder:
    settings = directory / rules_file.FILE
    if not settings.is_file():
        raise Refusal(
            "bad_request", f"There is no {settings}. `labboard init {directory}` writes one."
        )
    rules = rules_file.parse(settings.read_bytes())
    candidates = [directory / name for name in (README, *LABEL_FILES)]
    for section in sections:
        candidates += sorted((directory / section).rglob("*"))
    paths = {p.relative_to(directory).as_posix(): p for p in candidates if p.is_file()}
    paths = {name: p for name, p in paths.items() if not is_litter(name)}
    check_size(len(paths), sum(path.stat().st_size for path in paths.values()))
    return Folder(rules, {name: path.read_bytes() for name, path in paths.items()})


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


def _check_readme(data: bytes) -> None:
    if len(data) > MAX_README:
        raise Refusal("too_large", f"{README} may have {MAX_README:,} bytes, not {len(data):,}.")
    try:
        data.decode()
    except UnicodeDecodeError:
        raise Refusal("bad_request", f"{README} is not UTF-8 text. Save it as UTF-8.") from None
