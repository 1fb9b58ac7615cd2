"""Who is asking. Only this module reads or sets a bearer, a group's cookie or a sign-in."""

from dataclasses import dataclass, field, replace
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer

from scoring.refusal import Refusal
from server.course import actors
from server.course.actors import Actor, Channel, Kind, Role
from server.people import access, credentials, signing_in
from server.people.signing_in import SignIn
from server.views import own
from server.web.http import context, replies

KEY_COOKIE = "labboard_key"
KEY_SECONDS = 180 * 24 * 3600  # a term, and its marking
SIGN_IN_COOKIE = "labboard_instructor"  # This one stands for the admin token.
PERSON_COOKIE = "labboard_person"


class _LenientBearer(HTTPBearer):
    """The secret as text, or None. The word `Bearer` may be left out, or have nothing after it."""

    async def __call__(self, request: Request) -> str | None:  # type: ignore[override]
        words = request.headers.get("authorization", "").split()
        # Basic credentials are meant for a proxy in front of the site.
        if not words or words[0].lower() == "basic" or words[-1].lower() == "bearer":
            return None
        return words[-1]


group_key = _LenientBearer(scheme_name="key", description="A group's key, or a personal one.")
admin_token = _LenientBearer(
    scheme_name="admin_token", description="`labboard admin-token` prints it."
)
GroupKey = Annotated[str | None, Depends(group_key)]


def actor(request: Request, key: str | None = None) -> Actor:
    """Whoever shows this key of a group. The rule that is called checks the key."""
    channel = Channel.API if context.is_api(request) else Channel.PAGE
    return actors.visitor(key, context.address(request), channel)


# A group in a browser


@dataclass(frozen=True)
class Visitor:
    key: str | None = field(default=None, repr=False)
    group: own.OwnGroup | None = None
    stale: bool = False  # The browser had a key or a sign-in, which has ended since.

    @property
    def is_signed_in(self) -> bool:
        return _is_a_sign_in(self.key)

    @property
    def shared_key(self) -> str | None:
        """The only kind that a page may show again."""
        return None if credentials.is_personal(self.key or "") else self.key


def remembered_key(request: Request) -> str | None:
    """A student's sign-in or, with none, the key that this browser has for the challenge."""
    own = sign_in_of(request) or ""
    return own if own.startswith(credentials.Kind.SIGN_IN) else request.cookies.get(KEY_COOKIE)


def remember_key(request: Request, response: Response, slug: str, key: str | None) -> None:
    """Have the browser keep this key for the challenge, or with None forget the one it has."""
    if key != request.cookies.get(KEY_COOKIE) and not _is_a_sign_in(key):
        path = f"/challenges/{slug}"
        replies.set_cookie(request, response, KEY_COOKIE, key, path=path, seconds=KEY_SECONDS)


def remember(request: Request, response: Response, slug: str, visitor: Visitor) -> None:
    """A sign-in that has ended is forgotten, or it would hide the browser's key for good."""
    if visitor.stale and _is_a_sign_in(remembered_key(request)):
        set_sign_in_of(request, response, None)
    else:
        remember_key(request, response, slug, visitor.key)


def key_or_cookie(request: Request, key: GroupKey) -> str | None:
    """For a route that stands both in the API and behind a page."""
    return key if context.is_api(request) else remembered_key(request)


def visitor(request: Request, slug: str, key: str | None) -> Visitor:
    if not key:
        return Visitor()
    try:
        return Visitor(key, own.own_group(context.course(request), actor(request, key), slug))
    except Refusal as refusal:
        if refusal.code != "wrong_key":
            raise
        return Visitor(stale=True)


# A person in a browser


@dataclass(frozen=True)
class Account:
    """What the site's header says of its reader."""

    can_sign_in: bool
    is_signed_in: bool = False
    is_staff: bool = False
    name: str = ""


def account(request: Request) -> Account:
    """By the cookie's look alone. It has few values, so a cached page is kept for each."""
    cookie = sign_in_of(request) or ""
    return Account(
        can_sign_in=context.cache(request).has_a_roster,
        is_signed_in=_is_a_sign_in(cookie),
        is_staff=cookie.startswith(credentials.Kind.STAFF_SIGN_IN),
    )


def named(request: Request) -> Account:
    """The same with their name, for a page that is not cached. It may read the database."""
    seeming = account(request)
    if not seeming.is_signed_in:
        return seeming
    who = signing_in.signed_in(context.course(request), browser(request))
    return replace(seeming, name=who.label) if who else Account(seeming.can_sign_in)


