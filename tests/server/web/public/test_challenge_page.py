"""What a challenge's page tells students to hand in."""

import html
import re
import secrets

import pytest

from tests.harness import write_folder
from tests.server.databases import sqlite_only


def steps(site, slug):
    """The words of the three steps."""
    page = site.http.get(f"/challenges/{slug}").text
    listed = re.search(r'<ol class="steps">(.*?)</ol>', page, re.DOTALL)[1]
    said = " ".join(html.unescape(re.sub("<.*?>", "", listed)).split())
    assert not re.search(r"\.[A-Z]", said), "two sentences run together"
    return said


def create(site, table, **rules):
    slug = f"c{secrets.token_hex(4)}"
    rules = {"slug": slug, "title": "A lab", **rules}
    files = {"labels": ("y_test.csv", table)} if table else None
    reply = site.admin("POST", "/challenges", data=rules, files=files)
    assert reply.is_success, reply.text
    return slug


@sqlite_only
def test_a_plain_challenge_says_little(server):
    assert steps(server, server.create()).partition("Predict 400 rows ")[2] == (
        "For each test row, in order, give the probability of class 1. Save them as"
        " pred_<codename>.npy, .csv, .parquet or .rds, gzipped or zipped if you like. The codename"
        " goes on the board, so pick one that does not give away who you are. Upload the file Use"
        " the form, or a terminal or a notebook, up to 100 times a day. It is scored by log loss;"
        " lower is better. Your latest on-time upload counts, and its score stays sealed until your"
        " instructor publishes."
    )


@sqlite_only
@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ({"metric": "roc_auc"}, "class 1. Only their order matters, so decision scores serve"),
        ({"metric": "roc_auc", "also": "brier"}, "the probability of class 1. Save them"),
        ({"metric": "f1", "classes": "1, 0"}, "scored by F1 of the class 0; higher is better"),
        (
            {"metric": "sklearn:fbeta_score", "metric_args": "beta = 2, pos_label = 0"},
            "scored by F-beta of the class 0 with beta=2, pos_label=0; higher is better",
        ),
        ({"metric": "sklearn:adjusted_rand_score"}, "cluster's number. The numbers are yours"),
        (
            {"metric_title": "<b>surprise", "also": "accuracy, f1"},
            "by <b>surprise; lower is better. The board also shows accuracy and F1, which rank",
        ),
        ({"feedback": "live"}, "the others, and your best upload unless you choose another."),
        ({"feedback": "live", "choices": 2}, "the others. Pick up to 2 uploads"),
    ],
)
def test_the_page_says_how_a_file_is_scored(server, rules, said):
    assert said in steps(server, server.create(**rules))


@sqlite_only
def test_the_page_names_the_columns_before_the_labels_come(server):
    slug = create(server, None, metric="mse", rows=50, id="country, year", target="warmth, damp")
    said = steps(server, slug)
    assert "For each test row, give one number for each of warmth and damp." in said
    assert "matched by country and year, in any order" in said
    assert "country,year,warmth,damp <country>,<year>,12.5,12.5" in said
    assert "checked and kept now, and scored when they come" in said


@sqlite_only
@pytest.mark.parametrize(
    ("header", "row", "rules"),
    [
        ("house,price", "{n},{n}.125", {"metric": "rmse", "id": "house"}),
        ("id,sick", "{n},{two}", {"metric": "log_loss"}),
        ("id,No", "{n},{two}", {"metric": "log_loss"}),
        ("id,sick", "{n},{two}", {"metric": "f1"}),
        ("id,kind", "{n},{three}", {"metric": "log_loss"}),
        ("id,kind", "{n},{three}", {"metric": "sklearn:adjusted_rand_score"}),
        ("id,price,Weight", "{n},{n}.125,7.375", {"metric": "mae"}),
        ("a,b,c,d", "{n},{n},{n}.125,1", {"metric": "mse", "id": "a, b", "target": "c, d"}),
    ],
)
def test_a_file_laid_out_as_the_page_shows_is_accepted(server, header, row, rules):
    ids = range(9001, 9031)
    rows = [row.format(n=n, two=["no", "yes"][n % 2], three="xyz"[n % 3]) for n in ids]
    slug = create(server, "\n".join([header, *rows]), **rules)
    said = steps(server, slug)
    assert not re.search(r"90[0-3]\d|\.[13]\d5", said)
    assert ("rows are weighted" in said) == ("Weight" in header)
    first, second = server.get(slug, "")["sample"].splitlines()
    assert f"{first} {second}" in said
    lines = [first, *(re.sub("<.*?>", str(n), second) for n in reversed(ids))]
    reply = server.upload(slug, "otter", "\n".join(lines).encode())
    assert reply.status_code == 201, reply.text


@sqlite_only
def test_a_challenge_on_text_asks_for_a_csv_and_shows_nothing_of_its_script(server, tmp_path):
    files = {
        "score.py": b"def score(y_true, y_pred):  # the secret\n    return 0.5",
        "y_test.csv": b"id,answer\n1,a secret\n2,another secret\n",
    }
    rules = {"metric": "score.py", "takes": "text", "higher_is_better": True}
    server.run("add", write_folder(tmp_path, "on-text", files=files, **rules))
    said = steps(server, "on-text")
    assert "give a text" in said and "id,answer <id>,your text" in said and "secret" not in said
    page = server.http.get("/challenges/on-text").text
    assert "y_true" not in page and "pred_otter.npy" not in page
