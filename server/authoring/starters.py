"""New challenge folders: a commented blank, one with a script, or one made by splitting a table."""

import inspect
import re
import secrets
import textwrap
from typing import Any

from scoring.custom import scikit
from scoring.custom.functions import SCRIPT, SKLEARN
from scoring.refusal import Refusal
from server.authoring.examples import EXAMPLES, STARTER, Example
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


def blank(name: str, metric: str | None) -> tuple[Folder, list[str]]:
    """The folder, and what the instructor has yet to do."""
    if metric == SCRIPT:
        folder, notes = _with_script(name, STARTER)
        write = f"Write your metric in {SCRIPT}, and say in challenge.toml what it takes."
        return folder, [write, *notes]
    folder = Folder(_rules(name, metric or "log_loss"), {README: BLANK_PAGE.encode()})
    if metric and metric.startswith(SCRIPT):
        raise Refusal("bad_request", f"Give --metric {SCRIPT}, and then write {metric} in it.")
    if metric and metric.startswith(SKLEARN):
        return folder, _left_to_say(metric.removeprefix(SKLEARN))
    return folder, []


def from_example(name: str, example: str) -> tuple[Folder, list[str]]:
    if example not in EXAMPLES:
        raise Refusal(
            "bad_request", f"Expected an example of {', '.join(EXAMPLES)}, not {example!r}."
        )
    return _with_script(name, EXAMPLES[example])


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

    if metric and metric.startswith(SCRIPT):
        raise Refusal(
            "bad_request",
            f"A split needs a metric that is built in or {SKLEARN}NAME. Choose one that takes the"
            f" same predictions as yours. Then copy in the {SCRIPT} that `init OTHER --metric"
            f" {SCRIPT}` writes, and set `metric`, `takes` and `higher_is_better`.",
        )
    split = split_table(
        table,
        target,
        metric=Folder(_rules(name, metric), {}).metric() if metric else None,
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
    notes = [summary, *split.notes]
    if rules.metric.startswith(SKLEARN):
        notes += _left_to_say(rules.metric.removeprefix(SKLEARN))
    return Folder(rules, {**split.files, README: page.encode()}), notes


def _left_to_say(function: str) -> list[str]:
    """What challenge.toml must, or may, say of a function of scikit-learn."""
    known = scikit.describe(function)
    notes = []
    if known.takes is None:
        notes.append(f"Set `takes` in challenge.toml: {function} does not say what it takes.")
    if known.higher_is_better is None:
        notes.append(f"Set `higher_is_better` in challenge.toml: {function} does not say.")
    for name, default in known.defaults.items():
        if default is inspect.Parameter.empty:
            notes.append(f"Set `metric_args` in challenge.toml: {function} needs `{name}`.")
    return notes


def _with_script(name: str, example: Example) -> tuple[Folder, list[str]]:
    rules = _rules(name, SCRIPT, **example.rules)
    files = {SCRIPT: example.script, README: f"{BLANK_PAGE}\n{example.page}".encode()}
    lines = textwrap.indent(example.labels.rstrip(), "  ")
    note = f"{SCRIPT} scores by {rules.metric_title}. A y_test.csv for it begins like this:"
    return Folder(rules, files), [note, lines]


def _rules(name: str, metric: str, **more: Any) -> Rules:
    slug = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-_")[:64] or "challenge"
    title = re.sub(r"[-_]+", " ", name).strip() or "Challenge"
    values = {"slug": slug, "title": title[0].upper() + title[1:], "metric": metric, **more}
    return check(values, "init")
