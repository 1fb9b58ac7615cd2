"""A throwaway course whose groups are scikit-learn models, really trained and submitted."""

import io
import time
from pathlib import Path

import numpy as np

import lab_materials
from lab_materials import demo
from server.course import challenges, folders, publications
from server.course.course import Course
from server.course.folders import Folder
from server.course.submit import submit
from server.course.upload import Upload

DAY = 24 * 3600
DAYS = 8


def fill(course: Course, directory: Path) -> dict[str, tuple[str, str]]:
    """Returns a codename and its key for each challenge."""
    made = {}
    for name in ("cv-lab", "practice"):
        lab_materials.write(name, directory / name)
        made[name] = folders.read(directory / name), list(demo.groups(directory / name))
    folder, groups = made["practice"]
    ended = folder.rules.model_copy(update={"slug": "warm-up", "title": "Warm-up (ended)"})
    made["warm-up"] = Folder(ended, folder.files), groups

    keys = {}
    for slug, (folder, groups) in made.items():
        challenges.create(course, folder)
        # Weaker models tend to come first, as they do in a class.
        ordered = sorted(groups, key=lambda group: -group.estimate)
        for place, group in enumerate(ordered):
            at = time.time() - DAY * DAYS * (1 - (place + 0.5) / len(ordered))
            keys[slug] = group.codename, _submit(course, slug, group, at)
            if slug == "cv-lab" and place == len(ordered) // 2:
                publications.publish(course, slug)
        if slug != "practice":
            publications.publish(course, slug, final=True)
    return keys


def _submit(course: Course, slug: str, group: demo.DemoGroup, at: float) -> str:
    file = io.BytesIO()
    np.save(file, group.predictions)
    name = f"pred_{group.codename}.npy"
    upload = Upload(file.getvalue(), name, at, estimate=str(group.estimate), members=group.members)
    return submit(course, course.current(slug), upload).result().key or ""
