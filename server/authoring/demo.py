"""A throwaway course whose groups are scikit-learn models, really trained and submitted."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np

import lab_materials
from lab_materials.demo import DemoGroup, groups
from server.authoring import installing
from server.challenges import folders, times
from server.challenges.folders import Folder
from server.course import actors
from server.course.actors import Actor
from server.course.course import Course
from server.publications.publishing import publish
from server.uploads.incoming import Incoming
from server.uploads.receipts import Receipt
from server.uploads.submit import submit

DAY = 24 * 3600
DAYS = 8  # The uploads are spread over so many days before today.


def fill(course: Course, actor: Actor, directory: Path) -> dict[str, tuple[str, str]]:
    """Returns a codename and its key for each challenge."""
    actor.require_instructor()
    lab, lab_groups = _make("cv-lab", directory)
    practice, practice_groups = _make("practice", directory)
    running = _with(practice, deadline=times.local(course.now() + 3 * DAY))
    # Half of the groups are on time for its round.
    first_round = times.local(course.now() - DAY * DAYS / 2)
    in_rounds = _with(lab, slug="two-rounds", title="Two rounds (ended)", rounds=(first_round,))
    ended = _with(practice, slug="warm-up", title="Warm-up (ended)")
    keys = {
        "cv-lab": _play(course, actor, lab, lab_groups),
        "two-rounds": _play(course, actor, in_rounds, lab_groups),
        "practice": _play(course, actor, running, practice_groups),
        "warm-up": _play(course, actor, ended, practice_groups),
    }
    for slug in ("cv-lab", "two-rounds", "warm-up"):
        publish(course, actor, slug, final=True)
    return keys


def _make(name: str, directory: Path) -> tuple[Folder, list[DemoGroup]]:
    lab_materials.write(name, directory / name)
    # Weaker models tend to come first, as they do in a class.
    ordered = sorted(groups(directory / name), key=lambda group: -group.estimate)
    return folders.read(directory / name), ordered


def _with(folder: Folder, **rules: object) -> Folder:
    return Folder(folder.rules.model_copy(update=rules), folder.files)


def _play(
    course: Course, actor: Actor, folder: Folder, players: list[DemoGroup]
) -> tuple[str, str]:
    """Install a challenge and upload for each group. Returns the last one's codename and key."""
    installing.create(course, actor, folder)
    slug = folder.rules.slug
    key = None
    for place, group in enumerate(players):
        at = course.now() - DAY * DAYS * (1 - (place + 0.5) / len(players))
        key = None
        if folder.rules.live and place > len(players) / 2:
            # The stronger groups first send timid versions of their predictions.
            for boldness in (0.3, 0.6):
                timid = replace(group, predictions=0.5 + boldness * (group.predictions - 0.5))
                key = _submit(course, slug, timid, at=at - 3600 * (1 - boldness), key=key)
        key = _submit(course, slug, group, at=at, key=key, estimate=str(group.estimate))
        if folder.rules.rounds and place == len(players) // 2:
            publish(course, actor, slug)
    return players[-1].codename, str(key)


def _submit(
    course: Course,
    slug: str,
    group: DemoGroup,
    *,
    at: float,
    key: str | None,
    estimate: str | None = None,
) -> str | None:
    file = io.BytesIO()
    np.save(file, group.predictions)
    name = f"pred_{group.codename}.npy"
    incoming = Incoming(file.getvalue(), name, at, estimate=estimate, members=group.members)
    receipt = submit(course, actors.visitor(key), course.current(slug), incoming)
    assert isinstance(receipt, Receipt), "each group has a codename of its own"
    return receipt.key or key
