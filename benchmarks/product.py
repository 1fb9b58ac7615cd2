"""A Labboard to time, driven as its users drive it: by its command and over HTTP."""

import io
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np

LABBOARD = Path(sys.executable).with_name("labboard")


def npy(values):
    file = io.BytesIO()
    np.save(file, values)
    return file.getvalue()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(process, http, path):
    """Return as soon as the server answers this path with 200."""
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if http.get(path).status_code == 200:
                return
        time.sleep(0.02)
    raise RuntimeError(f"The server did not start: {process.args}")


class Site:
    """One working folder and one database. Without a URL, that is SQLite in the folder."""

    def __init__(self, folder, database_url=None):
        self.folder = Path(folder)
        self.token = secrets.token_hex(16)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("LABBOARD_")}
        self.env["XDG_CONFIG_HOME"] = str(self.folder / "config")
        self.env["LABBOARD_ADMIN_TOKEN"] = self.token
        if database_url:
            self.env["LABBOARD_DATABASE_URL"] = database_url
        self.process = None

    def run(self, *arguments):
        command = [LABBOARD, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def start(self):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, timeout=600, trust_env=False)
        command = [LABBOARD, "serve", "--empty", "--port", str(port)]
        with (self.folder / "server.log").open("wb") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, env=self.env, stdout=log, stderr=log
            )
        try:
            wait_for(self.process, self.http, "/healthz")
        except RuntimeError as error:
            error.add_note(self.log)
            raise

    def stop(self):
        if self.process:
            self.http.close()
            self.process.terminate()
            self.process.wait(60)
            self.process = None

    @property
    def log(self):
        return (self.folder / "server.log").read_text(errors="replace")

    def create(self, y, files=None, **rules):
        """A new challenge's slug. `files` maps README.md and files/NAME to their bytes."""
        slug = f"c{secrets.token_hex(4)}"
        parts = [("labels", ("y_test.npy", npy(y)))]
        for path, data in (files or {}).items():
            field = "readme" if path == "README.md" else "files"
            parts.append((field, (path.removeprefix("files/"), data)))
        rules = {"slug": slug, "title": "A lab", "metric": "log_loss", **rules}
        self._api("POST", "", self.token, data=rules, files=parts)
        return slug

    def act(self, slug, action, **fields):
        """An instructor's action on a challenge."""
        return self._api("POST", f"/{slug}/{action}", self.token, data=fields)

    def upload(self, slug, codename, values, key, **fields):
        file = {"file": (f"pred_{codename}.npy", npy(values))}
        return self._api("POST", f"/{slug}/submissions", key, data=fields, files=file)

    def get(self, slug, what):
        return self._api("GET", f"/{slug}/{what}")

    def _api(self, method, path, key=None, **options):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        reply = self.http.request(method, f"/api/challenges{path}", headers=headers, **options)
        assert reply.is_success, reply.text
        return reply.json()
