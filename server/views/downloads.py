"""A challenge's materials as they are served. Only files/ and the handout are ever public."""

import hashlib
import io
import time
import zipfile
from urllib.parse import quote

from pydantic import BaseModel

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge, read_materials
from server.challenges.folders import README
from server.course.course import Course
from server.store.tables import materials
from server.uploads import admission


class Download(BaseModel):
    name: str
    size: int
    sha256: str
    url: str


def names(challenge: Challenge) -> list[str]:
    return [p.removeprefix("files/") for p in challenge.materials if p.startswith("files/")]


def listing(challenge: Challenge, site: str) -> list[Download]:
    listed = []
    for name in names(challenge):
        stored = challenge.materials[f"files/{name}"]
        size, digest = stored.size, stored.digest
        if (text := filled_in(challenge, f"files/{name}", site)) is not None:
            size, digest = len(text), hashlib.sha256(text).hexdigest()
        url = f"{site}/challenges/{challenge.slug}/files/{quote(name)}"
        listed.append(Download(name=name, size=size, sha256=digest, url=url))
    return listed


def handout(challenge: Challenge, site: str) -> str:
    """The challenge's page in Markdown; nothing before it opens."""
    text = None if challenge.upcoming(time.time()) else filled_in(challenge, README, site)
    return (text or b"").decode("utf-8-sig")


def filled_in(challenge: Challenge, path: str, site: str) -> bytes | None:
    """The handout or a notebook, with this site's address in it. None for any other file."""
    text = challenge.texts.get(path)
    if text is None:
        return None
    return text.replace(b"{{site}}", site.encode()).replace(b"{{slug}}", challenge.slug.encode())


def public_path(challenge: Challenge, name: str) -> str:
    admission.check_started(challenge, time.time())
    if f"files/{name}" not in challenge.materials:
        known = ", ".join(names(challenge)) or "none"
        raise Refusal(
            "not_found", f"{challenge.slug} has no download {name[:80]!r}. Its downloads: {known}."
        )
    return f"files/{name}"


def read(course: Course, challenge: Challenge, path: str, site: str) -> bytes:
    """Any material. A public route must get its path from `public_path`."""
    if (text := filled_in(challenge, path, site)) is not None:
        return text
    found = {}
    if path in challenge.materials:
        with course.read() as connection:
            found = read_materials(connection, challenge.slug, materials.c.path == path)
    if path not in found:
        raise Refusal("not_found", f"{challenge.slug} has no file {path[:80]!r}.")
    return found[path]


def archive(course: Course, challenge: Challenge, site: str) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        for name in names(challenge):
            # The default date is fixed, so every replica makes the same bytes and ETag.
            member = zipfile.ZipInfo(f"{challenge.slug}/{name}")
            member.external_attr = 0o644 << 16
            data = read(course, challenge, public_path(challenge, name), site)
            bundle.writestr(member, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()