def sign_in_of(request: Request) -> str | None:
    """It stands for its person as a key does, so it is never shown on a page."""
    return request.cookies.get(PERSON_COOKIE)


def set_sign_in_of(request: Request, response: Response, sign_in: str | None) -> None:
    seconds = credentials.lifetime(sign_in or "")
    replies.set_cookie(request, response, PERSON_COOKIE, sign_in, path="/", seconds=seconds)


def has_a_students_sign_in(request: Request) -> bool:
    """This goes by the cookie alone, which may have expired."""
    return (sign_in_of(request) or "").startswith(credentials.Kind.SIGN_IN)


def browser(request: Request) -> Actor:
    """A visitor whose key is this browser's sign-in."""
    return actor(request, sign_in_of(request))


def keep_sign_in(request: Request, response: Response, made: SignIn) -> None:
    set_sign_in_of(request, response, made.secret)
    if made.person.is_staff:
        _set_sign_in(request, response, None)  # The console would go on taking them for the admin.


async def secrets_shown(request: Request) -> list[str]:
    """The bearer or, with none, the cookies that could stand for the visitor."""
    if bearer := await group_key(request):
        return [bearer]
    if context.is_api(request):
        return []
    return list(filter(None, (sign_in_of(request), request.cookies.get(KEY_COOKIE))))


def _is_a_sign_in(secret: str | None) -> bool:
    kinds = (credentials.Kind.SIGN_IN, credentials.Kind.STAFF_SIGN_IN)
    return (secret or "").strip().startswith(kinds)


# Staff


async def require_staff(request: Request) -> Actor:
    """The caller, who is looked up once for each request."""
    if not hasattr(request.state, "staff"):
        # The API never takes a cookie, so no other site can make a browser call it as staff.
        found = await (_by_token(request) if context.is_api(request) else _by_cookie(request))
        found.require_staff()
        request.state.staff = found
    staff: Actor = request.state.staff
    return staff


async def require_instructor(request: Request) -> Actor:
    staff = await require_staff(request)
    staff.require_instructor()
    return staff


Instructor = Annotated[Actor, Depends(require_instructor)]
Staff = Annotated[Actor, Depends(require_staff)]  # Only a route that asks for this serves a TA.


async def is_signed_in(request: Request) -> bool:
    return (await _by_cookie(request)).is_instructor


async def sign_in(request: Request, response: Response, code: str) -> None:
    """Trade a link's code, the admin token or a staff member's key for a cookie."""
    course = context.course(request)
    if credentials.is_key(code):
        visitor = replace(browser(request), channel=Channel.CONSOLE)
        made = await run_in_threadpool(signing_in.by_key, course, visitor, code, staff_only=True)
        keep_sign_in(request, response, made)
        return
    cookie = await run_in_threadpool(access.sign_in, course, _at_the_console(request), code)
    _set_sign_in(request, response, cookie)


def sign_out(request: Request, response: Response) -> None:
    """Of both kinds of sign-in, so that a shared computer is left with neither."""
    signing_in.sign_out(context.course(request), browser(request))
    set_sign_in_of(request, response, None)
    cookie = request.cookies.get(SIGN_IN_COOKIE)
    if cookie:
        access.sign_out(context.course(request), cookie)
    _set_sign_in(request, response, None)


async def _by_token(request: Request) -> Actor:
    token = await admin_token(request)
    how = 'Send -H "Authorization: Bearer TOKEN"; `labboard admin-token` prints it.'
    if not token:
        raise Refusal("key_required", f"This needs the admin token. {how}")
    found = await run_in_threadpool(access.by_token, context.course(request), actor(request), token)
    if found.kind is Kind.NOBODY or found.role is Role.STUDENT:
        raise Refusal("wrong_key", f"That is not the admin token, or a key of staff. {how}")
    return found


async def _by_cookie(request: Request) -> Actor:
    stranger = _at_the_console(request)
    found = stranger
    for cookie in filter(None, (request.cookies.get(SIGN_IN_COOKIE), sign_in_of(request))):
        found = await run_in_threadpool(access.by_cookie, context.course(request), stranger, cookie)
        if found.kind is not Kind.NOBODY:
            break
    return found


def _at_the_console(request: Request) -> Actor:
    return actors.visitor(None, context.address(request), Channel.CONSOLE)


def _set_sign_in(request: Request, response: Response, cookie: str | None) -> None:
    seconds = access.SIGN_IN_SECONDS
    replies.set_cookie(request, response, SIGN_IN_COOKIE, cookie, path="/admin", seconds=seconds)
