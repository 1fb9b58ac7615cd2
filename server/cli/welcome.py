"""What `serve` prints. Its lines work exactly as printed."""

import ipaddress
import socket

from scoring.refusal import Refusal
from server.cli.terminal import command, show
from server.course.actors import COMMAND
from server.course.course import Course
from server.people import access
from server.views import staff

SAMPLE = "pred_sample.npy"


def announce(course: Course, listener: socket.socket, to_widen: str = "") -> str:
    """Returns the site's address."""
    host, port = listener.getsockname()[:2]
    bound = ipaddress.ip_address(host)
    here = "localhost" if bound.is_unspecified else f"[{host}]" if bound.version == 6 else host
    site = course.settings.base_url or f"http://{here}:{port}"
    _check_the_way_back(course, site, is_for_others=bound.is_unspecified)
    access.remember_address(course, COMMAND, site)
    if not bound.is_loopback:
        name = socket.gethostname() if bound.is_unspecified else here
        reach = f"Anyone who can reach this machine can use it, at http://{name}:{port}."
    elif course.settings.base_url:
        reach = f"Only this machine, and so a proxy on it, can reach port {port}."
    else:
        reach = f"Only this machine can reach it. {to_widen}".strip()
    show(f"Labboard is at {site}\n{reach}")
    show(f"Sign in as the instructor (works once): {access.login_link(course, COMMAND)}")
    return site


def first_steps(course: Course, site: str) -> None:
    """Only for a bundled challenge that nobody uses yet: publishing a real one is no test."""
    used = staff.group_counts(course, COMMAND)
    fresh = [
        found.slug
        for found in course.catalog().challenges
        if f"files/{SAMPLE}" in found.materials and not used.get(found.slug)
    ]
    if "practice" in fresh:
        show("\nIn another terminal, in this folder, get a score and a rank at once:")
        _upload_lines(site, "practice")
    if "cv-lab" in fresh:
        show("\nUpload to the sealed lab, then publish its board, which ends it:")
        _upload_lines(site, "cv-lab")
        show(f"  {command()} publish cv-lab\n")


def _check_the_way_back(course: Course, site: str, *, is_for_others: bool) -> None:
    """Mailed links and the campus's sign-in lead to this address, and never to a request's Host."""
    settings = course.settings
    if settings.base_url or not (settings.smtp_url or settings.oidc_issuer):
        return
    leads = f"Mailed links and the campus sign-in lead to {site}"
    advice = "Set LABBOARD_BASE_URL to the address that students use."
    if is_for_others or settings.trusted_proxies:
        raise Refusal("bad_request", f"{leads}, which students cannot open. {advice}")
    show(f"{leads}. If that is wrong: {advice}")


def _upload_lines(site: str, slug: str) -> None:
    show(f"  curl -sO {site}/challenges/{slug}/files/{SAMPLE}")
    show(f"  curl -F file=@{SAMPLE} {site}/api/challenges/{slug}/submissions")
