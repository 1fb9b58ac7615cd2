"""Uploading over HTTP: a form (browsers and `curl -F`) or a raw file (`curl -T`)."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from scoring.refusal import Refusal
from scoring.wording import printable
from server.challenges.challenge import Challenge
from server.course.actors import Actor
from server.uploads import admission, slow_scoring, submit
from server.uploads.incoming import Incoming
from server.uploads.receipts import DryRun, Receipt, Taken
from server.web.http import auth, body_limits, connection, context

router = APIRouter(tags=["Groups"])
FIELDS = {
    "codename": "Instead of the one in the file's name.",
    "estimate": "Your guess of your test score.",
    "members": "For the instructor only.",
    "note": "For yourselves and the instructor.",
    "join_code": "With a first upload, if the challenge has one.",
    "dry_run": "true: check the file and store nothing.",
}
SECRET_HEADER = "Idempotency-Key"
FORM_ROOM = 16_384  # for the fields and the boundaries around the file
SCORED_IN_PLACE = 500_000  # A file of more bytes would hold up other requests, so it gets a thread.
MAX_FORM_FIELDS = 20

_BINARY = {"type": "string", "format": "binary"}
_TEXT = {name: {"type": "string", "description": text} for name, text in FIELDS.items()}
_FORM = {"type": "object", "required": ["file"], "properties": {"file": _BINARY, **_TEXT}}
_REPLIES: dict[int | str, dict[str, Any]] = {
    200: {"model": Receipt | DryRun, "description": "Your latest file again, or a dry run."},
    201: {"model": Receipt, "description": "Scored and on disk."},
}
_SECRET = {
    "name": SECRET_HEADER,
    "in": "header",
    "schema": {"type": "string"},
    "description": f"A random secret of {admission.MIN_SECRET} characters or more. If the reply to"
    " a first upload is lost, the same file with the same secret gets a key again.",
}


def _spec(media_type: str, schema: dict[str, Any], *query: dict[str, Any]) -> dict[str, Any]:
    body = {"required": True, "content": {media_type: {"schema": schema}}}
    # The key is optional. These routes read it themselves, as a dependency slows them by 3%.
    security: list[dict[str, list[str]]] = [{}, {auth.group_key.scheme_name: []}]
    return {"requestBody": body, "security": security, "parameters": [_SECRET, *query]}


@router.post(
    "/api/challenges/{slug}/submissions",
    status_code=201,
    responses=_REPLIES,
    openapi_extra=_spec("multipart/form-data", _FORM),
)
async def upload_a_form(request: Request, slug: str) -> Response:
    """Upload `pred_<codename>.npy`, or a table. The first claims the codename and gets its key."""
    return _reply(await receive(request, slug, await auth.group_key(request)))


@router.put(
    "/api/challenges/{slug}/submissions/{filename:path}",
    status_code=201,
    responses=_REPLIES,
    openapi_extra=_spec(
        "application/octet-stream",
        _BINARY,
        *({"name": name, "in": "query", "schema": _TEXT[name]} for name in FIELDS),
    ),
)
async def upload_a_file(request: Request, slug: str, filename: str) -> Response:
    """The same, with the raw file as the body and the options in the query."""
    return _reply(await receive(request, slug, await auth.group_key(request), filename))


@router.put("/api/challenges/{slug}/submissions", include_in_schema=False)
async def upload_without_a_name(request: Request, slug: str) -> Response:
    key = await auth.group_key(request)
    if not (key or request.query_params.get("codename")):
        raise Refusal(
            "bad_filename",
            "The file's name did not come: curl -T adds it only to an address that ends in a"
            f" slash. Use: curl -T pred_otter.npy {_url(request, slug)}/",
        )
    return _reply(await receive(request, slug, key, filename=""))


async def receive(
    request: Request, slug: str, key: str | None, filename: str | None = None
) -> Receipt | DryRun:
    """Read an upload and submit it. Without a `filename` the body is a form, whose `key` field,
    if it is filled in, is used instead of `key`."""
    cache = context.cache(request)
    # Nothing is awaited before the body, since its last byte gives the upload its time.
    known = cache.last_seen(slug)
    if known is None or _declared_size(request) > known.task.max_bytes + FORM_ROOM:
        known = (await cache.get(slug)).challenge
    data, filename, fields = await _read(request, known, key, filename)
    waited = connection.seconds_since_last_byte(request.scope)
    with context.server(request).arrival(waited) as at:
        actor, incoming = _describe(request, data, filename, fields, at)
        is_a_dry_run = fields.pop("dry_run", "").lower() in ("true", "yes", "on", "1")
        receipt = None if is_a_dry_run else await _submit(request, slug, actor, incoming)
    if receipt is None:
        return await _check_only(request, slug, actor, incoming)
    if isinstance(receipt, Taken):
        raise receipt.refusal()
    if receipt.score is not None:
        cache.invalidate_unless_busy()
    if fields:
        names = printable(", ".join(fields)[:200])
        receipt.notes += (f"Ignored: {names}. The fields are {', '.join(FIELDS)}.",)
    return receipt


async def _submit(request: Request, slug: str, actor: Actor, incoming: Incoming) -> Receipt | Taken:
    """The steps of `submit.submit`, with the long ones away from the thread that receives."""
    cache = context.cache(request)
    offer = None
    while True:
        challenge = (await cache.get(slug)).challenge
        if offer is None or offer.challenge is not challenge:
            offer = await _offer(request, challenge, actor, incoming, offer)
        if challenge.scores_slowly:
            async with slow_scoring.turn_of(offer):
                outcome = await asyncio.wrap_future(await slow_scoring.run(offer.make))
        elif max(len(incoming.data), offer.prediction.values.nbytes) <= SCORED_IN_PLACE:
            outcome = await asyncio.wrap_future(offer.make())
        else:
            outcome = await asyncio.wrap_future(await asyncio.to_thread(offer.make))
        if not isinstance(outcome, submit.Again):
            return outcome
        cache.invalidate_unless_busy()
        await asyncio.sleep(submit.AGAIN_SECONDS)


async def _check_only(request: Request, slug: str, actor: Actor, incoming: Incoming) -> DryRun:
    challenge = (await context.cache(request).get(slug)).challenge
    offer = await _offer(request, challenge, actor, incoming)
    if not challenge.scores_slowly:
        return await run_in_threadpool(offer.dry_run)
    async with slow_scoring.turn_of(offer):
        return await slow_scoring.run(offer.dry_run)


async def _offer(
    request: Request,
    challenge: Challenge,
    actor: Actor,
    incoming: Incoming,
    earlier: submit.Offer | None = None,
) -> submit.Offer:
    said = submit.check(actor, challenge, incoming)
    task = challenge.task
    if earlier and earlier.challenge.task is task:
        prediction = earlier.prediction
    else:
        prediction = await context.reader(request).read(incoming.data, incoming.filename, task)
    return submit.Offer(context.course(request), actor, challenge, incoming, said, prediction)


def _declared_size(request: Request) -> int:
    return int(request.headers.get("content-length", 0))


async def _read(
    request: Request, challenge: Challenge, key: str | None, filename: str | None
) -> tuple[bytes, str, dict[str, str]]:
    """The file's bytes, its name, and the fields beside it."""
    # A refusal is recorded with these, should it come before the upload is whole.
    request.state.sender = auth.actor(request, key)
    request.state.upload = Incoming(b"", filename or "", at=0)
    advice = f"That is room for {challenge.task.rows:,} predictions. Is this the right file?"
    body_limits.allow_body(request, challenge.task.max_bytes + FORM_ROOM, advice)
    fields = dict(request.query_params) if request.scope["query_string"] else {}
    if "key" in fields:
        raise Refusal("bad_request", 'Addresses get logged: use -H "Authorization: Bearer KEY".')
    if filename is None:
        data, filename = await _read_form(request, challenge.slug, fields)
    else:
        data = await request.body()
    return data, filename, fields


