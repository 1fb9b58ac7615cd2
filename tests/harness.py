"""A real Labboard to test: its command, its server process, and files to send it."""

import io
import json
import os
import re
import secrets
import signal
import subprocess
import sys
import time
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import numpy as np

LABBOARD = Path(sys.executable).with_name("labboard")
TOKEN = "the-admin-token-of-the-tests"
ROWS = 400


def npy(values):
    file = io.BytesIO()
    np.save(file, np.asarray(values))
    return file.getvalue()


def labels(seed=0, rows=ROWS):
    return np.random.default_rng(seed).integers(2, size=rows)


def guess(y, skill=1.0, seed=0):
    """Probabilities that follow `y` more closely with more skill."""
    noise = np.random.default_rng([seed, 1]).normal(size=len(y))
    return 1 / (1 + np.exp(-skill * (2 * y - 1) - noise))


def write_folder(folder, slug, y=None, files=None, **rules):
    """A challenge folder. `files` maps paths such as files/a.txt to their bytes."""
    rules = {"slug": slug, "title": slug.capitalize(), "metric": "log_loss", **rules}
    settings = "".join(f"{key} = {json.dumps(value)}\n" for key, value in rules.items())
    contents = {"challenge.toml": settings.encode(), **(files or {})}
    if "y_test.csv" not in contents:
        contents["y_test.npy"] = npy(labels() if y is None else y)
    for path, data in contents.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return folder


def eventually(check, seconds=20):
    """The first true result of `check`."""
    end = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.05)
    return result


def clean_environment():
    return {k: v for k, v in os.environ.items() if not k.startswith("LABBOARD_")}


class Site:
    """One working folder and one database. Settings are keywords: throttle=5."""

    def __init__(self, folder, database_url=None, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        settings = {"admin_token": TOKEN, "database_url": database_url, **settings}
        self.env = clean_environment() | {"XDG_CONFIG_HOME": str(self.folder / "config")}
        self.env |= {f"LABBOARD_{k.upper()}": str(v) for k, v in settings.items() if v is not None}
        self.process = None

    def run(self, *arguments, expect=0):
        """Run `labboard ...` and check its exit code."""
        return self._call([LABBOARD, *map(str, arguments)], expect)

    def shell(self, line, expect=0):
        """Run a line as typed, with `labboard` on the PATH."""
        path = {"PATH": f"{LABBOARD.parent}{os.pathsep}{self.env['PATH']}"}
        return self._call(["bash", "-euo", "pipefail", "-c", line], expect, path)

    def start(self, *arguments, command=None, port=0, patience=120):
        """Serve, by default with no bundled lab. `command` replaces `labboard serve --empty`."""
        command = command or [LABBOARD, "serve", "--empty"]
        self.log_file = self.folder / f"server-{secrets.token_hex(3)}.log"
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, "--port", str(port), *arguments],
                cwd=self.folder,
                env=self.env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        pattern = r"Labboard is at (\S+)\n"
        eventually(
            lambda: re.search(pattern, self.log) or self.process.poll() is not None, patience
        )
        assert self.process.poll() is None, self.log
        self.url = f"http://127.0.0.1:{port}" if port else re.search(pattern, self.log)[1]
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        assert self.http.get("/healthz").status_code == 200, self.log
        return self

    def stop(self, sign=signal.SIGTERM):
        if self.process:
            if self.process.poll() is None:
                os.killpg(self.process.pid, sign)
            self.process.wait(60)
            self.process = None
            if hasattr(self, "http"):
                self.http.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def admin(self, method, path, **options):
        """Call the instructor's API. `path` follows /api."""
        return self.http.request(method, f"/api{path}", headers=bearer(TOKEN), **options)

    def act(self, slug, action, files=None, **fields):
        """POST an instructor's action on a challenge, and expect it to work."""
        reply = self.admin("POST", f"/challenges/{slug}/{action}", data=fields, files=files)
        assert reply.is_success, reply.text
        return reply.json()

    def create(self, y=None, files=None, **rules):
        """A new challenge through the API. Returns its slug, random unless it is given."""
        rules = {
            "slug": f"c{secrets.token_hex(4)}",
            "title": "A lab",
            "metric": "log_loss",
            **rules,
        }
        parts = [("labels", ("y_test.npy", npy(labels() if y is None else y)))]
        for path, data in (files or {}).items():
            section, _, name = path.partition("/")
            parts.append(("readme" if path == "README.md" else section, (name or path, data)))
        reply = self.admin("POST", "/challenges", data=rules, files=parts)
        assert reply.is_success, reply.text
        return rules["slug"]

    def upload(self, slug, codename, values, key=None, **fields):
        """POST pred_<codename>.npy. `values` is an array, or the file's bytes."""
        data = values if isinstance(values, bytes) else npy(values)
        return self.http.post(
            f"/api/challenges/{slug}/submissions",
            files={"file": (f"pred_{codename}.npy", data)},
            data=fields,
            headers=bearer(key),
        )

    def get(self, slug, what, key=None):
        """The JSON at /api/challenges/{slug}/{what}."""
        reply = self.http.get(f"/api/challenges/{slug}/{what}", headers=bearer(key))
        assert reply.status_code == 200, reply.text
        return reply.json()

    def _call(self, command, expect, env=None):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.env | (env or {}),
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == expect, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done


def bearer(key):
    return {"Authorization": f"Bearer {key}"} if key else {}


def problem(reply):
    """(status, code) of an error."""
    return reply.status_code, reply.json()["error"]["code"]


def from_now(**delta):
    """A time for challenge.toml or an extension, such as from_now(hours=-1)."""
    return (datetime.now(UTC) + timedelta(**delta)).isoformat()


def ranking(board):
    return [(entry["rank"], entry["codename"]) for entry in board["entries"]]


def gradescope_zip(path, handins):
    """`handins` are (names, time such as "2027-01-01 10:00:00", {filename: bytes})."""
    metadata = ""
    with zipfile.ZipFile(path, "w") as archive:
        for number, (names, at, files) in enumerate(handins, 100):
            metadata += f"submission_{number}:\n  :submitters:\n"
            for name in names:
                metadata += f"  - :name: {name}\n    :email: {name.replace(' ', '')}@example.edu\n"
            metadata += f"  :created_at: {at}.000000000 Z\n"
            for name, data in files.items():
                archive.writestr(f"assignment_1_export/submission_{number}/{name}", data)
        archive.writestr("assignment_1_export/submission_metadata.yml", metadata)
        archive.writestr("__MACOSX/assignment_1_export/._pred_otter.npy", b"\x00\x05")
    return path
