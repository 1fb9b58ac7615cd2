"""What a folder may change of an installed challenge, and how the change is told."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scoring.parts import Mask, one_number_a_row
from scoring.read.doubts import refuse_doubtful
from scoring.refusal import Refusal
from scoring.task import Labels, Task
from scoring.weights import Indices
from scoring.wording import listed
from server.challenges import lifecycle, times
from server.challenges.challenge import Challenge, Material, labels_digest
from server.challenges.folders import LABEL_FILES, SPLIT, Folder
from server.challenges.rules import MIN_JOIN_CODE, Rules

BINS = 5  # A regression's labels are compared in so many bins of equal size.
MAX_ASSOCIATION = 0.25  # Labels with a higher Cramér's V to the old ones are not a new test set.


@dataclass(frozen=True)
class Confirmed:
    """What the instructor has agreed to."""

    rescore: bool = False
    publish_now: bool = False


def updated(old: Challenge, folder: Folder, confirmed: Confirmed, *, uploads: int) -> Challenge:
    """The challenge as the folder makes it, or a refusal. Nothing is stored."""
    labels = folder.check()
    new = replace(
        old,
        rules=folder.rules,
        materials={p: Material(len(folder.files[p]), d) for p, d in folder.digests.items()},
        labels=labels,
        labels_digest=labels_digest(labels),
    )
    if new.labels_digest != old.labels_digest:  # Doubts about old labels must not block an edit.
        refuse_doubtful(labels)
    _check_published_rounds(old, new)
    if uploads:
        _check_uploads_fit(old, new, rescore=confirmed.rescore)
    return replace(new, split=_split(old, new, folder, uploads=uploads))


def reopens(old: Challenge, new: Challenge, now: float) -> bool:
    """Whether a new deadline opens a closed challenge. It is refused where that is not safe."""
    is_ahead = new.deadline is not None and new.deadline > now
    if old.closed_at is None or new.deadline == old.deadline or not is_ahead:
        return False
    if new.rules.shows_all_rows or not _are_associated(old.labels, new.labels):
        return True
    slug = old.slug
    raise Refusal(
        "bad_request",
        f"{slug} has ended, and its final scores may have been seen, so a new deadline does not"
        f" open it again. For a new term, give it a new slug (`labboard init DIR --from {slug} --as"
        f" NEW`). Or add new labels together with the deadline. To go on with the same rows and"
        f" groups, first run `{lifecycle.reopen_command(slug)}`, or reopen it in the console.",
    )


def check_rules(rules: Rules, old: Challenge | None, confirmed: Confirmed, now: float) -> None:
    """Refuse a new join code that is easy to guess, and a publication that nobody asked for."""
    code = rules.join_code
    if code and len(code) < MIN_JOIN_CODE and not (old and old.rules.join_code == code):
        raise Refusal(
            "bad_request",
            f"join_code: needs {MIN_JOIN_CODE} characters or more, since a short one is guessed"
            f" in seconds. This one has {len(code)}.",
        )
    if confirmed.publish_now or (old and old.closed_at is not None):
        return
    known = _automatic(old.rules) | {round.deadline for round in old.rounds} if old else set()
    if overdue := [deadline for deadline in _automatic(rules) - known if deadline < now]:
        when = times.spoken(times.local(min(overdue), rules.zone))
        raise Refusal(
            "bad_request",
            f"{when} has passed, so publish_at_deadline would publish the board at once, and shown"
            " scores cannot be taken back. Correct the time, or confirm with --publish-now (in the"
            " console, tick Publish now; in the API, send publish_now=true).",
        )


def describe(old: Challenge, new: Challenge) -> str:
    """Each change is named, since a folder that is added again also undoes the console's edits."""
    was = stored_rules(old.rules)
    now = stored_rules(new.rules)
    changes = []
    for key in Rules.model_fields:
        if was.get(key) == now.get(key):
            continue
        if key in ("join_code", "receipt", "classes"):  # Their values are secret or long.
            changes.append(key)
        elif key == "rounds":
            changes.append(f"rounds to {', '.join(now.get(key, ['none']))}")
        else:
            changes.append(f"{key} from {was.get(key, 'none')} to {now.get(key, 'none')}")
    if files := sorted(p for p, one in new.materials.items() if old.materials.get(p) != one):
        changes.append(f"stored {listed(files)}")
    if gone := sorted(old.materials.keys() - new.materials.keys()):
        changes.append(f"removed {listed(gone)}")
    if old.split is None and new.split is not None:
        changes.append(f"the final ranks on {new.ranked.rows:,} private rows")
    return "; ".join(changes) or "nothing differs"


