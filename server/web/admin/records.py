"""What an instructor can read and download."""

from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse

from scoring.board import Board
from server.display import exports
from server.grading import files as group_files
from server.grading import sheet
from server.people import accounts
from server.publications import publishing
from server.views import downloads, public, staff
from server.web.admin import routing
from server.web.http import context, monitoring, replies
from server.web.http.auth import Instructor, Staff

# The console has pages of its own for `data`; `files` also stands under /admin.
data = routing.instructor_router()
files = routing.instructor_router()
metrics = routing.instructor_router()
Kind = Literal["csv", "html", "json", "md"]
Number = Annotated[int | None, Query(ge=1, le=10**9, description="A publication's number.")]
_FILE: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"*/*": {}}}}}


@data.get("/challenges/{slug}/groups")
def all_groups(request: Request, actor: Staff, slug: str) -> staff.Overview:
    """Members, exact scores, held uploads, refusals, and what to check before publishing."""
    return staff.overview(context.course(request), actor, slug)


@data.get("/challenges/{slug}/group")
def one_group(request: Request, actor: Staff, slug: str, group: str) -> staff.GroupDetail:
    """A group's uploads and refusals, by its codename or id."""
    return staff.group_detail(context.course(request), actor, slug, group)


@data.get("/challenges/{slug}/preview", response_model=Board)
def preview(request: Request, actor: Instructor, slug: str, final: bool | None = None) -> Response:
    """The board that publishing now would make."""
    board = publishing.preview(context.course(request), actor, slug, final=final)
    return Response(exports.board(board, "json"), media_type="application/json")


@data.get("/audit")
def audit_log(
    request: Request, actor: Instructor, page: Annotated[int, Query(ge=1, le=10**6)] = 1
) -> list[staff.Action]:
    """What staff did, and who, latest first."""
    return staff.audit_log(context.course(request), actor, page)


@data.get("/people")
def all_people(request: Request, actor: Staff) -> list[dict[str, str]]:
    """The course's students, and then its staff."""
    return accounts.listing(context.course(request), actor)


@files.get("/people.csv", **_FILE)
def people_as_csv(request: Request, actor: Staff) -> Response:
    """The same for a spreadsheet."""
    rows = accounts.listing(context.course(request), actor)
    return _file(exports.table("", rows, "csv"), "people.csv", exports.KINDS["csv"])


@files.get("/challenges/{slug}/grades.{kind}", **_FILE)
def grade_sheet(
    request: Request, actor: Staff, slug: str, kind: Kind, round: Number = None
) -> Response:
    """One row a member, with codename, lateness and the exact score: now, or in that round."""
    rows = sheet.grade_sheet(context.course(request), actor, slug, round)
    content = exports.table(sheet.title(slug, round), rows, kind)
    return _file(content, f"{_name(slug, round)}-grades.{kind}", exports.KINDS[kind])


@files.get("/challenges/{slug}/export.{kind}", **_FILE)
def export(
    request: Request, _actor: Staff, slug: str, kind: Kind, round: Number = None
) -> Response:
    """The public board as one file, for a course site."""
    content = exports.board(public.board_to_export(context.course(request), slug, round), kind)
    return _file(content, f"{_name(slug, round)}-board.{kind}", exports.KINDS[kind])


@files.get("/challenges/{slug}/uploads.zip", **_FILE)
def counted_files(request: Request, actor: Instructor, slug: str) -> Response:
    """The file that counts for each group."""
    chunks = group_files.counted_files(context.course(request), actor, slug)
    headers = replies.attachment(f"{slug}-uploads.zip")
    return StreamingResponse(chunks, media_type="application/zip", headers=headers)


@files.get("/challenges/{slug}/uploads/{upload}/file", **_FILE)
def uploaded_file(request: Request, actor: Staff, slug: str, upload: str) -> Response:
    """One upload, byte for byte."""
    name, content = group_files.uploaded_file(context.course(request), actor, slug, upload)
    return _file(content, name, "application/octet-stream")


@files.get("/challenges/{slug}/materials/{path:path}", **_FILE)
def material(request: Request, actor: Instructor, slug: str, path: str) -> Response:
    """Any file of the challenge's folder, such as y_test.npy or instructor/solution.ipynb."""
    course = context.course(request)
    content = downloads.any_material(course, actor, slug, path, context.site(request))
    response = _file(content, path, replies.media_type(path))
    # A worked solution is for reading in the browser. The sandbox still holds.
    if path.endswith(".html"):
        del response.headers["content-disposition"]
    return response


@metrics.get("/metrics", **_FILE)
def prometheus_metrics(request: Request, actor: Instructor) -> Response:
    """For Prometheus: this process's requests, and the groups of each challenge."""
    return Response(monitoring.exposition(context.course(request), actor), media_type="text/plain")


def _name(slug: str, round: int | None) -> str:
    return f"{slug}-round-{round}" if round else slug


def _file(content: bytes, name: str, media_type: str) -> Response:
    return Response(content, media_type=media_type, headers=replies.attachment(name))
