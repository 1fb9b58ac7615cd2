"""Each page, in each of its states: accessible, narrow enough for a phone, with no dead link."""

from pathlib import Path
from urllib.parse import unquote, urldefrag

import numpy as np
import pytest

from tests.browser.gestures import file, press, reads, upload
from tests.harness import guess, labels, npy

pytestmark = pytest.mark.slow
AXE = (Path(__file__).parent / "vendor" / "axe.min.js").read_text("utf-8")
Y = labels(rows=1000)
HANDOUT = r"""# Overview

### A level too deep

A prize of $5, a fine of $10, and $\sum_i x_i$. See [the task](#task-1-fit) and [x](files/x.txt).

## Task 1: Fit

$$\begin{aligned} a &= \color{red} b + c + d + e + f + g + h + i + j + k + l + m \end{aligned}$$

| left | right |
| :-- | --: |
| a_long_name_that_cannot_break_at_all_on_a_phone_of_any_kind | 2 |

![a plot elsewhere](https://example.invalid/plot.png)

```python
model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=1000)).fit(X, y)
```
"""
NAMES = ["otter", "<b>x", "W" * 64, "نجمة", "🦦", "heron"]
PUBLIC = ["", "/leaderboard", "/group"]
TABS = ["", "/groups", "/enrolment", "/materials", "/settings", "/preview"]
PAGES = [
    *["/", "/docs", "/self-check/", "/nothing", "/challenges/rounds/leaderboard?view=projector"],
    *[f"/challenges/{slug}{tab}" for slug in ("rounds", "ended", "empty") for tab in PUBLIC],
    *[f"/challenges/{slug}/group" for slug in ("live", "classes", "values")],
    *["/challenges/live/leaderboard", "/challenges/later"],
    *["/challenges/columns", "/challenges/columns/leaderboard", "/challenges/pending"],
    *["/challenges/columns/leaderboard?view=projector", "/admin/challenges/columns/settings"],
    "/admin/challenges/pending/materials",
    *["/admin", "/admin/new", "/admin/audit"],
    *[f"/admin/challenges/rounds{tab}" for tab in TABS],
    *[f"/admin/challenges/empty{tab}" for tab in ("", "/groups", "/preview")],
    "/admin/challenges/rounds/group?group=otter&scores=true",
]


@pytest.fixture(scope="module")
def keys(served):
    """Fills the site. Returns otter's key for each challenge."""
    files = {"README.md": HANDOUT.encode(), "files/x.txt": b"x"}
    files["baselines/Class prior.npy"] = npy(Y * 0 + 0.5)
    served.create(Y, files, slug="rounds", deadline="2099-02-09T21:00:00-08:00")
    served.create(Y, slug="empty", join_code="told in class")
    served.create(Y, files, slug="later", opens="2099-01-01T00:00:00Z")
    for slug in ("live", "ended"):
        served.create(Y, files, slug=slug, feedback="live", enrolment="open")
    served.create(Y, slug="classes", metric="f1")
    served.create(Y * 3.5, slug="values", metric="mse")
    also = "accuracy, f1, brier, roc_auc, sklearn:matthews_corrcoef"
    served.create(Y, files, slug="columns", feedback="live", enrolment="open", also=also, choices=2)
    later = {"rows": 50, "id": "country, year", "target": f"warmth, {'W' * 64}", "metric": "mse"}
    assert served.admin(
        "POST", "/challenges", data=later | {"slug": "pending", "title": "Rain"}
    ).is_success
    keys = {}
    for slug in ("rounds", "live", "ended", "classes", "values", "columns"):
        shape = np.round if slug == "classes" else np.asarray
        for n, name in enumerate(NAMES):
            reply = served.upload(slug, name, shape(guess(Y, 1 - n / 50, n)), estimate=0.4 + n / 99)
            keys.setdefault(slug, reply.json()["key"])
        served.upload(slug, "otter", shape(guess(Y, 0.9, 9)), keys[slug], note="Second try")
    served.upload("rounds", "otter", guess(Y, 2))  # held
    served.upload("rounds", "otter", Y[:9], keys["rounds"])  # refused
    for slug in ("rounds", "rounds", "ended", "classes", "values", "columns"):
        final = slug != "rounds"
        assert served.admin("POST", f"/challenges/{slug}/publications?final={final}").is_success
    return keys


def check(page):
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    page.evaluate(AXE)
    for scheme, width in (("light", 1280), ("dark", 360)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")
        faults = [(v["id"], node["html"]) for v in found["violations"] for node in v["nodes"]]
        assert not faults, scheme


@pytest.mark.parametrize("path", PAGES)
def test_a_page(served, open_page, keys, path):
    page = open_page("/healthz", instructor=True)
    page.context.add_cookies(
        [
            {
                "name": "labboard_key",
                "value": key,
                "domain": "127.0.0.1",
                "path": f"/challenges/{s}",
            }
            for s, key in keys.items()
        ]
    )
    if path.endswith("/leaderboard"):  # so that the reader's row is marked
        page.goto(path.removesuffix("/leaderboard"))
    assert page.goto(path).status == (404 if path == "/nothing" else 200)
    if path == "/docs":  # A script draws most of this page.
        reads(page, "/healthz")
    check(page)
    for link in set(page.evaluate("[...document.links].filter(a => !a.hidden).map(a => a.href)")):
        address, anchor = urldefrag(link)
        if address == page.url:
            assert not anchor or page.locator(f'[id="{unquote(anchor)}"]').count() == 1, link
        elif address.startswith(served.url):
            assert page.context.request.get(address).ok, link


def test_the_pages_that_answer_a_form(open_page, keys):
    page = open_page("/challenges/live")
    upload(page, "pred_newt.npy", Y[:9])
    reads(page, "Not accepted")
    check(page)
    upload(page, "pred_newt.npy", Y)
    reads(page, "Save your group's key")
    check(page)

    page.goto("/admin/login?code=spent")
    check(page)
    page = open_page("/admin/challenges/live/enrolment", instructor=True)
    page.get_by_label("The roster").set_input_files(file("roster.csv", b"name\nJo\nAl\n"))
    press(page, "Enrol the roster")
    reads(page, "New keys")
    check(page)
    page.goto("/admin/challenges/live/group?group=otter")
    press(page, "Remove…")
    reads(page, "for good?")
    check(page)


@pytest.mark.parametrize("name", ["export.html", "grades.html"])
def test_a_static_export(served, open_page, keys, tmp_path, name):
    (tmp_path / name).write_bytes(served.admin("GET", f"/challenges/ended/{name}").content)
    page = open_page((tmp_path / name).as_uri())
    reads(page, "<b>x")
    check(page)
