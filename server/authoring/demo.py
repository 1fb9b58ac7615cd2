"""A throwaway course whose groups are scikit-learn models, really trained and submitted."""

import io
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import lab_materials
from lab_materials import demo
from server.authoring import installing as challenges
from server.challenges import folders
from server.challenges import times as clock
from server.challenges.folders import Folder
from server.course.course import Course
from server.publications import publishing as publications
from server.uploads.incoming import Upload
from server.uploads.submit import submit

DAY = 24 * 3600
DAYS = 8


def fill(course: Course, directory: Path) -> dict[str, tuple[str, str]]:
    """Returns a codename and its key for each challenge."""
    made = {}
    for name in ("cv-lab", "practice"):
        lab_materials.write(name, directory / name)
        made[name] = folders.read(directory / name), list(demo.groups(directory / name))
    folder, groups = made["practice"]
    deadline = clock.local(time.time() + 3 * DAY)
    made["practice"] = _with(folder, deadline=deadline), groups
    made["warm-up"] = _with(folder, slug="warm-up", title="Warm-up (ended)"), groups

    keys = {}
    for slug, (folder, groups) in made.items():
        challenges.create(course, folder)
        # Weaker models tend to come first, as they do in a class.
        ordered = sorted(groups, key=lambda group: -group.estimate)
        for place, group in enumerate(ordered):
            at = time.time() - DAY * DAYS * (1 - (place + 0.5) / len(ordered))
            key = None
            # In live play, the stronger groups first send timid versions of their predictions.
            for boldness in (0.3, 0.6) if folder.rules.live and place > len(ordered) / 2 else ():
                timid = replace(group, predictions=0.5 + boldness * (group.predictions - 0.5))
                key = _submit(course, slug, timid, at - 3600 * (1 - boldness), key, guess=None)
            key = _submit(course, slug, group, at, key, guess=str(group.estimate))
            keys[slug] = group.codename, str(key)
            if slug == "cv-lab" and place == len(ordered) // 2:
                publications.publish(course, slug)
        if slug != "practice":
            publications.publish(course, slug, final=True)
    return keys


def _with(folder: Folder, **rules: object) -> Folder:
    return Folder(folder.rules.model_copy(update=rules), folder.files)


def _submit(
    course: Course, slug: str, group: demo.DemoGroup, at: float, key: str | None, guess: str | None
) -> str | None:
    file = io.BytesIO()
    np.save(file, group.predictions)
    name = f"pred_{group.codename}.npy"
    upload = Upload(file.getvalue(), name, at, key=key, estimate=guess, members=group.members)
    return submit(course, course.current(slug), upload).result().key or key
