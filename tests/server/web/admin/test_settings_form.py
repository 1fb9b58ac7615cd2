import html
import secrets
from html.parser import HTMLParser

import numpy as np
import pytest

from tests.harness import TOKEN, labels, npy
from tests.server.databases import sqlite_only


@sqlite_only
def test_a_class_with_a_comma_survives_the_settings_form(server, client):
    slug = server.create(np.array(["no, never", "yes"])[labels()], classes='yes, "no, never"')
    assert server.get(slug, "")["classes"] == ["yes", "no, never"]
    client.post("/admin/login", data={"token": TOKEN})
    form = client.get(f"/admin/challenges/{slug}/settings")
    assert 'yes, "no, never"' in html.unescape(form.text)


class Form(HTMLParser):
    """What a browser would send of the form on a page that posts files, were nothing changed."""

    def __init__(self, page):
        super().__init__()
        self.fields = []
        self.within = False
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.within = "enctype" in given
        elif not self.within or given.get("type") == "file":
            pass
        elif tag == "input" and (given.get("type") != "checkbox" or "checked" in given):
            self.fields.append([given["name"], given.get("value", "").replace("\n", "")])
        elif tag in ("select", "textarea"):
            self.fields.append([given["name"], None])
        elif tag == "option" and (self.fields[-1][1] is None or "selected" in given):
            self.fields[-1][1] = given["value"]

    def handle_data(self, text):
        if self.within and self.lasttag == "textarea" and self.fields[-1][1] is None:
            self.fields[-1][1] = text.removeprefix("\n").replace("\n", "\r\n")


def save(server, client, slug, **changes):
    """Send the settings form back through the API, which shares its route."""
    client.post("/admin/login", data={"token": TOKEN})
    fields = Form(client.get(f"/admin/challenges/{slug}/settings").text).fields
    return server.act(slug, "edit", **dict(fields) | changes)["message"]


SCRIPT = b"""
def score(y_true, y_pred, **anything):
    return float(abs(y_true - y_pred).mean())

def worst(y_true, y_pred):
    return float(abs(y_true - y_pred).max())
"""
SETTINGS = {
    "plain": 'metric = "log_loss"',
    "scikit-learn": """
        metric = "sklearn:fbeta_score"
        metric_args = {beta = 2.0, average = "macro", labels = [0, 1]}
        also = ["accuracy", "sklearn:recall_score"]
        feedback = "live"
        choices = 2
        intervals = false
        receipt = "\\nTwo lines,\\n  the second indented. "
    """,
    "script": """
        metric = "score.py"
        metric_args = {"a b" = 'x, "y"', exact = false}
        takes = "values"
        higher_is_better = false
        metric_title = "our <loss>"
        also = "score.py:worst"
        score_seconds = 2.5
        score_memory_gb = 4
    """,
    "labels later": """
        metric = "mse"
        rows = 50
        id = ["country, or region", "two  spaces"]
        target = ['"warmth"', " damp", "[mm]", "rain\\nfall"]
    """,
}


@sqlite_only
@pytest.mark.parametrize("kind", SETTINGS)
def test_saving_the_form_as_it_is_changes_nothing(server, client, tmp_path, kind):
    slug = f"c{secrets.token_hex(4)}"
    settings = f'slug = "{slug}"\ntitle = " A, b "\n{SETTINGS[kind]}'
    (tmp_path / "challenge.toml").write_text(settings)
    if kind == "script":
        (tmp_path / "score.py").write_bytes(SCRIPT)
    if kind != "labels later":
        (tmp_path / "y_test.npy").write_bytes(npy(labels()))
    server.run("add", tmp_path)
    assert save(server, client, slug) == f"Updated {slug}: nothing differs."
    for tab in ("settings", "materials"):
        page = client.get(f"/admin/challenges/{slug}/{tab}").text
        assert ("<code>labboard add</code>" in page) == (kind == "script")
        assert "y_true" not in page


@sqlite_only
def test_the_menu_goes_to_scikit_learn_and_back(server, client):
    slug = server.create(labels() * 2.5, metric="mse")
    function = {"sklearn_function": " mean_pinball_loss", "metric_args": "alpha = 0.2"}
    save(server, client, slug, metric="sklearn:", **function)
    about = server.get(slug, "")
    assert about["metric"] == "sklearn:mean_pinball_loss" and about["metric_args"] == {"alpha": 0.2}
    save(server, client, slug, metric="mae", metric_args="")
    assert server.get(slug, "")["metric"] == "mae"
    refused = server.admin("POST", f"/challenges/{slug}/edit", data={"metric": "sklearn:"})
    assert "name the function" in refused.json()["error"]["message"]


@sqlite_only
def test_the_api_takes_lists_as_repeated_fields(server):
    slug = server.create(also=["accuracy", "f1, roc_auc"])
    names = [column["metric"] for column in server.get(slug, "")["also"]]
    assert names == ["accuracy", "f1", "roc_auc"]
