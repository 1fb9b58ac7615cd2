"""The API held to its OpenAPI spec, with real names and keys so that requests get past the door."""

import json
import re
from collections import Counter
from urllib.parse import quote

from tests.harness import LABBOARD, TOKEN, bearer, guess, labels, npy

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,\
response_schema_conformance"
# One would lock the run out, and the other trains models for seconds.
LEFT_OUT = "^/api/(admin-token|labs/)"
# PostgreSQL takes no NUL in text and no integer past its column's size, and UTF-8 no surrogate.
AWKWARD = [
    b"a\x00b",
    b"\xed\xa0\x80",
    b"2147483648",
    b"-" + b"9" * 30,
    b"nan",
    "İ²ß".encode() * 900,
]


def course(site):
    """A live challenge in use. Returns a group's key, and valid values for the API's names."""
    slug = site.create(feedback="live", enrolment="open", files={"files/a.txt": b"data"})
    site.upload(slug, "heron", guess(labels(), seed=1))
    receipt = site.upload(slug, "otter", guess(labels())).json()
    return receipt["key"], {
        "slug": slug,
        "upload": receipt["id"],
        "filename": "pred_otter.npy",
        "name": "a.txt",
        "path": "files/a.txt",
        "kind": "csv",
        "group": "heron",
        "into": "otter",
        "codename": "wren",
        "count": "1",
        "invitation": "1",
        "file": "1",
    }


def schemathesis(site, examples):
    """Returns the replies' statuses, counted."""
    start = len(site.log)
    for tag in ("--exclude-tag", "--include-tag"):
        key, valid = course(site)
        if tag == "--exclude-tag":  # so that there is a publication and a report to read
            site.act(valid["slug"], "publications?final=true")
        fixed = {f"path.{name}": valid[name] for name in ("slug", "upload", "name", "path")}
        lines = [f'"{name}" = {json.dumps(value)}' for name, value in fixed.items()]
        (site.folder / "schemathesis.toml").write_text(
            "\n".join(["[parameters]", '"query.group" = "otter"', *lines])
        )
        site.shell(
            f"{LABBOARD.with_name('schemathesis')} --config-file schemathesis.toml run"
            f" {site.url}/openapi.json {tag} Instructor --exclude-path-regex '{LEFT_OUT}'"
            f" -H 'Authorization: Bearer {key if tag == '--exclude-tag' else TOKEN}'"
            f" --checks {CHECKS} --phases coverage,fuzzing --max-examples {examples} --seed 1"
            " --generation-database none --suppress-health-check all --request-timeout 60"
            " --no-shrink --continue-on-failure"
        )
    return Counter(map(int, re.findall(r" (\d{3}) \d+ms$", site.log[start:], re.MULTILINE)))


def awkward_values(site):
    """Each parameter and field in turn, which chance seldom reaches. Returns those that failed."""
    spec, failed = site.http.get("/openapi.json").json(), []
    for path, operations in spec["paths"].items():
        for method, operation in () if re.match(LEFT_OUT, path) else operations.items():
            places = _places(spec, operation)
            if not places:
                continue
            key, valid = course(site)
            secret = TOKEN if "Instructor" in operation["tags"] else key
            for name in places:
                for value in AWKWARD:
                    values = {k: v.encode() for k, v in valid.items()} | {name: value}
                    reply = _send(site, method, path, places, name, values, secret)
                    if (
                        reply.status_code >= 500
                        or str(reply.status_code) not in operation["responses"]
                    ):
                        failed.append((method, path, name, value[:12], reply.status_code))
    return failed


def _places(spec, operation):
    """Where each name goes: path, query, field or file."""
    places = {}
    for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
        schema = content["schema"]
        if "$ref" in schema:
            schema = spec["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        for name in schema.get("properties", ()) if "form" in media_type else ():
            places[name] = "file" if name in ("file", "labels", "files", "baselines") else "field"
    return places | {p["name"]: p["in"] for p in operation.get("parameters", ())}


def _send(site, method, path, places, tried, values, secret):
    given = {name: values[name] for name in places if name in values}
    url = path.format(**{name: quote(value, safe="") for name, value in given.items()})
    query = "&".join(f"{n}={quote(v)}" for n, v in given.items() if places[n] == "query")
    file = npy(guess(labels(), seed=2))
    parts = [(name, (None, value)) for name, value in given.items() if places[name] == "field"]
    if places[tried] == "file":  # as its name; the client would escape a NUL there
        parts.append((tried, ("@NAME@.npy", file)))
    elif "file" in places:
        parts.append(("file", ("pred_otter.npy", file)))
    form = site.http.build_request("POST", url, files=parts)
    body = form.read().replace(b"@NAME@", values[tried]) if parts else file * (method == "put")
    headers = bearer(secret) | {"connection": "close"}  # as the server does after a 500
    headers |= {"content-type": form.headers["content-type"]} if parts else {}
    return site.http.request(method, f"{url}?{query}", content=body, headers=headers)
