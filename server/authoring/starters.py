"""New challenge folders: a commented blank, or one made by splitting a table."""

import re
import secrets
from typing import Any

from scoring.metrics import METRICS
from server.challenges.folders import README, Folder
from server.challenges.rules import Rules, check

BLANK_PAGE = """Say here what groups predict, and which methods they may use.

This is Markdown, with formulas such as $\\hat{y} = f(x)$. The page adds the downloads, the
deadline and the ways to upload.
"""
TABLE_PAGE = """Predict `{target}` for each of the {rows:,} rows of `test.csv`, after learning from
`train.csv`. The score is the {title}.

Hand in `pred_<codename>.csv`, laid out like `pred_sample.csv`, or a NumPy array in the order of
`test.csv` as `pred_<codename>.npy`.
"""


def blank(name: str, metric: str | None) -> Folder:
    return Folder(_rules(name, metric or "log_loss"), {README: BLANK_PAGE.encode()})


def from_table(
    name: str,
    table: bytes,
    target: str,
    metric: str | None,
    group_by: str | None,
    time: str | None,
    test_fraction: float,
) -> tuple[Folder, list[str]]:
    """The folder, and what the instructor should know about the split."""
    from server.authoring.splitting import split_table  # It imports scikit-learn.

    split = split_table(
        table,
        target,
        metric=METRICS[_rules(name, metric).metric] if metric else None,
        group_by=group_by,
        time=time,
        test_fraction=test_fraction,
        seed=secrets.randbits(32),
    )
    rules = _rules(
        name, split.metric.name, train_rows=split.train_rows, classes=split.classes or None
    )
    page = TABLE_PAGE.format(target=target, rows=split.test_rows, title=split.metric.title)
    summary = (
        f"{split.train_rows:,} training rows and {split.test_rows:,} test rows,"
        f" scored by {split.metric.title}."
    )
    if len(split.classes) == 2:
        summary += f" The positive class is {split.classes[-1]!r}."
        page += f"\nThe positive class is `{split.classes[-1]}`.\n"
    return Folder(rules, {**split.files, README: page.encode()}), [summary, *split.notes]


def _rules(name: str, metric: str, **more: Any) -> Rules:
    slug = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-_")[:64] or "challenge"
    title = re.sub(r"[-_]+", " ", name).strip() or "Challenge"
    values = {"slug": slug, "title": title[0].upper() + title[1:], "metric": metric, **more}
    return check(values, "init")
