"""`labboard score` and `labboard import` agree on any export."""

import io
import itertools
import zipfile
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import HealthCheck, given, note, settings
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
junk = handins.map(lambda handin: (*handin[:3], BAD))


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


def blackboard(path, handins):
    with zipfile.ZipFile(path, "w") as archive:
        for second, (who, hours, name, data) in enumerate(handins):
            at = datetime.fromtimestamp(DEADLINE + hours * HOUR - second, UTC)
            archive.writestr(f"Lab_s{who[0]}_attempt_{at:%Y-%m-%d-%H-%M-%S}_{name}", data)
    return path


def anonymous(path, handins):
    with zipfile.ZipFile(path, "w") as archive:
        for number, (who, hours, name, data) in enumerate(handins, 500):
            archive.writestr(f"{'LATE_' * (hours > 0)}anon_aaaa{who[0]}_{number}_{name}", data)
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


def agree(term, folder, export, arranged=list):
    """Import the export, and check the result against offline scoring. Returns the grades."""
    scored = offline.score(folder, [export], None, now=term.now)
    imported = term.do(imports.from_path, export)
    assert arranged(scored.grades) == arranged(term.grades())
    assert scored.board.entries == term.preview().entries
    named = [row["name"] for row in scored.grades if row["name"]]
    assert len(named) == len(set(named))
    return scored, imported


class Stop(Exception):
    pass


@sqlite_only
@pytest.mark.parametrize("layout", [canvas, gradescope, moodle, blackboard, anonymous, plain])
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
@pytest.mark.parametrize("layout", [canvas, gradescope, moodle, anonymous, plain])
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


@sqlite_only
@pytest.mark.parametrize("layout", [canvas, gradescope, moodle, plain])
@settings(derandomize=True, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck))
@given(
    stages=st.lists(st.lists(handins | junk, min_size=1, max_size=3), min_size=2, max_size=4),
    feedback=st.sampled_from(["sealed", "sealed", "live", "ladder"]),
)
def test_they_agree_on_an_export_that_grows_between_imports(
    term, tmp_path, layout, stages, feedback
):
    folder = install(term, tmp_path, feedback)
    # A student's file with a codename hides one without, which the server has taken by then. So
    # here those without come from students of their own.
    sent = [
        (who if name.startswith("pred_") else [n + 4 for n in who], hours, name, data)
        for who, hours, name, data in itertools.chain(*stages)
    ]
    # What an export adds comes last in its order: by time on Gradescope, by student on Moodle.
    if layout is gradescope:
        sent.sort(key=lambda handin: handin[1])
        # The same file from the same students at the same instant would be one hand-in.
        sent = [(who, hours + n / 60, *rest) for n, (who, hours, *rest) in enumerate(sent)]
    if layout is moodle:
        sent.sort(key=lambda handin: handin[0])
    note([(*handin[:3], [*FILES, BAD].index(handin[3])) for handin in sent])
    for count in itertools.accumulate(map(len, stages)):
        term.wait(1)
        # A group lists first the member who was there first, even with only a junk file.
        export = layout(folder / f"{count}.zip", sent[:count])
        agree(term, folder, export, arranged=lambda rows: sorted(rows, key=repr))


@sqlite_only
@settings(derandomize=True, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck))
@given(
    sent=st.lists(st.tuples(st.booleans(), st.sampled_from(FILES)), min_size=2, max_size=5),
    data=st.data(),
)
def test_canvas_exports_count_the_same_file_in_any_order(term, tmp_path, sent, data):
    folder = install(term, tmp_path)
    sent.sort(key=lambda handin: handin[0])  # The late ones come last.
    exports = []
    for number, (late, content) in enumerate(sent, 10):
        name = f"ann{'_LATE' if late else ''}_1_{number}_pred_otter.npy"
        exports.append(folder / name)
        exports[-1].write_bytes(content)
    shuffled = data.draw(st.permutations(exports))
    for export in shuffled:
        term.wait(1)
        term.do(imports.from_path, export)
    in_order = offline.score(folder, exports, None, now=term.now)
    assert offline.score(folder, shuffled, None, now=term.now).grades == in_order.grades
    assert term.grades() == in_order.grades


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


@pytest.mark.parametrize(
    "added",
    [
        [(0, False, "pred_otter.npy", A), (0, False, "pred_heron.npy", B)],
        [(1, False, "pred_otter.npy", A), (0, False, "pred_otter.npy", A)],
    ],
    ids=["two codenames", "a partner's group"],
)
def test_a_junk_file_in_an_earlier_export_changes_no_group(term, tmp_path, added):
    folder = install(term, tmp_path)
    sent = [(0, False, "pred_otter.npy", BAD)]
    agree(term, folder, canvas_zip(tmp_path / "1.zip", sent))
    scored, _ = agree(term, folder, canvas_zip(tmp_path / "2.zip", sent + added))
    assert len(scored.grades) == 2


@pytest.mark.parametrize("staged", [False, True])
@pytest.mark.parametrize("feedback", ["sealed", "live"])
def test_a_partners_old_copy_that_replaces_a_file_says_so(term, tmp_path, feedback, staged):
    folder = install(term, tmp_path, feedback)
    sent = [
        (0, False, "pred_otter.npy", A),
        (0, False, "pred_otter-1.npy", B),
        (1, False, "pred_otter.npy", A),
        (2, False, "pred_otter.npy", A),
    ]
    if staged:
        agree(term, folder, canvas_zip(tmp_path / "1.zip", sent[:2]))
    for report in agree(term, folder, canvas_zip(tmp_path / "2.zip", sent)):
        said = ["replaces another file" in line.detail for line in report.lines]
        assert said == [False, False, feedback == "sealed", False]
