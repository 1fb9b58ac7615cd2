"""`labboard score` and `labboard import` agree on any export."""

import io
import itertools
import zipfile
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.metrics import log_loss

from server.authoring import installing
from server.challenges import folders
from server.platforms import imports, offline
from tests.harness import gradescope_zip, guess, labels, npy, write_folder
from tests.server.databases import sqlite_only
from tests.server.term import DAY, HOUR, STAFF, START, canvas_zip, iso, with_usage

ROWS = 120
Y = labels(rows=ROWS)
VALUES = [guess(Y, skill, seed) for seed, skill in enumerate((0.2, 0.4, 1.5, 3))]
A, B, C, _ = FILES = [npy(values) for values in VALUES]
BAD = npy(VALUES[0][:7])
NAMES = ["pred_otter.npy", "pred_otter.npy", "pred_otter-1.npy", "pred_heron.npy", "submission.npy"]
DEADLINE = START - DAY
SLUGS = (f"lab{number}" for number in itertools.count())

# A hand-in is its students, its hours after the deadline, its file's name and its bytes.
handins = st.tuples(
    st.lists(st.integers(0, 3), min_size=1, max_size=2, unique=True),
    st.sampled_from([-3, -2, -2, -1, 0, 1, 2]),
    st.sampled_from(NAMES),
    st.sampled_from([*FILES, *FILES, BAD]),
)


def canvas(path, handins):
    return canvas_zip(path, [(who[0], hours > 0, name, data) for who, hours, name, data in handins])


def gradescope(path, handins):
    entries = []
    for who, hours, name, data in handins:
        at = datetime.fromtimestamp(DEADLINE + hours * HOUR, UTC)
        entries.append(([f"Student {n}" for n in who], f"{at:%Y-%m-%d %H:%M:%S}", {name: data}))
    return gradescope_zip(path, entries)


def moodle(path, handins):
    with zipfile.ZipFile(path, "w") as archive:
        for number, (who, _, name, data) in enumerate(handins):
            folder = f"Student {who[0]}_{who[0]}_assignsubmission_file"
            archive.writestr(f"{folder}/{number}/{name}", data)
    return path


def plain(path, handins):
    with zipfile.ZipFile(path, "w") as archive:
        for number, (_, _, name, data) in enumerate(handins):
            archive.writestr(f"folder {number}/{name}", data)
    return path


def install(term, parent, feedback="sealed", *, usage=False):
    slug = next(SLUGS)
    files = with_usage(Y, np.arange(ROWS) % 2 == 0) if usage else {}
    rules = {"feedback": feedback, "deadline": iso(DEADLINE)}
    folder = write_folder(parent / slug, slug, Y, files, **rules)
    installing.add(term.course, STAFF, folders.read(folder))
    term.slug = slug
    return folder


def agree(term, folder, export):
    """Import the export, and check the result against offline scoring. Returns the grades."""
    scored = offline.score(folder, [export], None, now=term.now)
    imported = term.do(imports.from_path, export)
    assert scored.grades == term.grades()
    assert scored.board.entries == term.preview().entries
    return scored, imported


class Stop(Exception):
    pass


@sqlite_only
@pytest.mark.parametrize("layout", [canvas, gradescope, moodle, plain])
@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck))
@given(
    handins=st.lists(handins, min_size=1, max_size=8),
    feedback=st.sampled_from(["sealed", "live", "ladder"]),
    usage=st.booleans(),
)
def test_they_give_the_same_board_grades_and_report(
    term, tmp_path, layout, handins, feedback, usage
):
    folder = install(term, tmp_path, feedback, usage=usage)
    export = layout(folder / "export.zip", handins)
    scored, imported = agree(term, folder, export)
    assert [(line.file, line.codename, line.outcome) for line in scored.lines] == [
        (line.file, line.codename, line.outcome) for line in imported.lines
    ]
    before = term.overview()
    agree(term, folder, export)
    assert term.overview() == before


@sqlite_only
@pytest.mark.parametrize("layout", [canvas, gradescope, moodle, plain])
@settings(derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck))
@given(handins=st.lists(handins, min_size=2, max_size=8), stop=st.integers(1, 7))
def test_they_agree_when_the_import_was_stopped_halfway_and_run_again(
    term, tmp_path, layout, handins, stop
):
    def progress(_what, done, _total):
        if done == stop:
            raise Stop

    folder = install(term, tmp_path)
    export = layout(folder / "export.zip", handins)
    with suppress(Stop):
        term.do(imports.from_path, export, progress)
    agree(term, folder, export)


def scores(scored):
    return [(row["status"], row["score"]) for row in scored.grades]


@pytest.mark.parametrize("again", ["pred_otter.npy", "pred_otter-2.npy"])
def test_on_canvas_a_file_that_is_handed_in_again_counts_again(term, tmp_path, again):
    folder = install(term, tmp_path)
    sent = [
        (0, False, "pred_otter.npy", A),
        (0, False, "pred_otter-1.npy", B),
        (0, False, again, A),
    ]
    for count in (1, 2, 3):  # Each export has what the last one had, and one more.
        scored, _ = agree(term, folder, canvas_zip(tmp_path / f"{count}.zip", sent[:count]))
    assert scores(scored) == [("on time", pytest.approx(log_loss(Y, VALUES[0])))]


def test_on_canvas_a_late_copy_does_not_make_a_partners_punctual_one_late(term, tmp_path):
    folder = install(term, tmp_path)
    sent = [(0, True, "pred_otter.npy", A), (1, False, "pred_otter.npy", A)]
    scored, _ = agree(term, folder, canvas_zip(tmp_path / "export.zip", sent))
    assert scores(scored) == [("on time", pytest.approx(log_loss(Y, VALUES[0])))] * 2


def test_in_live_play_the_best_public_file_counts_and_not_the_latest(term, tmp_path):
    folder = install(term, tmp_path, "live", usage=True)
    sent = [(0, False, "pred_otter.npy", C), (0, False, "pred_otter-1.npy", A)]
    scored, _ = agree(term, folder, canvas_zip(tmp_path / "export.zip", sent))
    assert scores(scored) == [("on time", pytest.approx(log_loss(Y[1::2], VALUES[2][1::2])))]


def test_scoring_two_exports_agrees_with_importing_one_after_the_other(term, tmp_path):
    folder = install(term, tmp_path)
    sent = [(0, False, "pred_otter.npy", A), (0, False, "pred_otter-1.npy", B)]
    exports = [canvas_zip(tmp_path / "new.zip", sent), canvas_zip(tmp_path / "old.zip", sent[:1])]
    for export in exports:
        term.import_file(io.BytesIO(export.read_bytes()))
    scored = offline.score(folder, exports, None, now=term.now)
    assert scored.grades == term.grades()
    assert scores(scored) == [("on time", pytest.approx(log_loss(Y, VALUES[1])))]