def stored_rules(rules: Rules) -> dict[str, Any]:
    return rules.model_dump(mode="json", exclude_none=True)


def _automatic(rules: Rules) -> set[float]:
    """The deadlines that the site publishes by itself."""
    moments = [*(rules.rounds or ()), rules.deadline] if rules.publish_at_deadline else []
    return {moment.timestamp() for moment in moments if moment}


def _check_published_rounds(old: Challenge, new: Challenge) -> None:
    for publication in old.publications:
        deadline = publication.round.deadline
        position = old.round_position(deadline)
        if position and new.round_position(deadline) != position:
            raise Refusal(
                "bad_request",
                f"rounds: {old.rules.typed(times.local(deadline))} is published, so it must stay"
                f" as number {position}. To move it, first withdraw round {publication.number}.",
            )


def _check_uploads_fit(old: Challenge, new: Challenge, *, rescore: bool) -> None:
    was = old.task
    now = new.task
    if new.rules.feedback != old.rules.feedback:
        problem = f"feedback must stay {old.rules.feedback!r}. Use a new slug for other feedback"
    elif new.labels.are_pending and not old.labels.are_pending:
        problem = "it must keep its labels. `labboard init DIR --from SLUG` writes them out"
    elif now.rows != was.rows:
        problem = f"the labels must keep their {was.rows:,} rows, but these have {now.rows:,}"
    elif old.labels.are_pending and _leaves_classes_open(was, now, rescore=rescore):
        problem = (
            f"the classes must be as groups were told, {listed(was.classes, 12)}, and these are"
            f" {listed(now.classes, 12)}. List them in `classes` in the order that groups meant,"
            " the positive one last, and confirm with --rescore"
        )
    elif was.ids and now.ids and was.ids != now.ids:
        problem = "the labels must keep their ids and order: files without ids go by position"
    elif old.rounds and old.rules.shows_all_rows and not new.rules.shows_all_rows:
        problem = "public_fraction must stay 1: its boards have shown scores on every row"
    elif new.labels_digest != old.labels_digest and not (rescore or old.labels.are_pending):
        problem = (
            "other labels or another metric change their scores. Confirm with --rescore"
            " (in the console, tick Rescore; in the API, send rescore=true)"
        )
    else:
        return
    raise Refusal("bad_request", f"{old.slug} has uploads, so {problem}.")


def _leaves_classes_open(was: Task, now: Task, *, rescore: bool) -> bool:
    """Probabilities that came before the labels are for the classes that were announced."""
    has_changed = was.metric.takes == "probabilities" and now.classes != was.classes
    return has_changed and not (now.classes_are_listed and rescore)


def _split(old: Challenge, new: Challenge, folder: Folder, *, uploads: int) -> Mask | None:
    """The public rows stay as they are, once a group may have seen a score on them."""
    if old.split is None or new.rules.shows_all_rows:
        return folder.split(new.labels)
    given = folder.split(new.labels) if SPLIT in folder.files else new.labels.public
    if given is None:
        same = new.rules.public_fraction == old.rules.public_fraction
    else:
        same = np.array_equal(old.split, given)
    if uploads and not same:
        raise Refusal(
            "bad_request",
            f"{old.slug} has uploads, so its public rows must stay. Restore public_fraction,"
            f" the Usage column or {SPLIT}.",
        )
    same_labels = all(old.materials.get(name) == new.materials.get(name) for name in LABEL_FILES)
    same_source = same and same_labels and new.rules.live == old.rules.live
    return old.split if uploads or same_source else folder.split(new.labels)


def _are_associated(old: Labels, new: Labels) -> bool:
    """Whether these are the same test set, corrected or coded otherwise, and not a new one.

    With few rows for each class, chance alone passes the limit. That errs towards refusing.
    """
    if old.task.rows != new.task.rows:
        return False
    if new.are_pending:
        return True  # The old ones could still be brought back.
    before = np.unique(_categories(old), return_inverse=True)[1]
    after = np.unique(_categories(new), return_inverse=True)[1]
    counts = np.zeros((before.max() + 1, after.max() + 1))
    np.add.at(counts, (before, after), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(after)
    chi_squared = ((counts - expected) ** 2 / expected).sum()
    return bool(chi_squared >= MAX_ASSOCIATION**2 * len(after) * (min(counts.shape) - 1))


def _categories(labels: Labels) -> Indices:
    y = one_number_a_row(labels.y)
    if labels.task.classes:
        return y.astype(np.intp)
    return np.sort(y).searchsorted(y) * BINS // len(y)
