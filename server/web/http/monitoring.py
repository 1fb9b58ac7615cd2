"""Prometheus metrics. They count requests and uploads, and never touch a score."""

from functools import cache

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector, generate_latest
from starlette.types import Scope

from server.course.course import Course
from server.views import overview

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)
_SECONDS = Histogram(
    "labboard_request_seconds",
    "Requests that this process answered.",
    ["route", "status"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10),
    registry=REGISTRY,
)
_GROUPS = Gauge("labboard_groups", "Groups that have uploaded.", ["challenge"], registry=REGISTRY)


def observe(scope: Scope, status: int, seconds: float) -> None:
    # By the route's name: paths are made by clients, and would grow the series without end.
    _series(getattr(scope.get("route"), "name", "none"), status).observe(seconds)


def exposition(course: Course) -> bytes:
    counts = overview.group_counts(course)
    _GROUPS.clear()
    for slug, count in counts.items():
        _GROUPS.labels(slug).set(count)
    return generate_latest(REGISTRY)


@cache
def _series(route: str, status: int) -> Histogram:
    return _SECONDS.labels(route, status)
