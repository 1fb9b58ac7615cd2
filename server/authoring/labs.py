"""Installing the bundled labs."""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from lab_materials import LABS
from scoring.refusal import Refusal
from server.authoring import installing
from server.challenges import folders
from server.challenges.folders import Folder
from server.challenges.rules import check
from server.course.actors import Actor
from server.course.course import Course
from server.people import access

FIRST = ("cv-lab", "practice")


def write(name: str, directory: Path) -> None:
    if name not in LABS:
        raise Refusal("not_found", f"There is no lab {name[:80]!r}. The labs: {', '.join(LABS)}.")
    folders.claim(directory)
    # It runs in a process of its own, so that the server does not keep scikit-learn in memory.
    command = [sys.executable, "-P", "-m", "lab_materials", name, str(directory.resolve())]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def make(name: str) -> Folder:
    with tempfile.TemporaryDirectory() as directory:
        write(name, Path(directory))
        return folders.read(Path(directory))


def install(course: Course, actor: Actor, name: str, slug: str | None = None) -> str:
    actor.require_instructor()
    folder = make(name)
    rules = check({**folder.rules.model_dump(), "slug": slug or name}, "Settings")
    return installing.create(course, actor, Folder(rules, folder.files))


def install_first(course: Course, actor: Actor) -> None:
    """A database with no history gets two labs, so that there is something to try."""
    actor.require_instructor()
    if access.has_history(course):
        return
    with ThreadPoolExecutor() as pool:
        made = list(pool.map(make, FIRST))
    for folder in made:
        with suppress(Refusal):  # Another replica was quicker.
            installing.create(course, actor, folder)
