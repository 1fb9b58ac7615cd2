"""What an instructor can do. Each route stands twice: under /api for programs, with the admin
token, and under /admin for the console's forms."""

from functools import partial
from typing import Annotated, Any

from fastapi import Form, Query, Request, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from server.authoring import installing, labs
from server.challenges.folders import Folder
from server.challenges.rules import check
from server.display import exports
from server.groups import changes, enrolment
from server.people import access, rosters
from server.platforms import imports
from server.publications import publishing
from server.teams import challenge_roster
from server.uploads import corrections, placing
from server.web.admin import challenge_form, frame, routing
from server.web.http import context, flash
from server.web.http.auth import Instructor, Staff

router = routing.instructor_router()
Text = Annotated[str, Form()]
Maybe = Annotated[str | None, Form()]
Groups = Annotated[list[str], Form(default_factory=list, description="Codenames or ids.")]
_ROUTINE = ("on time", "unchanged")  # The console lists an import's other outcomes first.


class Done(BaseModel):
    message: str
    rows: list[dict[str, Any]] = []


action = partial(router.post, response_model=Done)


def done(
    request: Request,
    slug: str | None,
    message: str,
    rows: list[Any] | None = None,
    *,
    to: str = "/admin",
) -> Any:
    """JSON for a program. The console shows any rows, or goes back to the challenge or `to`."""
    if context.is_api(request):
        return Done(message=message, rows=rows or [])
    if rows:
        # Keys are not kept, so the page itself holds the CSV that it offers.
        csv = exports.table("", rows, "csv")
        return frame.page(request, "result", slug=slug, to=to, message=message, rows=rows, csv=csv)
    default = f"/admin/challenges/{slug}" if slug else to
    response = routing.redirect_back(request, request.query_params.get("back", ""), default)
    flash.leave(request, response, message, path="/admin")
    return response


@action("/challenges/{slug}/publications", status_code=201)
def publish(
    request: Request,
    actor: Instructor,
    slug: str,
    final: Annotated[bool | None, Query()] = None,
    final_field: Annotated[bool | None, Form(alias="final")] = None,
    round: Annotated[int | None, Form()] = None,
) -> Any:
    """Publish the final, which ends the challenge, or with `final=false` a round.

    Unless you say, it is a round where the challenge has `rounds` or a deadline that is ahead.
    `round` names one by its number, to make up for it or to replace its board.
    """
    course = context.course(request)
    final = final_field if final is None else final
    board = publishing.publish(course, actor, slug, final=final, number=round)
    follows = publishing.what_follows(course.current(slug), course.now())
    # After a final, the console's page has buttons for the ways to go on.
    advice = f" {follows}" if context.is_api(request) or not board.final else ""
    return done(request, slug, publishing.describe(board) + advice)


@action("/challenges/{slug}/publications/withdraw")
def withdraw(
    request: Request, actor: Instructor, slug: str, round: Annotated[int | None, Form()] = None
) -> Any:
    """Withdraw a publication: the latest, unless `round` names another."""
    message = publishing.withdraw(context.course(request), actor, slug, round)
    return done(request, slug, message)


@action("/challenges/{slug}/reopen")
def reopen(
    request: Request, actor: Instructor, slug: str, reuse_rows: Annotated[bool, Form()] = False
) -> Any:
    """Let uploads count again after the final. `reuse_rows` accepts that its scores were shown."""
    message = publishing.reopen(context.course(request), actor, slug, reuse_rows=reuse_rows)
    return done(request, slug, message)


@action("/challenges", openapi_extra=challenge_form.SPEC)
async def create_a_challenge(request: Request, actor: Instructor) -> Any:
    """The keys of challenge.toml as fields, with the labels and any materials."""
    form = await challenge_form.read(request)
    rules = check({k: v for k, v in form.rules.items() if v is not None}, "Settings")
    folder = Folder(rules, {path: data for path, data in form.files.items() if data is not None})
    course = context.course(request)
    message = await run_in_threadpool(installing.create, course, actor, folder, form.confirmed)
    return done(request, rules.slug, message)


@action("/challenges/{slug}/edit", openapi_extra=challenge_form.SPEC)
async def edit_a_challenge(request: Request, actor: Instructor, slug: str) -> Any:
    """Change only what is sent. An empty field goes back to its default."""
    form = await challenge_form.read(request)
    course = context.course(request)
    message = await run_in_threadpool(
        installing.edit, course, actor, slug, form.rules, form.files, form.confirmed
    )
    return done(request, slug, message)


@action("/labs/{name}")
def install_a_lab(request: Request, actor: Instructor, name: str, slug: Maybe = None) -> Any:
    """Add a bundled lab with fresh data, under its own name or under `slug`."""
    message = labs.install(context.course(request), actor, name, slug)
    return done(request, slug or name, message)


@action("/challenges/{slug}/archive")
def archive(
    request: Request, actor: Instructor, slug: str, archived: Annotated[bool, Form()] = True
) -> Any:
    """Take it off the home page and stop its uploads, or undo that. Its board stays."""
    message = installing.archive(context.course(request), actor, slug, archived=archived)
    return done(request, slug, message)


@action("/challenges/{slug}/delete")
def delete(request: Request, actor: Instructor, slug: str, confirm: Text = "") -> Any:
    """Delete it with all of its students' data. `confirm` must be the slug."""
    message = installing.remove(context.course(request), actor, slug, confirm)
    return done(request, None, message)


