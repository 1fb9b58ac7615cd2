import re

import pytest

from server.display.templating import STATIC


def test_static_files_are_kept_for_good_only_under_their_hash(client):
    link = re.search(r'href="(/static/labboard.css[^"]+)"', client.get("/").text)[1]
    assert "immutable" in client.get(link).headers["cache-control"]
    assert client.get("/static/labboard.css").headers["cache-control"] == "no-cache"
    assert client.get("/favicon.ico").status_code == 200
    assert client.get("/self-check").headers["location"] == "/self-check/"
    for missing in ("/static/base.html", "/static/..%2Fbase.html", "/self-check/__init__.py"):
        assert client.get(missing).status_code == 404


@pytest.mark.parametrize("name", ["page.js", "vendor/swagger-ui/swagger-ui-bundle.js"])
def test_a_script_comes_compressed_or_in_part_or_not_again(client, name):
    content = (STATIC / name).read_bytes()
    whole = client.get(f"/static/{name}")
    assert (whole.content, whole.headers["content-encoding"]) == (content, "gzip")
    assert whole.headers["content-type"] == "text/javascript; charset=utf-8"
    assert whole.headers["x-content-type-options"] == "nosniff"
    part = client.get(f"/static/{name}", headers={"range": "bytes=10-999"})
    assert (part.status_code, part.content) == (206, content[10:1000])
    again = client.get(f"/static/{name}", headers={"if-none-match": whole.headers["etag"]})
    assert again.status_code == 304
