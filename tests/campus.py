"""A campus's servers, on loopback: aiosmtpd for mail, and npm's oidc-provider for sign-in."""

import asyncio
import email
import email.policy
import json
import re
import shutil
import socket
import subprocess
from pathlib import Path

import filelock
from aiosmtpd.controller import Controller

from tests.harness import eventually

PROVIDER = Path(__file__).parent / "provider"
CLIENT = {"oidc_client_id": "labboard", "oidc_client_secret": "the-secret-of-the-tests"}
SENDER = "Stat 101 <labs@example.edu>"
ROSTER = b"name,email\nAa <b>One,aa@example.edu\nBb Two,bb@example.edu\n"
ACCOUNTS = {
    "aa": {"email": "AA@example.edu", "email_verified": True},
    "aa-again": {"email": "aa@example.edu", "email_verified": True},
    "unverified": {"email": "bb@example.edu", "email_verified": False},
    "silent": {"email": "bb@example.edu"},
    "stranger": {"email": "zz@example.edu", "email_verified": True},
    "ta": {"email": "ta@example.edu", "email_verified": True},
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def enrol(site):
    """Two students and a TA."""
    (site.folder / "roster.csv").write_bytes(ROSTER)
    site.run("roster", "roster.csv")
    site.run("staff", "add", "ta@example.edu", "--role", "ta")


def link_in(mail):
    return re.search(r"http\S+", mail.get_content())[0]


class Mailbox:
    """Keeps all that it is sent. The options are aiosmtpd's."""

    def __init__(self, **options):
        self.mails = []
        self.recipients = []
        self.senders_named = 0
        self.is_stalled = False
        self.refuses = False
        self.port = free_port()
        self.settings = {"smtp_url": f"smtp://127.0.0.1:{self.port}", "mail_from": SENDER}
        self._controller = Controller(self, "127.0.0.1", self.port, **options)
        self._controller.start()

    def close(self):
        self.is_stalled = False
        if self._controller:
            self._controller.stop()
            self._controller = None

    def wait_for(self, count):
        eventually(lambda: len(self.mails) >= count)
        return self.mails[count - 1]

    async def handle_MAIL(self, _server, _session, envelope, address, _options):
        self.senders_named += 1
        envelope.mail_from = address
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        self.recipients += envelope.rcpt_tos
        while self.is_stalled:
            await asyncio.sleep(0.02)
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        if self.refuses:
            return f"554 Spam: {link_in(mail)}"
        self.mails.append(mail)
        return "250 OK"


def install_provider():
    """As its lock file says, unless that is done. Tests run side by side, so they take turns."""
    wanted = (PROVIDER / "package-lock.json").read_bytes()
    installed = PROVIDER / "node_modules" / "installed.json"
    with filelock.FileLock(PROVIDER / ".install.lock"):
        if not installed.exists() or installed.read_bytes() != wanted:
            command = [shutil.which("npm"), "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
            subprocess.run(command, cwd=PROVIDER, check=True, timeout=300)
            installed.write_bytes(wanted)


class Provider:
    """It has an address at once, and serves after `register`, which needs the site's address."""

    def __init__(self):
        self._process = subprocess.Popen(
            ["node", "serve.js"], cwd=PROVIDER, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.issuer = self._process.stdout.readline().decode().strip()
        self.settings = {"oidc_issuer": self.issuer, **CLIENT}

    def register(self, site_url, *, method="client_secret_basic", **behaviour):
        client = {
            "client_id": CLIENT["oidc_client_id"],
            "client_secret": CLIENT["oidc_client_secret"],
            "redirect_uris": [f"{site_url}/login/oidc/callback"],
            "token_endpoint_auth_method": method,
        }
        line = json.dumps({"client": client, "accounts": ACCOUNTS, **behaviour})
        self._process.stdin.write(f"{line}\n".encode())
        self._process.stdin.flush()
        assert b"ready\n" in iter(self._process.stdout.readline, b"")

    def close(self):
        with self._process:
            self._process.kill()
