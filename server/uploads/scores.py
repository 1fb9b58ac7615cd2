"""An upload's scores: working them out, storing them, and reading them back.

A custom metric may give none. The upload is then kept with the cause, which only staff may see.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from sqlalchemy import ColumnElement, Connection, delete, insert, select

from scoring import ladder
from scoring.custom.functions import Failure
from scoring.measuring import further_scores
from scoring.metrics import Floats, Values
from server.challenges.challenge import Challenge, Subset
from server.store.tables import failures, groups, ladder_evidence, scores, uploads

CHECK = "check"  # A failure is of this step, or of scoring a subset.

# This is built once, because building a statement takes longer than running it.
_ADD = insert(scores).inline()


@dataclass
class Scores:
    by_subset: dict[Subset, float] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # These are the causes, by step.
    also: dict[str, float] = field(default_factory=dict)  # The live board shows these.
    evidence: Floats | None = None  # The Ladder compares this, if the metric is a custom one.


def of(challenge: Challenge, values: Values, subsets: Iterable[Subset] | None = None) -> Scores:
    """With a custom metric this can take long, so it is never called in the writers' turn."""
    found = Scores()
    for subset in challenge.parts if subsets is None else subsets:
        part = challenge.parts[subset]
        try:
            score = part.score(values)
        except Failure as failure:
            found.failures[subset.value] = str(failure)
            continue
        found.by_subset[subset] = score
        if subset is Subset.PUBLIC and challenge.rules.live:
            found.also = further_scores(part, part.scored(values)) if part.task.also else {}
            if part.metric.is_custom and challenge.rules.feedback == "ladder":
                found.evidence = ladder.evidence(part, values, score)
    return found


def if_quick(challenge: Challenge, values: Values) -> Scores:
    """For the writers' turn. What it leaves out, `unscored.catch_up` brings afterwards."""
    return Scores() if challenge.scores_slowly else of(challenge, values)


def add(connection: Connection, challenge: Challenge, new: Mapping[str, Scores]) -> None:
    """`new` goes by the upload's id."""
    metric = challenge.rules.metric
    rows: list[dict[str, object]] = []
    for upload_id, one in new.items():
        key: dict[str, object] = {"upload_id": upload_id}
        for subset, value in one.by_subset.items():
            rows.append(key | {"metric": metric, "subset": subset.value, "value": value})
        for name, value in one.also.items():
            rows.append(key | {"metric": name, "subset": Subset.PUBLIC.value, "value": value})
        for step, message in one.failures.items():
            connection.execute(insert(failures), key | {"step": step, "message": message})
        if one.evidence is not None:
            data = one.evidence.astype("<f8").tobytes()
            connection.execute(insert(ladder_evidence), key | {"data": data})
    if rows:
        connection.execute(_ADD, rows)


def complete(connection: Connection, challenge: Challenge, upload_id: str, more: Scores) -> None:
    """Add scores on subsets that an upload had none on."""
    steps = [*(subset.value for subset in more.by_subset), *more.failures]
    earlier = delete(failures).filter_by(upload_id=upload_id)
    connection.execute(earlier.where(failures.c.step.in_(steps)))
    add(connection, challenge, {upload_id: more})


def replace_all(connection: Connection, challenge: Challenge, new: Mapping[str, Scores]) -> None:
    own = select(uploads.c.id).join(groups).where(groups.c.challenge_id == challenge.id)
    for table in (scores, failures, ladder_evidence):
        connection.execute(delete(table).where(table.c.upload_id.in_(own)))
    add(connection, challenge, new)


def where(
    connection: Connection, challenge: Challenge, subset: Subset, *only: ColumnElement[bool]
) -> dict[str, float]:
    """Exact scores by the challenge's metric, by upload."""
    query = (
        select(scores.c.upload_id, scores.c.value)
        .select_from(groups.join(uploads).join(scores))
        .where(groups.c.challenge_id == challenge.id, *only)
        .where(scores.c.metric == challenge.rules.metric, scores.c.subset == subset.value)
    )
    return dict(connection.execute(query).all())


def failures_where(
    connection: Connection, challenge: Challenge, *only: ColumnElement[bool]
) -> dict[str, dict[str, str]]:
    """The causes by upload, and then by step. They may quote labels."""
    query = (
        select(failures)
        .select_from(groups.join(uploads).join(failures))
        .where(groups.c.challenge_id == challenge.id, *only)
        .order_by(failures.c.upload_id, failures.c.step)
    )
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for row in connection.execute(query):
        found[row.upload_id][row.step] = row.message
    return dict(found)


def read_evidence(connection: Connection, upload_id: str) -> Floats | None:
    data = connection.scalar(select(ladder_evidence.c.data).filter_by(upload_id=upload_id))
    return None if data is None else np.frombuffer(data, "<f8")
