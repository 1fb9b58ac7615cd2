"""Rounds rank what was on time for them, on rows that the final then leaves out."""

import io

import numpy as np
import pytest
from sklearn.metrics import log_loss

from server.authoring import copies
from server.challenges import folders
from server.course import actors
from server.groups import changes
from server.platforms import offline
from server.publications import publishing
from server.publications.rounds import GRACE_SECONDS
from server.teams import challenge_roster
from server.uploads import corrections
from server.views import staff
from tests.harness import ROWS, gradescope_zip, guess, labels, npy
from tests.server.databases import sqlite_only
from tests.server.term import DAY, HOUR, START, canvas_zip, iso, ranks, refused, with_usage

Y = labels()
PUBLIC = np.arange(ROWS) % 4 == 0
FIRST = START + DAY
SECOND = START + 2 * DAY
LAST = START + 3 * DAY
SCHEDULE = {"rounds": [iso(FIRST), iso(SECOND)], "deadline": iso(LAST)}


def scores(board):
    return {entry.codename: entry.score for entry in board.entries}


def loss(skill, rows=slice(None)):
    return pytest.approx(log_loss(Y[rows], guess(Y, skill)[rows]), rel=1e-4)


def until(term, moment):
    term.wait(moment + 1 - term.now)


@sqlite_only
@pytest.mark.parametrize(
    ("rules", "final", "scored_on"),
    [
        ({}, True, "all"),
        ({"deadline": iso(START - 1)}, True, "all"),
        ({"deadline": iso(LAST)}, False, "public"),
        ({"rounds": [iso(FIRST)]}, False, "public"),
        ({"public_fraction": 1}, False, "all"),
        ({"public_fraction": 1, "deadline": iso(START - 1)}, True, "all"),
        ({"feedback": "live"}, True, "private"),
        ({"feedback": "ladder", "deadline": iso(LAST)}, False, "public"),
    ],
)
def test_what_a_plain_publish_makes(term, rules, final, scored_on):
    term.add(**rules)
    preview = term.preview()
    board = term.publish()
    assert board == preview
    assert (board.final, board.scored_on) == (final, scored_on)
    assert board.rows == {"all": 400, "public": 120, "private": 280}[scored_on]
    assert board.rows_in_words in term.audit_log()[0].action


def test_with_no_round_the_final_is_on_every_row_even_where_rounds_were_planned(term):
    term.add(files=with_usage(Y, PUBLIC), **SCHEDULE)
    term.upload("otter", guess(Y))
    term.preview()
    until(term, LAST)
    assert scores(term.publish()) == {"otter": loss(1)}


def test_a_round_fixes_the_split_even_if_it_is_withdrawn(term):
    term.add(files=with_usage(Y, PUBLIC))
    key = term.upload("otter", guess(Y, 0.5)).key
    assert scores(term.publish(final=False)) == {"otter": loss(0.5, PUBLIC)}
    term.do(publishing.withdraw)
    assert term.grades()[0]["score"] == loss(0.5, ~PUBLIC)
    assert term.upload("otter", guess(Y, 2), key).score is None
    assert scores(term.publish()) == {"otter": loss(2, ~PUBLIC)}
    assert refused(term.edit, with_usage(Y, ~PUBLIC)).code == "bad_request"


