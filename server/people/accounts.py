"""What staff do with people's ways in, and what people do with their own."""

import re
from dataclasses import replace

from sqlalchemy import Connection

from scoring.refusal import Refusal
from scoring.wording import counted, fold, printable, quoted
from server.course import audit
from server.course.actors import Actor, Role
from server.course.course import Course
from server.people import access, credentials, person
from server.people.members import IdentityKind
from server.people.person import Identity, Person, Status
from server.store.tables import new_id

Row = dict[str, str]
HOW_TO_SIGN_IN = "Sign in, or send your personal key"


def listing(course: Course, actor: Actor) -> list[Row]:
    """The course's people, staff last."""
    actor.require_staff()
    with course.read() as connection:
        return [_row(one) for one in _enrolled(connection)]


def issue_keys(course: Course, actor: Actor) -> list[Row]:
    """The same, with a key and a link for each who has no key yet and never signed in."""
    actor.require_instructor()
    site = access.address(course)
    rows = []
    with course.write() as connection:
        now = course.now()
        ways_in = (credentials.Kind.KEY, credentials.Kind.SIGN_IN, credentials.Kind.STAFF_SIGN_IN)
        served = credentials.holders(connection, *ways_in)
        for one in _enrolled(connection):
            row = _row(one) | {"key": "", "link": ""}
            if one.id not in served:
                row["key"] = credentials.new_key(connection, one)
                row["link"] = credentials.link_to(site, credentials.new_link(connection, one, now))
            rows.append(row)
        if made := sum(bool(row["key"]) for row in rows):
            audit.log(connection, actor, f"Made {counted(made, 'personal key')}.", at=now)
    return rows


def link_for(course: Course, actor: Actor, name: str) -> str:
    """A link that signs one person in. They can then make a key themselves."""
    actor.require_staff()
    site = access.address(course)
    with course.write() as connection:
        who = require_in_reach(connection, actor, name)
        now = course.now()
        audit.log(
            connection, actor, f"Made a sign-in link for {who.label}.", at=now, about=[who.id]
        )
        seconds = access.LINK_SECONDS if who.is_staff else credentials.LINK_SECONDS
        return credentials.link_to(site, credentials.new_link(connection, who, now, seconds))


def reset_key(connection: Connection, actor: Actor, who: Person, now: float) -> str:
    """Someone else may have had it, so their links, sign-ins and campus account go too."""
    credentials.end_all(connection, who)
    person.set_subject(connection, who, None)
    audit.log(connection, actor, f"Reset the key of {who.label}.", at=now, about=[who.id])
    return credentials.new_key(connection, who)


def require_in_reach(connection: Connection, actor: Actor, name: str) -> Person:
    """An enrolled person whose way in this actor may have."""
    who = person.require(connection, name)
    if who.is_staff:
        actor.require_instructor()
    if not who.is_enrolled:
        raise Refusal("bad_request", f"{who.label} is not enrolled in the course.")
    return who


def whoever_asks(connection: Connection, actor: Actor, now: float) -> Person:
    """The person whose key or sign-in a visitor shows."""
    if not actor.key or not credentials.is_personal(actor.key):
        raise Refusal("key_required", f"This is for the course's people. {HOW_TO_SIGN_IN}.")
    who = credentials.owner(connection, actor.key, now)
    if who is None:
        raise wrong_personal_key()
    return who


def wrong_personal_key() -> Refusal:
    return Refusal(
        "wrong_key",
        "That personal key or sign-in does not work. It may have been replaced, or you may no"
        " longer be enrolled. Sign in to make a new key.",
    )


def new_own_key(course: Course, actor: Actor) -> str:
    """It takes the place of their old one, and signs out other browsers that were given that."""
    with course.write() as connection:
        who = whoever_asks(connection, actor, course.now())
        credentials.end_sign_ins_by_key(connection, who, but=actor.key or "")
        return credentials.new_key(connection, who)


def forget_old_email(connection: Connection, who: Person) -> None:
    """After a correction. The old address may be someone else's, who got a link or a key."""
    credentials.end_all(connection, who)
    person.set_subject(connection, who, None)


def add_staff(course: Course, actor: Actor, email: str, role: Role, name: str = "") -> str:
    """Or change the role of someone who is staff already."""
    actor.require_instructor()
    email = email.strip()
    if not re.fullmatch(r"[^@\s,;<>]{1,64}@[^@\s,;<>]{1,190}", email) or not email.isprintable():
        raise Refusal("bad_request", f"Expected an email address, not {quoted(email)}.")
    if role is Role.STUDENT:
        raise Refusal("bad_request", "The role is ta or instructor.")
    name = printable(" ".join(name.split())[:200])
    identity = Identity(IdentityKind.EMAIL, email)
    with course.write() as connection:
        who = person.find(connection, identity)
        if who is None:
            who = Person(new_id(), name, role, identities=(identity,))
            person.add(connection, [who])
        elif who.status is Status.ROSTER and not who.is_staff:
            raise Refusal("bad_request", f"{email} is a student on the roster. Drop them first.")
        else:
            if not who.is_staff:
                credentials.end_all(connection, who)  # A student's key may have been passed around.
            who = replace(who, name=name or who.name, role=role, status=Status.ROSTER, team="")
            person.store(connection, who)
        done = f"Made {email} {'a TA' if role is Role.TA else 'an instructor'}."
        return audit.log(connection, actor, done, at=course.now(), about=[who.id])


def remove_staff(course: Course, actor: Actor, email: str) -> str:
    """They stay on record, so that the audit log can name them."""
    actor.require_instructor()
    with course.write() as connection:
        who = person.require(connection, email)
        if not (who.is_staff and who.is_enrolled):
            raise Refusal("not_found", f"{who.label} is not staff.")
        credentials.end_all(connection, who)
        person.store(connection, replace(who, status=Status.DROPPED))
        done = f"Removed {who.email} from the staff."
        return audit.log(connection, actor, done, at=course.now(), about=[who.id])


def _enrolled(connection: Connection) -> list[Person]:
    everyone = person.where(connection, person.IS_ENROLLED)
    return sorted(everyone, key=lambda one: (one.is_staff, fold(one.label)))


def _row(one: Person) -> Row:
    return vars(one.member) | {"section": one.section, "team": one.team, "role": one.role.value}