def _describe(
    request: Request, data: bytes, filename: str, fields: dict[str, str], at: float
) -> tuple[Actor, Incoming]:
    """Who sent the upload, and what it says. The fields that it takes are removed."""

    def take(name: str) -> str | None:
        return fields.pop(name).strip() if name in fields else None

    incoming = Incoming(
        data,
        filename,
        at,
        codename=take("codename"),
        estimate=take("estimate"),
        members=take("members"),
        note=take("note"),
        join_code=take("join_code"),
        secret=request.headers.get(SECRET_HEADER),
    )
    request.state.upload = incoming
    if pasted_key := take("key"):
        request.state.sender = auth.actor(request, pasted_key)
    return request.state.sender, incoming


class _InMemoryParser(MultiPartParser):
    """`request.form` would spool a large file to disk, though it is capped and needed in memory."""

    spool_max_size = 0  # This means no limit.


async def _read_form(request: Request, slug: str, fields: dict[str, str]) -> tuple[bytes, str]:
    """The file's bytes and name. The form's other parts are added to `fields`."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        fault = "the body is not a multipart form (-F makes one; -d does not)"
        raise _no_file(request, slug, fault)
    parser = _InMemoryParser(
        request.headers, request.stream(), max_files=1, max_fields=MAX_FORM_FIELDS
    )
    try:
        parts = (await parser.parse()).multi_items()
    except MultiPartException as error:
        raise _no_file(request, slug, f"the form could not be read ({error.message})") from None
    fields.update({name: part for name, part in parts if isinstance(part, str)})
    for _, part in parts:
        if isinstance(part, UploadFile):
            with part.file:
                data = part.file.read()
            if data or part.filename:
                return data, part.filename or ""
    fault = "`file` is text: the @ is missing" if fields.get("file") else "no file came"
    raise _no_file(request, slug, fault)


def _no_file(request: Request, slug: str, fault: str) -> Refusal:
    command = f"curl -F file=@pred_otter.npy {_url(request, slug)}"
    return Refusal("bad_request", f"Expected one file, but {fault}. Use: {command}")


def _url(request: Request, slug: str) -> str:
    return f"{context.site(request)}/api/challenges/{slug[:64]}/submissions"


def _reply(receipt: Receipt | DryRun) -> Response:
    status = 201 if isinstance(receipt, Receipt) and receipt.new else 200
    return Response(receipt.model_dump_json() + "\n", status, media_type="application/json")
