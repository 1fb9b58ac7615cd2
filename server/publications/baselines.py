"""The baselines' scores. They are kept with the challenge, since a custom metric can be slow."""

from contextlib import suppress
from weakref import WeakKeyDictionary

from sqlalchemy import Connection

from scoring.board import Baseline, shown
from scoring.custom.functions import Failure
from scoring.measuring import as_shown, further_scores
from server.challenges.challenge import Challenge, Subset, read_baselines

_KEPT: WeakKeyDictionary[Challenge, dict[Subset, list[Baseline]]] = WeakKeyDictionary()


def scored(connection: Connection, challenge: Challenge, subset: Subset) -> list[Baseline]:
    """Best first, with no intervals. One that the metric fails on is left out."""
    kept = _KEPT.setdefault(challenge, {})
    if subset not in kept:
        part = challenge.parts[subset]
        found = []
        for name, values in read_baselines(connection, challenge).items():
            with suppress(Failure):
                also = as_shown(further_scores(part, part.scored(values)))
                found.append(Baseline(name, shown(part.score(values)), also=also))
        higher = part.metric.higher_is_better
        kept[subset] = sorted(found, key=lambda baseline: baseline.score, reverse=higher)
    return kept[subset]
