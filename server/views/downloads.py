"""A challenge's materials as they are served. Only files/ and the handout are ever public."""

import hashlib
import io
import tempfile
import zipfile
from dataclasses import dataclass
from urllib.parse import quote

from pydantic import BaseModel

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge, read_materials
from server.challenges.folders import README
from server.course.actors import Actor
from server.course.course import Course
from server.store.tables import materials
from server.uploads import admission


class Download(BaseModel):
    name: str
    size: int
    sha256: str
    url: str


def listing(challenge: Challenge, site: str) -> list[Download]:
    listed = []
    for name in _names(challenge):
        stored = challenge.materials[f"files/{name}"]
        text = _filled_in(challenge, f"files/{name}", site)
        download = Download(
            name=name,
            size=stored.size if text is None else len(text),
            sha256=stored.digest if text is None else hashlib.sha256(text).hexdigest(),
            url=f"{site}/challenges/{challenge.slug}/files/{quote(name)}",
        )
        listed.append(download)
    return listed


def handout(challenge: Challenge, site: str, now: float) -> str:
    """The challenge's page in Markdown. It is empty until the challenge opens."""
    text = None if challenge.upcoming(now) else _filled_in(challenge, README, site)
    return (text or b"").decode("utf-8-sig")


def public_path(challenge: Challenge, name: str, now: float) -> str:
    """Where a download lies among the materials, if the public may have it."""
    admission.check_started(challenge, now)
    if f"files/{name}" not in challenge.materials:
        known = ", ".join(_names(challenge)) or "none"
        raise Refusal(
            "not_found", f"{challenge.slug} has no download {name[:80]!r}. Its downloads: {known}."
        )
    return f"files/{name}"


def public_file(course: Course, challenge: Challenge, name: str, site: str) -> bytes:
    return _read(course, challenge, public_path(challenge, name, course.now()), site)


@dataclass(frozen=True)
class SharedZip:
    """A zip of the downloads that do not name the site. It is built once, for every address."""

    members: bytes
    directory: bytes  # A zip ends with this list of its members.


def shared_zip(course: Course, challenge: Challenge) -> SharedZip:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        for name in _names(challenge):
            if f"files/{name}" not in challenge.texts:
                _add(bundle, challenge, name, public_file(course, challenge, name, site=""))
        end = buffer.tell()
    directory = bytes(buffer.getbuffer()[end:])
    buffer.truncate(end)
    return SharedZip(buffer.getvalue(), directory)


def rest_of_zip(course: Course, challenge: Challenge, shared: SharedZip, site: str) -> bytes:
    """What follows the shared members: the notebooks for this site, and the list of all files."""
    # The file has a hole where the shared members would be, since appending never reads them.
    with tempfile.TemporaryFile() as file:
        file.seek(len(shared.members))
        file.write(shared.directory)
        with zipfile.ZipFile(file, "a") as bundle:
            for name in _names(challenge):
                if f"files/{name}" in challenge.texts:
                    _add(bundle, challenge, name, public_file(course, challenge, name, site))
        file.seek(len(shared.members))
        return file.read()


def any_material(course: Course, actor: Actor, slug: str, path: str, site: str) -> bytes:
    """Any file of the challenge's folder, the labels included."""
    actor.require_instructor()
    return _read(course, course.current(slug), path, site)


def _add(bundle: zipfile.ZipFile, challenge: Challenge, name: str, data: bytes) -> None:
    # The default date is fixed, so every replica makes the same bytes and ETag.
    member = zipfile.ZipInfo(f"{challenge.slug}/{name}")
    member.external_attr = 0o644 << 16
    bundle.writestr(member, data, zipfile.ZIP_DEFLATED, compresslevel=1)


def _names(challenge: Challenge) -> list[str]:
    return [p.removeprefix("files/") for p in challenge.materials if p.startswith("files/")]


def _filled_in(challenge: Challenge, path: str, site: str) -> bytes | None:
    """The handout or a notebook, with this site's address in it. None for any other file."""
    text = challenge.texts.get(path)
    if text is None:
        return None
    return text.replace(b"{{site}}", site.encode()).replace(b"{{slug}}", challenge.slug.encode())


def _read(course: Course, challenge: Challenge, path: str, site: str) -> bytes:
    text = _filled_in(challenge, path, site)
    if text is not None:
        return text
    found = {}
    if path in challenge.materials:
        with course.read() as connection:
            found = read_materials(connection, challenge.id, materials.c.path == path)
    if path not in found:
        raise Refusal("not_found", f"{challenge.slug} has no file {path[:80]!r}.")
    return found[path]
