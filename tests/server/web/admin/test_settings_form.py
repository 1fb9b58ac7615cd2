import html

import numpy as np

from tests.harness import TOKEN, labels
from tests.server.databases import sqlite_only


@sqlite_only
def test_a_class_with_a_comma_survives_the_settings_form(server, client):
    slug = server.create(np.array(["no, never", "yes"])[labels()], classes='yes, "no, never"')
    assert server.get(slug, "")["classes"] == ["yes", "no, never"]
    client.post("/admin/login", data={"token": TOKEN})
    form = client.get(f"/admin/challenges/{slug}/settings")
    assert 'yes, "no, never"' in html.unescape(form.text)
