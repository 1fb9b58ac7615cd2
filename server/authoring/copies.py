"""An installed challenge as a folder again: to edit it, or to run it next term."""

import numpy as np

from scoring.refusal import Refusal
from server.challenges.challenge import read_materials
from server.challenges.folders import SPLIT, Folder
from server.challenges.rules import check, new_join_code
from server.course.actors import Actor
from server.course.course import Course

DATES = ("opens", "rounds", "deadline", "publish_at_deadline")


def as_folder(course: Course, actor: Actor, slug: str) -> Folder:
    """With its public rows written out, so that offline scoring agrees with the server."""
    actor.require_instructor()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        folder = Folder(challenge.rules, read_materials(connection, challenge.id))
    follows_usage = challenge.rules.live and challenge.labels.public is not None
    return (
        folder if challenge.split is None or follows_usage else folder.with_split(challenge.split)
    )


def for_next_term(folder: Folder, slug: str) -> tuple[Folder, list[str]]:
    """The same task under a new slug and with no dates, and what to know about it."""
    if slug == folder.rules.slug:
        raise Refusal("bad_request", f"--as: expected another slug than {slug}.")
    values = folder.rules.model_dump(exclude_defaults=True, exclude=set(DATES)) | {"slug": slug}
    notes = [
        "It has no dates. Its labels are the same, and last term's reports gave away a little."
    ]
    if folder.rules.join_code:
        values["join_code"] = new_join_code()
        notes.append("It has a new join code.")
    if folder.rules.shows_all_rows:
        del values["public_fraction"]
        notes.append("Its rounds keep rows back for the final. To undo that: public_fraction = 1")
    # A sealed challenge starts with all of its rows. Live play keeps last term's public ones.
    files = {p: data for p, data in folder.files.items() if p != SPLIT or folder.rules.live}
    return Folder(check(values, "--as"), files), notes


def missing_split(course: Course, actor: Actor, folder: Folder) -> bytes | None:
    """The file that an added folder needs, for offline scoring to use the server's public rows."""
    actor.require_instructor()
    stored = course.current(folder.rules.slug).split
    own = folder.final_split(folder.check())
    if stored is None or (own is not None and np.array_equal(own, stored)):
        return None
    return folder.with_split(stored).files[SPLIT]
