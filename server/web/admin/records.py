"""What an instructor can read and download."""

from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse

from scoring.board import Board
from server.display import exports
from server.grading import sheet as grades
from server.publications import publishing as publications
from server.views import downloads
from server.views import public as visible
from server.views import staff as overview
from server.web.admin import routing
from server.web.http import context, monitoring, replies

# The console has pages of its own for `data`; `files` also stands under /admin.
data = routing.instructor_router()
files = routing.instructor_router()
metrics = routing.instructor_router()
Kind = Literal["csv", "html", "json", "md"]
_FILE: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"*/*": {}}}}}


@data.get("/challenges/{slug}/groups")
def all_groups(request: Request, slug: str) -> overview.Overview:
    """Members, exact scores, held uploads, refusals, and what to check before publishing."""
    return overview.overview(context.course(request), slug)


@data.get("/challenges/{slug}/group")
def one_group(request: Request, slug: str, group: str) -> overview.GroupDetail:
    """A group's uploads and refusals, by its codename or id."""
    return overview.group_detail(context.course(request), slug, group)


@data.get("/challenges/{slug}/preview", response_model=Board)
def preview(request: Request, slug: str, final: bool = False) -> Response:
    """The board that publishing now would make."""
    board = publications.preview(context.course(request), slug, final=final)
    return Response(exports.board(board, "json"), media_type="application/json")


@data.get("/audit")
def audit_log(
    request: Request, page: Annotated[int, Query(ge=1, le=10**6)] = 1
) -> list[overview.Action]:
    """What instructors did, latest first."""
    return overview.audit_log(context.course(request), page)


@files.get("/challenges/{slug}/grades.{kind}", **_FILE)
def grade_sheet(request: Request, slug: str, kind: Kind) -> Response:
    """One row a member, with codename, lateness and the exact score."""
    content = exports.table(f"Grades: {slug}", grades.sheet(context.course(request), slug), kind)
    return _file(content, f"{slug}-grades.{kind}", exports.KINDS[kind])


@files.get("/challenges/{slug}/export.{kind}", **_FILE)
def export(request: Request, slug: str, kind: Kind) -> Response:
    """The public board as one file, for a course site."""
    content = exports.board(visible.board_to_export(context.course(request), slug), kind)
    return _file(content, f"{slug}-board.{kind}", exports.KINDS[kind])


@files.get("/challenges/{slug}/uploads.zip", **_FILE)
def counted_files(request: Request, slug: str) -> Response:
    """The file that counts for each group."""
    chunks = grades.counted_files(context.course(request), slug)
    headers = replies.attachment(f"{slug}-uploads.zip")
    return StreamingResponse(chunks, media_type="application/zip", headers=headers)


@files.get("/challenges/{slug}/uploads/{upload}/file", **_FILE)
def uploaded_file(request: Request, slug: str, upload: str) -> Response:
    """One upload, byte for byte."""
    name, content = grades.uploaded_file(context.course(request), slug, upload)
    return _file(content, name, "application/octet-stream")


@files.get("/challenges/{slug}/materials/{path:path}", **_FILE)
def material(request: Request, slug: str, path: str) -> Response:
    """Any file of the challenge's folder, such as y_test.npy or instructor/solution.ipynb."""
    course = context.course(request)
    content = downloads.read(course, course.current(slug), path, context.site(request))
    response = _file(content, path, replies.media_type(path))
    # A worked solution is for reading in the browser. The sandbox still holds.
    if path.endswith(".html"):
        del response.headers["content-disposition"]
    return response


@metrics.get("/metrics", **_FILE)
def prometheus_metrics(request: Request) -> Response:
    """For Prometheus: this process's requests, and the groups of each challenge."""
    return Response(monitoring.exposition(context.course(request)), media_type="text/plain")


def _file(content: bytes, name: str, media_type: str) -> Response:
    return Response(content, media_type=media_type, headers=replies.attachment(name))
