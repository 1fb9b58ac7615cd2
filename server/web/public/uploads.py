"""The HTTP door to `submit`: a form (browsers and `curl -F`) or a raw file (`curl -T`)."""

import asyncio
import time
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from scoring.refusal import Refusal
from scoring.wording import printable
from server.challenges.challenge import Challenge
from server.uploads import submit
from server.uploads.receipts import Receipt, Rehearsal
from server.uploads.upload import Upload
from server.web.http import body_limits, context, direct

router = direct.router(tags=["Groups"])
FIELDS = {
    "codename": "Instead of the one in the file's name.",
    "estimate": "Your guess of your test score.",
    "members": "For the instructor only.",
    "note": "For yourselves and the instructor.",
    "join_code": "With a first upload, if the challenge has one.",
    "dry_run": "true: check the file and store nothing.",
}
FORM_ROOM = 16_384  # for the fields and the boundaries around the file
SCORED_IN_PLACE = 500_000  # bytes; a larger file would hold up other requests, so it gets a thread

_BINARY = {"type": "string", "format": "binary"}
_TEXT = {name: {"type": "string", "description": text} for name, text in FIELDS.items()}
_FORM = {"type": "object", "required": ["file"], "properties": {"file": _BINARY, **_TEXT}}
_REPLIES: dict[int | str, dict[str, Any]] = {
    200: {"model": Receipt | Rehearsal, "description": "Your latest file again, or a dry run."},
    201: {"model": Receipt, "description": "Scored and on disk."},
}


def _spec(media_type: str, schema: dict[str, Any], **more: Any) -> dict[str, Any]:
    body = {"required": True, "content": {media_type: {"schema": schema}}}
    return {"requestBody": body, "security": [{}, {"key": []}], **more}


@router.post(
    "/api/challenges/{slug}/submissions",
    status_code=201,
    responses=_REPLIES,
    openapi_extra=_spec("multipart/form-data", _FORM),
)
async def upload_a_form(request: Request, slug: str) -> Response:
    """Upload `pred_<codename>.npy` or `.csv`. The first claims the codename and gets its key."""
    return _reply(await receive(request, slug, context.bearer(request)))


@router.put(
    "/api/challenges/{slug}/submissions/{filename:path}",
    status_code=201,
    responses=_REPLIES,
    openapi_extra=_spec(
        "application/octet-stream",
        _BINARY,
        parameters=[{"name": name, "in": "query", "schema": _TEXT[name]} for name in FIELDS],
    ),
)
async def upload_a_file(request: Request, slug: str, filename: str) -> Response:
    """The same, with the raw file as the body and the options in the query."""
    return _reply(await receive(request, slug, context.bearer(request), filename))


@router.put("/api/challenges/{slug}/submissions", include_in_schema=False)
async def upload_without_a_name(request: Request, slug: str) -> Response:
    key = context.bearer(request)
    if not (key or request.query_params.get("codename")):
        raise Refusal(
            "bad_filename",
            "The file's name did not come: curl -T adds it only to an address that ends in a"
            f" slash. Use: curl -T pred_otter.npy {_url(request, slug)}/",
        )
    return _reply(await receive(request, slug, key, ""))


async def receive(
    request: Request, slug: str, key: str | None, filename: str | None = None
) -> Receipt | Rehearsal:
    """Read an upload and submit it. Without a `filename` the body is a form, whose `key` field,
    if it is filled in, is used instead of `key`."""
    course, catalog = context.course(request), context.catalog(request)
    challenge = (await catalog.get(slug)).challenge
    # For the record, should it be refused before it is whole.
    request.state.upload = Upload(b"", filename or "", 0, key=key)
    why = f"That is room for {challenge.task.rows:,} predictions. Is this the right file?"
    body_limits.allow_body(request, challenge.task.max_bytes + FORM_ROOM, why)
    fields = dict(request.query_params) if request.scope["query_string"] else {}
    if "key" in fields:
        raise Refusal("bad_request", 'Addresses get logged: use -H "Authorization: Bearer KEY".')
    if filename is None:
        data, filename = await _read_form(request, challenge, fields)
    else:
        data = await request.body()
    key = fields.pop("key", "").strip() or key
    dry_run = fields.pop("dry_run", "").lower() in ("true", "yes", "on", "1")
    given = {name: fields.pop(name).strip() for name in FIELDS if name in fields}
    upload = Upload(data, filename, time.time(), context.address(request), key, **given)  # type: ignore[arg-type]
    request.state.upload = upload

    if dry_run:
        return await run_in_threadpool(submit.rehearse, course, challenge, upload)
    if len(data) <= SCORED_IN_PLACE:
        stored = submit.submit(course, challenge, upload)
    else:
        stored = await asyncio.to_thread(submit.submit, course, challenge, upload)
    receipt = await asyncio.wrap_future(stored)
    if receipt.score is not None:
        catalog.nudge()
    if fields:
        names = printable(", ".join(fields)[:200])
        receipt.notes += (f"Ignored: {names}. The fields are {', '.join(FIELDS)}.",)
    return receipt


class _Parser(MultiPartParser):
    spool_max_size = 0  # never to a temporary file: the body is capped, and is needed in memory


async def _read_form(
    request: Request, challenge: Challenge, fields: dict[str, str]
) -> tuple[bytes, str]:
    came = "the body is not a multipart form (-F makes one; -d does not)"
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        try:
            parser = _Parser(request.headers, request.stream(), max_files=1, max_fields=20)
            parts = (await parser.parse()).multi_items()
        except MultiPartException as error:
            came = f"the form could not be read ({error.message})"
        else:
            fields.update({name: part for name, part in parts if isinstance(part, str)})
            came = "`file` is text: the @ is missing" if fields.get("file") else "no file came"
            for _, part in parts:
                if isinstance(part, UploadFile):
                    with part.file:
                        data = part.file.read()
                    if data or part.filename:
                        return data, part.filename or ""
    raise Refusal(
        "bad_request",
        f"Expected one file, but {came}."
        f" Use: curl -F file=@pred_otter.npy {_url(request, challenge.slug)}",
    )


def _url(request: Request, slug: str) -> str:
    return f"{context.site(request)}/api/challenges/{slug[:64]}/submissions"


def _reply(receipt: Receipt | Rehearsal) -> Response:
    status = 201 if isinstance(receipt, Receipt) and receipt.new else 200
    return Response(receipt.model_dump_json() + "\n", status, media_type="application/json")
