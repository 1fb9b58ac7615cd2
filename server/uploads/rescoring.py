"""Scores and standings under changed labels, rows or deadlines, worked out while uploads go on."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection

from scoring.metrics import Floats, Values
from scoring.refusal import Refusal
from server.challenges.challenge import Challenge, Subset, is_current, touch_board
from server.course.course import Course
from server.groups import groups
from server.groups.groups import Group
from server.store import site, tables
from server.store.tables import new_id
from server.uploads import records, recounting, scores, standing
from server.uploads.incoming import Read, read_again
from server.uploads.recounting import UNREAD, terms_of
from server.uploads.scores import Scores
from server.uploads.standing import Standing, Terms
from server.uploads.upload import Upload


@dataclass(frozen=True)
class _Recounted:
    group: Group
    stored: list[Upload]
    standing: Standing
    decided: list[Upload]


class Rescoring:
    """Takes a challenge's uploads from `old` to `new`, which is not stored yet.

    `prepare` does the long work, and only reads. `store` then has only what came since to do. With
    a slow metric it leaves those unscored, so `unscored.catch_up` must follow.
    """

    def __init__(self, old: Challenge, new: Challenge) -> None:
        self._old = old
        self._new = new
        self._corrected = new.labels_digest != old.labels_digest
        self._rescores = self._corrected or _stored_scores(new) != _stored_scores(old)
        self._needed = self._rescores or _counting(new) != _counting(old)
        self._score: Callable[[Challenge, Values], Scores] = scores.of
        self._groups: dict[str, _Recounted] = {}
        # These are by the upload's id.
        self._scores: dict[str, Scores] = {}
        self._unfit: dict[str, Refusal] = {}
        self._values_digests: dict[str, str] = {}  # Only files that were read again have one.

    def prepare(self, course: Course) -> None:
        """Refuses, naming the upload, if one that can count does not fit."""
        for _ in range(2 if self._needed else 0):  # The second pass takes what came in the first.
            with course.read() as connection:
                if not is_current(connection, self._old):
                    return
                self._catch_up(connection)

    def store(self, connection: Connection) -> None:
        if not self._needed:
            return
        self._score = scores.if_quick
        recounted = self._catch_up(connection)
        stored = [upload for one in recounted for upload in one.stored]
        if self._rescores:
            kept = {upload.id: self._scores.get(upload.id, Scores()) for upload in stored}
            scores.replace_all(connection, self._new, kept)
        if self._values_digests:
            # Their new values are too large for one turn. `keep_old_values` stores them later.
            records.forget_values(connection, self._values_digests)
            site.put(connection, UNREAD, new_id())
        changed = [upload for one in recounted for upload in set(one.decided) - set(one.stored)]
        records.store_verdicts(connection, changed)
        for one in recounted:
            if one.group._replace(**one.standing._asdict()) != one.group:
                groups.store(connection, one.group, **one.standing._asdict())
        touch_board(connection, self._new)

    def _catch_up(self, connection: Connection) -> list[_Recounted]:
        by_group = records.by_group(connection, self._old)
        recounted = []
        for group in groups.of_challenge(connection, self._old):
            stored = by_group[group.id]
            known = self._groups.get(group.id)
            if known is None or known.group != group or known.stored != stored:
                known = self._recount(connection, group, stored)
                self._groups[group.id] = known
            recounted.append(known)
        return recounted

    def _recount(self, connection: Connection, group: Group, stored: list[Upload]) -> _Recounted:
        terms = terms_of(self._new, group)
        if not self._rescores:
            result, decided = recounting.decide(connection, self._old, group, stored, terms)
            return _Recounted(group, stored, result, decided)
        own = {upload.id: self._rescore(connection, group, upload) for upload in stored}

        def on(subset: Subset) -> dict[str, float]:
            return {k: one.by_subset[subset] for k, one in own.items() if subset in one.by_subset}

        def read(upload_id: str) -> Floats | None:
            if self._new.task.metric.is_custom:
                return own[upload_id].evidence
            if upload_id in self._values_digests:
                return self._read_again(connection, upload_id, "the stored file").values
            return records.read_values(connection, self._old, upload_id)

        result, decided = standing.decide(
            stored,
            terms,
            on(Subset.PUBLIC),
            read,
            rescored=self._corrected,
            private_scores=on(Subset.PRIVATE),
        )
        return _Recounted(group, stored, result, decided)

    def _rescore(self, connection: Connection, group: Group, upload: Upload) -> Scores:
        """A held or excluded upload that does not fit has no scores, until it comes to count."""
        if upload.id not in self._scores and upload.id not in self._unfit:
            try:
                self._scores[upload.id] = self._score(self._new, self._values(connection, upload))
            except Refusal as refusal:
                self._note_unfit(connection, upload, refusal)
        unfit = self._unfit.get(upload.id)
        if unfit and not (upload.held or upload.excluded):
            raise Refusal(
                unfit.code,
                f"Nothing was changed, because {group.codename}'s upload {upload.filename} does"
                f" not fit the new labels, rows or metric, and is not excluded. {unfit}",
            )
        return self._scores.get(upload.id, Scores())

    def _note_unfit(self, connection: Connection, upload: Upload, refusal: Refusal) -> None:
        """One that never had a score loses nothing, so it does not stand in the way of labels."""
        old = self._old
        own = tables.uploads.c.id == upload.id
        had_a_score = any(scores.where(connection, old, subset, own) for subset in Subset)
        if had_a_score or not old.labels_digest or self._new.labels.are_pending:
            self._unfit[upload.id] = refusal
        else:
            cause = f"It does not fit the labels. {refusal}"
            self._scores[upload.id] = Scores(failures={s.value: cause for s in self._new.parts})

    def _values(self, connection: Connection, upload: Upload) -> Values:
        if self._old.labels_digest and self._old.task_digest == self._new.task_digest:
            values = records.read_values(connection, self._old, upload.id)
            if values is not None:
                return values
        if not self._corrected and upload.read_for is None:
            raise records.unreadable()
        read = self._read_again(connection, upload.id, upload.filename)
        self._values_digests[upload.id] = read.values_digest
        return read.values

    def _read_again(self, connection: Connection, upload_id: str, filename: str) -> Read:
        return read_again(self._new, records.read_file(connection, upload_id), filename)


def _stored_scores(challenge: Challenge) -> tuple[object, ...]:
    """What decides an upload's stored scores, beside the labels and the metric."""
    if not challenge.rules.live:
        return (*challenge.parts,)
    also = [(metric.name, metric.is_custom and metric.formula) for metric in challenge.task.also]
    # The Ladder's evidence rests on resamples, which draw whole clusters.
    clusters = challenge.labels.clusters if challenge.task.metric.is_custom else None
    return *challenge.parts, also, None if clusters is None else clusters.tobytes()


def _counting(challenge: Challenge) -> tuple[Terms, int]:
    """The terms that decide which uploads are late, and how many choices hold."""
    return terms_of(challenge)._replace(public=None), challenge.rules.choices
