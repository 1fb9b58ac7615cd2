"""Links by mail, through a real SMTP server."""

import shutil
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from aiosmtpd.smtp import AuthResult

from server.settings import Settings
from server.web.mail import smtp
from server.web.mail.outbox import FRESH_CHECKS
from tests import campus
from tests.harness import Site, eventually, guess, labels

AA = "aa@example.edu"
STRANGER = "zz@example.edu"
# aiosmtpd warns of its own deprecated attribute at each login.
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")


@pytest.fixture
def mailing(tmp_path, mailbox):
    with Site(tmp_path, **mailbox.settings) as site:
        campus.enrol(site.start())
        yield site
        assert "Traceback" not in site.log and "lbgo" not in site.log


def ask(site, email, **options):
    return site.http.post("/login/mail", data={"email": email}, **options)


def seen(reply):
    """All but the time of day."""
    cookies = [cookie.partition(";")[0] for cookie in reply.headers.get_list("set-cookie")]
    headers = {k: v for k, v in reply.headers.items() if k not in ("date", "set-cookie")}
    return reply.status_code, reply.text, headers, cookies


def test_the_reply_tells_nothing_and_the_link_ignores_the_host_header(mailing, mailbox):
    forged = {"host": "example.invalid"}
    asked = (STRANGER, "AA@Example.edu", AA)
    first, *others = (seen(ask(mailing, email, headers=forged)) for email in asked)
    assert first[0] == 200 and others == [first, first]
    assert ask(mailing, f"{AA}\r\nBcc: {STRANGER}").status_code == 422
    mail = mailbox.wait_for(1)
    assert (mail["to"], mail["from"], mailbox.recipients) == (AA, campus.SENDER, [AA])
    assert campus.link_in(mail).startswith(f"{mailing.url}/login?code=")
    assert "Aa &lt;b&gt;One" in mailing.http.get(campus.link_in(mail)).text


def test_with_the_mail_server_down_the_page_says_so_for_any_address(mailing, mailbox):
    assert ask(mailing, STRANGER).status_code == 200
    mailbox.close()
    reply = ask(mailing, AA)
    assert reply.status_code == 503 and "keys still work" in reply.text
    assert seen(reply) == seen(ask(mailing, STRANGER))


def test_a_refused_mail_changes_no_reply_and_is_logged_without_its_link(mailing, mailbox):
    before = seen(ask(mailing, STRANGER))
    mailbox.refuses = True
    ask(mailing, AA)
    eventually(lambda: "was not mailed" in mailing.log)
    assert seen(ask(mailing, AA)) == before


def test_a_stalled_mail_server_holds_up_no_page_or_upload(mailing, mailbox):
    slug = mailing.create()
    mailbox.is_stalled = True
    for email in (AA, "bb@example.edu", "ta@example.edu"):
        assert ask(mailing, email).status_code == 200
    eventually(lambda: len(mailbox.recipients) == 2)
    assert mailing.upload(slug, "otter", guess(labels())).status_code == 201
    assert ask(mailing, STRANGER).status_code == 200
    assert mailbox.mails == [] and "was not mailed" not in mailing.log
    mailbox.is_stalled = False
    assert mailbox.wait_for(3)


def test_a_flood_of_requests_at_two_replicas_sends_one_mail(tmp_path, new_database, mailbox):
    url = new_database()
    with (
        Site(tmp_path, url, **mailbox.settings) as one,
        Site(tmp_path, url, **mailbox.settings) as two,
    ):
        campus.enrol(one.start())
        two.start()
        with ThreadPoolExecutor(8) as threads:
            statuses = set(threads.map(lambda site: ask(site, AA).status_code, [one, two] * 100))
        mailbox.wait_for(1)
    assert statuses == {200} and mailbox.recipients == [AA]
    assert mailbox.senders_named < 2 * (FRESH_CHECKS + 5)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"smtp_url": "smtp://127.0.0.1"}, "LABBOARD_MAIL_FROM"),
        ({"smtp_url": "smtp://me:hunter2/@127.0.0.1"}, "percent-encoded"),
        ({"mail_from": "a@example.edu\nBcc: b@example.edu"}, "LABBOARD_MAIL_FROM: "),
        ({"oidc_issuer": "http://login.example.edu"}, "an https address"),
        ({"oidc_client_id": "labboard"}, "LABBOARD_OIDC_CLIENT_SECRET"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, settings, said):
    printed = Site(tmp_path, **settings).run("serve", "--port", "0", expect=1).stderr
    assert said in printed and "hunter2" not in printed


def test_a_site_for_other_machines_must_know_its_address(tmp_path, mailbox):
    site = Site(tmp_path, trusted_proxies="127.0.0.1", **mailbox.settings)
    assert "Set LABBOARD_BASE_URL" in site.run("serve", "--empty", "--port", "0", expect=1).stderr


@pytest.fixture
def tls(tmp_path, need):
    """A server's context, whose certificate is in `tmp_path`."""
    subprocess.run(
        [
            *(need(shutil.which("openssl"), "OpenSSL"), "req", "-x509", "-newkey", "rsa:2048"),
            *("-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"),
            *("-keyout", tmp_path / "key.pem", "-out", tmp_path / "certificate.pem"),
        ],
        check=True,
        capture_output=True,
    )
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    return context


def mail_server(url):
    return smtp.MailServer(Settings(smtp_url=url, mail_from="Statistik für alle <a@example.edu>"))


def check_password(_server, _session, _envelope, _mechanism, given):
    return AuthResult(success=(given.login, given.password) == (b"me", b"p@ss"), handled=False)


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_a_password_goes_only_to_a_server_with_a_trusted_certificate(
    tmp_path, monkeypatch, tls, scheme
):
    monkeypatch.setattr(smtp, "is_loopback", lambda _host: False)
    secured = {"tls_context": tls}
    if scheme == "smtps":
        secured = {"ssl_context": tls, "auth_require_tls": False}
    with closing(campus.Mailbox(authenticator=check_password, **secured)) as mailbox:
        server = mail_server(f"{scheme}://me:p%40ss@127.0.0.1:{mailbox.port}")
        with pytest.raises(ssl.SSLCertVerificationError):
            server.check()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
        with pytest.raises(OSError, match="535"):
            mail_server(f"{scheme}://me:wrong@127.0.0.1:{mailbox.port}").check()
        server.send(AA, "Hello", "Text")
        assert mailbox.wait_for(1)["from"] == "Statistik für alle <a@example.edu>"


def test_a_server_elsewhere_must_offer_starttls(monkeypatch, mailbox):
    monkeypatch.setattr(smtp, "is_loopback", lambda _host: False)
    with pytest.raises(OSError, match="STARTTLS"):
        mail_server(mailbox.settings["smtp_url"]).send(AA, "Hello", "Text")


def test_a_rosters_cell_cannot_name_a_second_recipient(mailbox):
    for cell in (f"{AA},{STRANGER}", f"{AA}\nBcc: {STRANGER}", f"x<{STRANGER}>", "nobody"):
        with pytest.raises(ValueError, match="no plain email"):
            mail_server(mailbox.settings["smtp_url"]).send(cell, "Hello", "Text")
