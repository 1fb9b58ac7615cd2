"""Opening a release's stored term, asking what it was asked, and comparing the answers.

An exchange is a request with the answer that the release gave. The requests are recorded too, so
an old folder is always asked the same things, whatever later releases come to record.
"""

import base64
import csv
import gzip
import hashlib
import io
import json
import re
import time
import tomllib
import zipfile
from pathlib import Path

import psycopg

from tests.harness import bearer

HERE = Path(__file__).parent
FORMATS = sorted(folder.name for folder in HERE.glob("[0-9][0-9][0-9][0-9]"))
# This stands for what differs from run to run: today's date, a new id or a new key.
ANY = "<any>"
# Only the Host header has this name, so links and filled-in handouts do not vary with the port.
HOST = "course.example"
# The docs promise that a change shows within a second.
SETTLE_SECONDS = 1.2


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def unpack(file):
    return gzip.decompress(file.read_bytes())


def read_keys(folder):
    return json.loads((folder / "keys.json").read_text(encoding="utf-8"))


def read_recording(folder, name):
    return json.loads(unpack(folder / f"{name}.json.gz"))


def load(site, folder):
    """Put the stored database where the site will look for it, without running Labboard."""
    url = site.env.get("LABBOARD_DATABASE_URL")
    if url:
        with psycopg.connect(url) as connection:
            connection.execute(unpack(folder / "labboard.sql.gz").decode())
        return
    file = site.folder / "labboard-data/labboard.sqlite"
    file.parent.mkdir()
    file.write_bytes(unpack(folder / "labboard.sqlite.gz"))


def send(site, keys, request):
    """`as` names a key. With none the request is anyone's."""
    key = keys[request["as"]] if "as" in request else None
    files = None
    if "file" in request:
        files = {"file": (request["file"]["name"], base64.b64decode(request["file"]["base64"]))}
    return site.http.request(
        request.get("method", "GET"),
        request["path"],
        headers={"Host": HOST, **bearer(key)},
        data=request.get("fields"),
        files=files,
    )


def ask(site, keys, request):
    """The answer as plain data. `read` says which part of it matters."""
    reply = send(site, keys, request)
    answer = {"status": reply.status_code}
    if reply.is_success:
        return answer | READERS[request["read"]](reply)
    # The wording of a refusal is not stored data, so it may improve.
    if reply.headers.get("content-type") == "application/json":
        answer["code"] = reply.json()["error"]["code"]
    return answer


def _table(reply):
    rows = csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline=""))
    return {
        "byte_order_mark": reply.content.startswith(b"\xef\xbb\xbf"),
        "columns": dict.fromkeys(rows.fieldnames or [], True),
        "rows": list(rows),
    }


def _members(reply):
    with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
        names = sorted(archive.namelist())
        return {"members": [[name, sha256(archive.read(name))] for name in names]}


READERS = {
    "json": lambda reply: {"json": reply.json()},
    "csv": _table,
    "zip": _members,
    "sha256": lambda reply: {"sha256": sha256(reply.content)},
    "status": lambda reply: {},
}


def written_back(site, slug):
    """A challenge's rules and files as they are stored, some of which no route shows."""
    folder = site.folder / "written-back" / slug
    site.run("init", folder, "--from", slug)
    rules = tomllib.loads((folder / "challenge.toml").read_text(encoding="utf-8"))
    files = {
        file.relative_to(folder).as_posix(): sha256(file.read_bytes())
        for file in sorted(folder.rglob("*"))
        if file.is_file() and file.name != "challenge.toml"
    }
    return {"rules": json.loads(json.dumps(rules, default=str)), "files": files}


def differences(then, now, where=""):
    """Each place where `now` lacks or changes what `then` had. It may have further fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name, value in then.items():
            if name in now:
                yield from differences(value, now[name], f"{where}.{name}")
            else:
                yield f"{where}.{name} is gone"
    elif isinstance(then, list) and isinstance(now, list):
        if len(then) != len(now):
            yield f"{where} had {len(then)} items, and has {len(now)}"
            return
        for index, value in enumerate(then):
            yield from differences(value, now[index], f"{where}[{index}]")
    elif not _same(then, now):
        yield f"{where} was {then!r}, and is {now!r}"


def _same(then, now):
    if then == ANY:
        return now is not None
    if isinstance(then, str) and isinstance(now, str) and ANY in then:
        pattern = ".+".join(re.escape(part) for part in then.split(ANY))
        return re.fullmatch(pattern, now) is not None
    # Python holds True equal to 1, which a client in another language does not.
    return then == now and isinstance(then, bool) == isinstance(now, bool)


def replay(site, keys, exchanges):
    """Every difference between what the release answered and what the site answers."""
    assert exchanges, "there is nothing to compare"
    found = []
    for exchange in exchanges:
        request = exchange["request"]
        where = f"{request['path']} as {request.get('as', 'anyone')}: "
        found += differences(exchange["answer"], ask(site, keys, request), where)
    return found


def replay_sequel(site, keys, sequel):
    """Do what the release did next, and look at what it then showed."""
    found = replay(site, keys, sequel["done"])
    time.sleep(SETTLE_SECONDS)
    return found + replay(site, keys, sequel["shown"])
