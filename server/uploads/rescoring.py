"""Scores and standings under changed labels, rows or deadlines, worked out while uploads go on."""

from dataclasses import dataclass

from sqlalchemy import Connection

from scoring.metrics import Floats
from scoring.refusal import Refusal
from server.challenges.challenge import Challenge, Subset, is_current, touch_board
from server.course.course import Course
from server.groups import groups
from server.groups.groups import Group
from server.store import site
from server.store.tables import new_id
from server.uploads import records, standing
from server.uploads.incoming import Scored, read_and_score, scores_of
from server.uploads.recounting import UNREAD, terms_of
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

    `prepare` does the long work, and only reads. `store` then has only what came since to do.
    """

    def __init__(self, old: Challenge, new: Challenge) -> None:
        self._old = old
        self._new = new
        self._corrected = new.labels_digest != old.labels_digest
        self._rescores = self._corrected or new.parts.keys() != old.parts.keys()
        self._needed = self._rescores or _lateness(new) != _lateness(old)
        self._groups: dict[str, _Recounted] = {}
        # These are by the upload's id.
        self._scores: dict[str, dict[Subset, float]] = {}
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
        recounted = self._catch_up(connection)
        stored = [upload for one in recounted for upload in one.stored]
        if self._rescores:
            scores = {upload.id: self._scores.get(upload.id, {}) for upload in stored}
            records.replace_all_scores(connection, self._new, scores)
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
        public_scores: dict[str, float] = {}
        if self._rescores:
            for upload in stored:
                scores = self._rescore(connection, group, upload)
                if Subset.PUBLIC in scores:
                    public_scores[upload.id] = scores[Subset.PUBLIC]
        elif terms.public:
            own = records.of_group(group)
            public_scores = records.scores_where(connection, self._old, Subset.PUBLIC, own)

        def read_values(upload_id: str) -> Floats | None:
            if upload_id in self._values_digests:
                return self._read_again(connection, upload_id, "the stored file").values
            return records.read_values(connection, self._old, upload_id)

        result, decided = standing.decide(
            stored, terms, public_scores, read_values, rescored=self._corrected
        )
        return _Recounted(group, stored, result, decided)

    def _rescore(self, connection: Connection, group: Group, upload: Upload) -> dict[Subset, float]:
        """A held or excluded upload that does not fit has no scores, until it comes to count."""
        if upload.id not in self._scores and upload.id not in self._unfit:
            try:
                self._scores[upload.id] = self._new_scores(connection, upload)
            except Refusal as refusal:
                self._unfit[upload.id] = refusal
        unfit = self._unfit.get(upload.id)
        if unfit and not (upload.held or upload.excluded):
            raise Refusal(
                unfit.code,
                f"Nothing was changed, because {group.codename}'s upload {upload.filename} does"
                f" not fit the new labels, rows or metric, and is not excluded. {unfit}",
            )
        return self._scores.get(upload.id, {})

    def _new_scores(self, connection: Connection, upload: Upload) -> dict[Subset, float]:
        if self._old.labels_digest and self._old.task_digest == self._new.task_digest:
            values = records.read_values(connection, self._old, upload.id)
            if values is not None:
                return scores_of(self._new, values)
        if not self._corrected:
            raise records.unreadable()
        scored = self._read_again(connection, upload.id, upload.filename)
        self._values_digests[upload.id] = scored.values_digest
        return scored.scores

    def _read_again(self, connection: Connection, upload_id: str, filename: str) -> Scored:
        return read_and_score(self._new, records.read_file(connection, upload_id), filename)


def _lateness(challenge: Challenge) -> Terms:
    """The terms that decide which uploads are late."""
    return terms_of(challenge)._replace(public=None)