@sqlite_only
def test_labels_that_spare_codenames_read_from_a_round_do_not_help_in_the_final(term):
    """Each spare file bets on ten rows with doubling weights, so its score spells their labels."""
    term.add()
    weights = 0.02 * 2.0 ** np.arange(10)
    for number in range(ROWS // 10):
        crafted = np.full(ROWS, 0.5)
        crafted[10 * number : 10 * number + 10] = 1 / (1 + np.exp(weights))
        term.upload(f"spare{number}", crafted)
    shown = scores(term.publish(final=False))
    public = term.challenge.split
    learned = np.full(ROWS, 0.5)
    for number in range(ROWS // 10):
        rows = np.arange(10 * number, 10 * number + 10)
        seen = public[rows]  # The reader is even granted the split.
        base = np.log1p(np.exp(-weights[seen])).sum() + np.log(2) * (public.sum() - seen.sum())
        code = round((shown[f"spare{number}"] * public.sum() - base) / 0.02)
        learned[rows[seen]] = (code >> np.arange(10)[seen]) & 1
    assert np.array_equal(learned[public], Y[public])
    term.upload("cheat", learned.clip(0.001, 0.999))
    assert scores(term.publish())["cheat"] == pytest.approx(np.log(2), rel=1e-4)


@pytest.mark.parametrize("feedback", ["sealed", "live", "ladder"])
def test_each_round_has_its_own_board_and_grade_sheet_however_late_it_is_published(term, feedback):
    term.add(files=with_usage(Y, PUBLIC), feedback=feedback, enrolment="open", **SCHEDULE)
    key = term.upload("otter", guess(Y, 0.2), members="Aa").key
    until(term, FIRST)
    receipt = term.upload("otter", guess(Y, 1), key)
    assert "The next round ends at 2030-02-06 12:00:00 UTC" in receipt.message
    term.upload("heron", guess(Y, 0.6), members="Bb")
    until(term, SECOND)
    assert "final ranking only" in term.upload("otter", guess(Y, 3), key).message

    assert scores(term.publish()) == {"otter": loss(0.2, PUBLIC)}
    assert "Another round" in publishing.what_follows(term.challenge, term.now)
    assert scores(term.publish()) == {"otter": loss(1, PUBLIC), "heron": loss(0.6, PUBLIC)}
    assert term.board().state == ("published" if feedback == "sealed" else "live")
    until(term, LAST)
    assert scores(term.publish()) == {"otter": loss(3, ~PUBLIC), "heron": loss(0.6, ~PUBLIC)}

    def sheet(number):
        return [
            (row["name"], row["status"], row["score"], row["rank"]) for row in term.grades(number)
        ]

    assert term.board(1).uploads_until == iso(FIRST)
    assert sheet(1) == [
        ("Bb", "late", loss(0.6, PUBLIC), None),
        ("Aa", "on time", loss(0.2, PUBLIC), 1),
    ]
    assert sheet(2)[1] == ("Aa", "on time", loss(1, PUBLIC), 1)
    assert term.grades(3) == term.grades()


def test_rounds_are_published_by_themselves_in_order_and_once(term):
    term.add(publish_at_deadline=True, **SCHEDULE)
    term.upload("otter", guess(Y))

    def published_by(moment):
        until(term, moment)
        for _ in range(4):
            publishing.publish_due(term.course)
        return [one.round.deadline for one in term.challenge.publications]

    assert published_by(FIRST + GRACE_SECONDS - 2) == []
    assert published_by(FIRST + GRACE_SECONDS) == [FIRST]
    term.do(publishing.withdraw)
    assert published_by(FIRST + HOUR) == []
    assert published_by(LAST + DAY) == [SECOND, LAST]
    assert term.board().scored_on == "private"


def test_publishing_a_round_again_takes_a_correction_but_no_later_upload_or_number(term):
    term.add(**SCHEDULE)
    otter = term.upload("otter", guess(Y, 0.2))
    heron = term.upload("heron", guess(Y, 1))
    until(term, FIRST)
    first = term.publish()
    term.upload("otter", guess(Y, 3), otter.key)
    term.do(corrections.exclude, heron.id)
    assert "Publish round 1 again" in term.overview().flags[0].message
    assert scores(term.publish()) == scores(term.board(1)) == {"otter": scores(first)["otter"]}
    assert "replaces that round's board" in term.audit_log()[0].action
    until(term, SECOND)
    assert term.publish().round == 2


def test_any_round_can_be_corrected_or_made_up_for_after_the_final(term):
    term.add(files=with_usage(1 - Y, PUBLIC), **SCHEDULE)
    term.upload("otter", guess(Y))
    assert refused(term.publish, number=1).code == "not_found"
    until(term, SECOND)
    assert term.publish(number=2).uploads_until == iso(SECOND)
    term.upload("tardy", guess(Y, 2))
    assert term.publish(final=True).round == 3
    term.edit(with_usage(Y, PUBLIC), rescore=True)
    assert "changed scores" in term.do(staff.outdated_flags, 2)[0].message
    assert [row["score"] is None for row in term.grades(2)] == [False, True]
    for number in (2, 1):
        assert scores(term.publish(number=number)) == {"otter": loss(1, PUBLIC)}
        assert term.do(staff.outdated_flags, number) == []
    assert [(one.round, one.final) for one in term.about().publications] == [
        (1, False),
        (2, False),
        (3, True),
    ]
    assert "is a final" in refused(term.publish, number=3).message


def test_no_round_follows_a_final_on_all_rows(term):
    term.add(**SCHEDULE)
    until(term, LAST)
    term.publish()
    assert "was on all rows" in refused(term.publish, number=1).message


def test_a_published_round_keeps_its_time_and_place(term):
    term.add(**SCHEDULE)
    until(term, FIRST)
    term.publish()
    for times in ([FIRST - HOUR, SECOND], [FIRST - HOUR, FIRST, SECOND], []):
        assert "must stay as number 1" in refused(term.edit, rounds=list(map(iso, times))).message
    assert "rounds to 2030-02-05T12:00:00Z" in term.edit(rounds=[iso(FIRST)])


def test_an_extension_stays_with_its_deadline_whatever_follows(term):
    term.add(**SCHEDULE)
    keys = {name: term.upload(name, guess(Y, 0)).key for name in ("ill", "later", "twin")}
    term.do(corrections.extend, ["twin"], iso(FIRST + HOUR))
    term.do(corrections.merge, ["twin"], "ill")
    term.do(corrections.extend, ["later"], iso(LAST + HOUR))
    until(term, FIRST)
    term.upload("ill", guess(Y, 2), keys["ill"])
    term.wait(HOUR)
    first = term.publish()
    assert ranks(first) == [(1, "ill"), (2, "later")]
    term.upload("later", guess(Y, 4), keys["later"])
    term.edit(rounds=[iso(FIRST)], deadline=iso(LAST + DAY))
    term.do(corrections.extend, ["ill"], iso(LAST + 2 * DAY))
    assert term.do(staff.outdated_flags) == []
    term.do(corrections.extend, ["ill"], None)
    assert term.publish().entries == first.entries


def test_a_running_extension_can_be_taken_back_although_its_round_has_a_board(term):
    term.add(**SCHEDULE)
    key = term.upload("otter", guess(Y)).key
    term.do(corrections.extend, ["otter"], iso(FIRST + HOUR))
    until(term, FIRST)
    first = term.publish()
    term.do(corrections.extend, ["otter"], None)
    term.upload("otter", guess(Y, 2), key)
    assert term.publish(number=1).entries == first.entries


def test_canvas_late_mark_before_the_deadline_is_for_the_round(term):
    term.add(**SCHEDULE)
    until(term, FIRST + HOUR)
    handins = [(n, True, f"pred_{name}.npy", npy(guess(Y, n))) for n, name in enumerate("ab", 1)]
    term.import_file(canvas_zip(io.BytesIO(), handins))
    term.do(corrections.extend, ["a"], iso(FIRST + 60))
    assert ranks(term.publish()) == [(1, "a")]
    until(term, LAST)
    handins.append((3, True, "pred_c.npy", npy(guess(Y, 3))))
    term.import_file(canvas_zip(io.BytesIO(), handins))
    assert ranks(term.publish(number=2)) == ranks(term.publish()) == [(1, "b"), (2, "a")]


def test_an_extension_is_of_the_last_deadline_before_it(term):
    term.add(**SCHEDULE)
    keys = {name: term.upload(name, guess(Y, 0)).key for name in ("ill", "later")}
    assert "for the round of 2030-02-05" in term.do(corrections.extend, ["ill"], iso(FIRST + HOUR))
    term.do(corrections.extend, ["later"], iso(LAST + DAY))
    until(term, FIRST)
    assert term.own(keys["ill"]).round_deadline.timestamp() == FIRST + HOUR
    for name, key in keys.items():
        term.upload(name, guess(Y, 2), key)
    assert ranks(term.publish()) == [(1, "ill"), (2, "later")]
    assert refused(term.do, corrections.extend, ["ill"], iso(FIRST)).code == "bad_request"


def test_a_group_with_a_running_extension_is_on_the_final_only_after_it(term):
    term.add(deadline=iso(LAST), publish_at_deadline=True)
    key = term.upload("ill", guess(Y, 2)).key
    term.upload("heron", guess(Y, 1))
    term.do(corrections.extend, ["ill"], iso(LAST + 2 * DAY))
    until(term, LAST + GRACE_SECONDS)
    publishing.publish_due(term.course)
    assert ranks(term.board()) == ranks(term.publish()) == [(1, "heron")]
    assert refused(term.report, key).code == "not_open"
    assert not term.upload("ill", guess(Y, 3), key).late
    until(term, LAST + 2 * DAY)
    assert refused(term.report, key).code == "not_found"
    assert scores(term.publish())["ill"] == term.report(key).entry.score == loss(3)


def test_a_live_round_ranks_the_best_public_upload_whatever_was_chosen(term):
    term.add(files=with_usage(Y, PUBLIC), feedback="live", enrolment="open", **SCHEDULE)
    chosen = term.upload("otter", guess(Y, 0.5))
    term.upload("otter", guess(Y, 2), chosen.key)
    term.do(corrections.choose, [chosen.id], actor=actors.visitor(chosen.key))
    until(term, FIRST)
    assert scores(term.publish()) == {"otter": loss(2, PUBLIC)}
    assert scores(term.publish(final=True)) == {"otter": loss(0.5, ~PUBLIC)}
    term.reopen()
    assert [one.round for one in term.about().publications] == [1]
    assert [row["score"] for row in term.grades(3)] == [loss(0.5, ~PUBLIC)]


def test_a_file_with_no_time_is_in_the_first_round_published_after_its_import(term):
    term.add(files=with_usage(Y, PUBLIC), **SCHEDULE)
    until(term, FIRST)
    handins = [(1, False, "pred_otter.npy", npy(guess(Y, 0.5)))]
    term.import_file(canvas_zip(io.BytesIO(), handins))
    term.publish()
    term.wait(HOUR)
    handins.append((1, False, "pred_otter-1.npy", npy(guess(Y, 2))))
    term.import_file(canvas_zip(io.BytesIO(), handins))
    assert term.overview().flags == []
    assert scores(term.publish()) == {"otter": loss(0.5, PUBLIC)}
    until(term, SECOND)
    assert scores(term.publish()) == {"otter": loss(2, PUBLIC)}


def test_a_rounds_sheet_stays_through_a_merge_a_rename_and_a_rescore(term):
    term.add(**SCHEDULE)
    roster = b"name,email\nAa,aa@example.edu\nBb,bb@example.edu\nCc,cc@example.edu\n"
    keys = [row["key"] for row in term.do(challenge_roster.enrol, roster).rows]
    term.upload("otter", guess(Y, 1), keys[0])
    term.upload("heron", guess(Y, 2), keys[1])
    until(term, FIRST)
    term.publish()

    def sheet():
        return sorted(term.grades(1), key=lambda row: row["name"])

    then = sheet()
    assert [(row["name"], row["rank"]) for row in then] == [("Aa", 2), ("Bb", 1), ("Cc", None)]
    term.do(corrections.merge, ["heron"], "otter")
    term.do(changes.rename, "otter", "lynx")
    term.add(1 - Y, rescore=True, **SCHEDULE)
    assert sheet() == then


def test_someone_who_joins_after_a_round_is_flagged_until_it_is_published_again(term):
    term.add(**SCHEDULE)
    roster = b"name,email,group\nAa,aa@example.edu,1\n"
    term.upload("otter", guess(Y), term.do(challenge_roster.enrol, roster).rows[0]["key"])
    until(term, FIRST)
    term.publish()
    term.do(challenge_roster.enrol, roster + b"Bb,bb@example.edu,1\n")
    assert [(row["name"], row["rank"]) for row in term.grades(1)] == [("Aa", 1), ("Bb", None)]
    assert "someone has joined" in term.overview().flags[0].message
    term.publish(number=1)
    assert [row["rank"] for row in term.grades(1)] == [1, 1]
    assert term.overview().flags == []


def test_a_finished_challenge_has_no_more_rounds(term):
    term.add()
    term.publish()
    assert "labboard reopen lab" in refused(term.publish, final=False).message


@sqlite_only
def test_labels_too_few_to_split_are_refused_before_anything_is_shown(term):
    assert "public_fraction" in refused(term.add, [0, 1], public_fraction=0.1, **SCHEDULE).message
    term.add([0, 1], public_fraction=0.1)
    assert "public_fraction" in refused(term.publish, final=False).message
    assert term.publish().rows == 2


@sqlite_only
@pytest.mark.parametrize("feedback", ["sealed", "live", "ladder"])
@pytest.mark.parametrize("corrected", [False, True])
def test_offline_scoring_gives_each_round_and_the_final(term, tmp_path, feedback, corrected):
    term.add(feedback=feedback, **SCHEDULE)
    folders.write(term.do(copies.as_folder), tmp_path / "lab")
    handins = [
        ([name], f"2030-02-0{day} 13:00:00", {f"pred_{name}.npy": npy(guess(Y, skill, day))})
        for name, skills in {"otter": (0.2, 2, 1, 4), "heron": (1, 0.5, 3, 0)}.items()
        for day, skill in enumerate(skills, 4)
    ]
    export = gradescope_zip(tmp_path / "export.zip", handins)
    term.wait(5 * DAY)
    term.import_file(export.read_bytes())
    folder = tmp_path / "lab"
    if corrected:
        term.publish(final=False)
        term.do(publishing.withdraw)
        term.add(np.append(1 - Y[0], Y[1:]), rescore=True, feedback=feedback, **SCHEDULE)
        folder = tmp_path / "corrected"
        folders.write(term.do(copies.as_folder), folder)
    for number in (1, 2, None):
        board = term.publish(final=number is None)
        alone = offline.score(folder, [export], None, now=term.now, round=number).board
        assert (alone.entries, alone.scored_on) == (board.entries, board.scored_on)
        assert len(board.entries) == 2
