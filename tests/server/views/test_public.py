import csv
import io

from server.display import exports
from server.views import public
from tests.harness import guess, labels

Y = labels()


def test_the_public_csv_has_scores_and_codenames_as_text_and_nobodys_name(term):
    term.add()
    for skill, name in enumerate(["獺 🦦", "=1+1", "a,b", "<b>x"]):
        term.upload(name, guess(Y, 1 - skill / 4), members="Secret Name", note="Secret")
    term.publish()
    board = term.board()
    rows = list(csv.DictReader(io.StringIO(exports.board(board, "csv").decode("utf-8-sig"))))
    assert [row["codename"] for row in rows] == ["獺 🦦", "'=1+1", "a,b", "<b>x"]
    assert [float(row["score"]) for row in rows] == [entry.score for entry in board.entries]
    exported = public.board_to_export(term.course, term.slug)
    for kind in ("csv", "json", "md", "html"):
        assert b"Secret" not in exports.board(exported, kind)