@action("/challenges/{slug}/imports")
def import_an_export(request: Request, actor: Instructor, slug: str, file: UploadFile) -> Any:
    """Submit a Gradescope, Canvas or Moodle zip. Each row says what became of a file."""
    outcome = imports.from_stream(
        context.course(request), actor, slug, file.file, file.filename or ""
    )
    lines = outcome.lines
    if not context.is_api(request):
        lines = sorted(lines, key=lambda line: line.outcome in _ROUTINE)
    return done(request, slug, outcome.message, [vars(line) for line in lines])


@action("/challenges/{slug}/invites")
def invite(
    request: Request, actor: Instructor, slug: str, count: Annotated[int, Form(ge=1)]
) -> Any:
    """Make keys for new groups. They are shown this once."""
    rows = [{"key": key} for key in enrolment.invite(context.course(request), actor, slug, count)]
    return done(request, slug, enrolment.advice(context.course(request), slug), rows)


@action("/challenges/{slug}/roster")
def enrol_a_roster(request: Request, actor: Instructor, slug: str, file: UploadFile) -> Any:
    """A CSV with `name` or `email`, and `group` for those who work together. Keys come back."""
    data = file.file.read(rosters.MAX_BYTES + 1)
    rows, remarks = challenge_roster.enrol(context.course(request), actor, slug, data)
    advice = enrolment.advice(context.course(request), slug)
    return done(request, slug, " ".join([*remarks, advice]), rows)


@action("/challenges/{slug}/imported-keys")
def keys_for_imported_groups(request: Request, actor: Instructor, slug: str) -> Any:
    """A key for each member of a group that came from an import."""
    rows = enrolment.keys_for_imported(context.course(request), actor, slug)
    return done(request, slug, enrolment.SHOWN_ONCE, rows)


@action("/challenges/{slug}/groups/reset-key")
def reset_a_key(request: Request, actor: Staff, slug: str, group: Text) -> Any:
    """A new key for a group or, by their email or id, for a student. Old ones stop working."""
    new = enrolment.reset_key(context.course(request), actor, slug, group)
    return done(request, slug, new.advice, [{"key": new.key}])


@action("/challenges/{slug}/groups/rename")
def rename_a_group(request: Request, actor: Staff, slug: str, group: Text, codename: Text) -> Any:
    """Publications keep the old codename until you publish again."""
    message = changes.rename(context.course(request), actor, slug, group, codename)
    return done(request, slug, message)


@action("/challenges/{slug}/groups/merge")
def merge_groups(request: Request, actor: Staff, slug: str, into: Text, group: Groups) -> Any:
    """Move their uploads, members and keys to the group `into`."""
    message = corrections.merge(context.course(request), actor, slug, group, into)
    return done(request, slug, message)


@action("/challenges/{slug}/groups/hide")
def hide_groups(request: Request, actor: Staff, slug: str, group: Groups) -> Any:
    """Keep them off the live board and later publications."""
    message = changes.hide(context.course(request), actor, slug, group, hidden=True)
    return done(request, slug, message)


@action("/challenges/{slug}/groups/show")
def show_groups(request: Request, actor: Staff, slug: str, group: Groups) -> Any:
    """Undo `hide`."""
    message = changes.hide(context.course(request), actor, slug, group, hidden=False)
    return done(request, slug, message)


@action("/challenges/{slug}/groups/remove")
def remove_groups(request: Request, actor: Instructor, slug: str, group: Groups) -> Any:
    """Delete them with their uploads, for good."""
    message = changes.remove(context.course(request), actor, slug, group)
    return done(request, slug, message)


@action("/challenges/{slug}/groups/extend")
def grant_an_extension(
    request: Request, actor: Staff, slug: str, group: Groups, until: Maybe = None
) -> Any:
    """`until` is a time in the challenge's zone. Without it, the extension is taken back."""
    message = corrections.extend(context.course(request), actor, slug, group, until)
    return done(request, slug, message)


@action("/challenges/{slug}/uploads/{upload}/exclude")
def exclude_an_upload(request: Request, actor: Staff, slug: str, upload: str) -> Any:
    """It stops counting, or if it was held is rejected. The group's other uploads stay."""
    message = corrections.exclude(context.course(request), actor, slug, upload)
    return done(request, slug, message)


@action("/challenges/{slug}/uploads/{upload}/restore")
def restore_an_upload(request: Request, actor: Staff, slug: str, upload: str) -> Any:
    """Undo `exclude`."""
    message = corrections.restore(context.course(request), actor, slug, upload)
    return done(request, slug, message)


@action("/challenges/{slug}/uploads/{upload}/accept")
def accept_a_held_upload(request: Request, actor: Staff, slug: str, upload: str) -> Any:
    """A file that came without its key joins the group, with the time at which it came."""
    message = corrections.accept(context.course(request), actor, slug, upload)
    return done(request, slug, message)


@action("/challenges/{slug}/waiting/{file}/place")
def place_a_waiting_file(request: Request, actor: Staff, slug: str, file: str, group: Text) -> Any:
    """Give it to a group, named by its codename or a student's email or id. It keeps its time."""
    message = placing.place(context.course(request), actor, slug, file, group)
    return done(request, slug, message)


@action("/challenges/{slug}/waiting/{file}/dismiss")
def dismiss_a_waiting_file(request: Request, actor: Instructor, slug: str, file: str) -> Any:
    """Delete it, for good."""
    message = placing.dismiss(context.course(request), actor, slug, file)
    return done(request, slug, message)


@action("/admin-token")
def rotate_the_admin_token(request: Request, actor: Instructor) -> Any:
    """The old token, and every sign-in, stop working."""
    token = access.rotate_token(context.course(request), actor)
    return done(request, None, "Here is the new token. Everyone is signed out.", [{"token": token}])
