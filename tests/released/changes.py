"""Where today's code is meant to answer otherwise than release 0001 did.

Each change either asks today's equivalent of a recorded request, or edits the recorded answer to
what is now expected. All else must still be the same.
"""

import copy
import re

SHOWN = "as stored"
CHANGED = "the instructor changes things"

# The upgrade keeps these on all rows, since they have shown a board and are still open.
ON_ALL_ROWS = {"rounds", "reopened"}
# These have public rows, which `init --from` now writes out.
WITH_A_SPLIT = {"live", "ladder", "ladder-open"}
# A final leaves out a group while its extension runs, and these run until 2099.
EXTENDED = {"rounds": "lynx", "multiclass": "sloth"}
# A new deadline no longer reopens a challenge that has had its final.
CLOSED = {"multiclass", "canvas"}
# An upload may have so many more bytes for each row.
ROW_ROOM = 1000
TYPED = "Zz Extra"

# These replace the release's one flag, which told only of uploads that a final board lacked.
OLD_FLAG = "What counts for these groups is not on the final board until you publish again."
MISSING = "an upload that counts is not on it"
REPLACED = "another upload counts now"
RESCORED = "a correction has changed scores"
MERGED = "groups on it were merged"
REMOVED = "it shows a group that was removed"
RUNNING = "it shows a group whose extension is running"
OUTDATED = {
    (SHOWN, "gradescope"): {MERGED: ["wren"], REMOVED: ["mole"]},
    (SHOWN, "multiclass"): {RESCORED: ["otter", "heron"], RUNNING: ["sloth"]},
    (SHOWN, "reopened"): {RESCORED: ["otter", "heron"], MISSING: ["snail"]},
    (CHANGED, "gradescope"): {MERGED: ["wren"], MISSING: ["snail"], REMOVED: ["mole"]},
    (CHANGED, "ladder"): {REPLACED: ["heron"]},
    (CHANGED, "reopened"): {RESCORED: ["otter", "heron"]},
    (CHANGED, "rounds"): {MISSING: ["vole"], REPLACED: ["twin-a"]},
}
# The latest publication of these is a round, and has this number.
LATEST_ROUND = {(SHOWN, "reopened"): 1, (CHANGED, "reopened"): 1, (CHANGED, "rounds"): 3}
EXTENSIONS_FLAG = (
    "Extensions are still running. A final leaves these groups out, so publish again when theirs"
    " have ended."
)
HOW_TO_GO_ON = (
    " Publishing the final board ended this challenge. To go on, the instructor can run"
    " `labboard reopen multiclass --reuse-rows`, or start a fresh lab."
)


def for_today(exchanges, stage=SHOWN):
    """The exchanges that today's code must repeat. `stage` is SHOWN or a sequel's name."""
    found = []
    for exchange in copy.deepcopy(exchanges):
        request = exchange["request"]
        answer = exchange["answer"].get("json")
        route = re.match(r"/api/challenges/([^/]+)/([^?]+)", request["path"])
        slug, what = route.groups() if route else (None, None)
        if re.fullmatch(r"/api/challenges(/[^/]+)?", request["path"]) and answer:
            _more_room(answer if isinstance(answer, list) else [answer])
        if what == "preview":
            _preview(slug, request, answer)
        if slug == "live":
            _without_the_typed_member(exchange["answer"])
        if slug == "gradescope" and what in ("grades.json", "grades.csv"):
            _without_the_second_row(exchange["answer"])
        if what == "groups" and answer:
            _rejected_files_are_not_flagged(answer)
            outdated = OUTDATED.get((stage, slug), {})
            answer["flags"] = _flags(answer["flags"], outdated, LATEST_ROUND.get((stage, slug)))
        if what == "edit" and slug in CLOSED:
            found.append(_reopening(slug))
        if (slug, what) == ("multiclass", "submissions") and "file" in request and answer["late"]:
            answer["message"] += HOW_TO_GO_ON
        if (stage, slug) == (CHANGED, "withdrawn") and what in ("groups", "group"):
            _held_is_on_time(answer["held" if what == "groups" else "submissions"])
        found.append(exchange)
    return found


def _more_room(challenges):
    """A file may now hold the test table beside its predictions."""
    for about in challenges:
        if "max_bytes" in about:
            about["max_bytes"] += ROW_ROOM * about["expected_length"]


def _without_the_typed_member(answer):
    """A group that has known people gives no grade row to a name that it typed."""
    if isinstance(answer, dict):
        for value in answer.values():
            _without_the_typed_member(value)
    elif isinstance(answer, list):
        answer[:] = [
            one for one in answer if not (isinstance(one, dict) and one.get("name") == TYPED)
        ]
        for value in answer:
            _without_the_typed_member(value)


def _without_the_second_row(answer):
    """Someone whom an export names in two groups is graded with the first."""
    rows = answer.get("json") or answer.get("rows") or []
    rows[:] = [row for row in rows if (row["name"], row["codename"]) != ("Bb Two", "heron")]


def _rejected_files_are_not_flagged(overview):
    undecided = {upload["codename"] for upload in overview["held"] if not upload["excluded"]}
    for flag in overview["flags"]:
        if flag["message"].startswith("Uploads that came without a key"):
            flag["codenames"] = [name for name in flag["codenames"] if name in undecided]
    overview["flags"] = [flag for flag in overview["flags"] if flag["codenames"]]


def _preview(slug, request, board):
    """A round now goes by the public rows, so the rows that the release showed are the final's."""
    if slug in ON_ALL_ROWS and not board["final"]:
        return
    if slug == "upcoming":
        # With no deadline, the plain request itself now means the final.
        board["final"] = True
    elif not board["final"] or slug in ("live", "ladder-open"):
        request["path"] = f"/api/challenges/{slug}/preview?final=true"
        board["final"] = True
    if slug in EXTENDED:
        _leave_out(board, EXTENDED[slug])


def _leave_out(board, codename):
    """The others keep their order, scores and intervals, but what compares groups may change."""
    [gone] = [entry for entry in board["entries"] if entry["codename"] == codename]
    board["entries"].remove(gone)
    for entry in board["entries"]:
        if entry["rank"] > gone["rank"]:
            entry["rank"] -= 1
        for name in ("rank_low", "rank_high", "tied_with_first"):
            del entry[name]
    del board["optimism"]


def _flags(flags, outdated, round):
    advice = f"Publish round {round} again." if round else "Publish again."
    today = [
        {
            "message": f"The board differs from today's state: {cause}. {advice}",
            "codenames": codenames,
        }
        for cause, codenames in outdated.items()
    ]
    named = {codename for codenames in outdated.values() for codename in codenames}
    for flag in flags:
        if flag["message"] == OLD_FLAG:
            assert set(flag["codenames"]) <= named
        elif flag["message"].startswith("Extensions are still running"):
            today.append(flag | {"message": EXTENSIONS_FLAG})
        else:
            today.append(flag)
    return today


def _reopening(slug):
    request = {
        "method": "POST",
        "path": f"/api/challenges/{slug}/reopen",
        "fields": {"reuse_rows": "true"},
        "as": "admin",
        "read": "status",
    }
    return {"request": request, "answer": {"status": 200}}


def _held_is_on_time(uploads):
    """Lateness follows the rules, so a held upload is no longer late once the deadline moves."""
    for upload in uploads:
        if upload["held"]:
            upload["late"] = False
