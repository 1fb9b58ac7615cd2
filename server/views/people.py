"""What staff may see of the course's people."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import select

from scoring.wording import fold
from server.course.actors import Actor
from server.course.course import Course
from server.groups import memberships
from server.people import credentials, person
from server.people.members import IdentityKind
from server.people.person import Person, Status
from server.store.tables import groups, identities, people
from server.uploads import records
from server.views.paging import Page, page_of


@dataclass(frozen=True)
class Listing:
    students: Page[Person]
    enrolled: int
    with_a_way_in: set[str]  # These are the ids of those who have a key or have signed in.


@dataclass(frozen=True)
class Seat:
    """A person's group in one challenge."""

    slug: str
    title: str
    group_id: str
    codename: str | None
    uploads: int
    teammates: int


def students(course: Course, actor: Actor, query: str, number: int) -> Listing:
    """Those with each word of the query in their name, ids, section or team. Dropped come last."""
    actor.require_staff()
    words = fold(query).split()
    handles = defaultdict(list)
    columns = people.c["id", "name", "section", "team", "status"]
    with course.read() as connection:
        rows = connection.execute(select(*columns).where(person.IS_STUDENT)).all()
        known = select(identities.c.person_id, identities.c.folded).order_by("kind")
        if not words:
            known = known.filter_by(kind=IdentityKind.EMAIL.value)
        for person_id, handle in connection.execute(known).all():
            handles[person_id].append(handle)
        found = []
        for person_id, name, section, team, status in rows:
            text = fold(" ".join((name, *handles[person_id], section, team))).strip()
            if all(word in text for word in words):
                found.append((status == Status.DROPPED, text, person_id))
        ids = page_of([person_id for _, _, person_id in sorted(found)], number)
        by_id = {one.id: one for one in person.where(connection, people.c.id.in_(ids.items))}
        ways_in = credentials.holders(connection, credentials.Kind.KEY, credentials.Kind.SIGN_IN)
    return Listing(
        students=ids.holding([by_id[one] for one in ids.items if one in by_id]),
        enrolled=sum(row.status in (Status.ROSTER, Status.EXPORT) for row in rows),
        with_a_way_in=ways_in,
    )


def staff(course: Course, actor: Actor) -> list[Person]:
    actor.require_instructor()
    with course.read() as connection:
        found = person.where(connection, person.IS_ENROLLED, ~person.IS_STUDENT)
    return sorted(found, key=lambda one: (one.role, fold(one.label)))


def one_person(course: Course, actor: Actor, name: str) -> tuple[Person, list[Seat]]:
    actor.require_staff()
    challenges = course.catalog().challenges
    seats = []
    with course.read() as connection:
        who = person.require(connection, name)
        for challenge in challenges:
            group = memberships.group_of(connection, challenge, who.id)
            if group is None:
                continue
            own = records.of_group(group)
            counts = records.count_by_group(connection, challenge, own, ~records.IS_HELD)
            seat = Seat(
                slug=challenge.slug,
                title=challenge.rules.title,
                group_id=group.id,
                codename=group.codename,
                uploads=counts.get(group.id, 0),
                teammates=len(memberships.people_in(connection, group)) - 1,
            )
            seats.append(seat)
    return who, seats


def suggestions(course: Course, actor: Actor, slug: str) -> dict[str, str]:
    """What staff can type to name a student or a group, each with whom it stands for."""
    actor.require_staff()
    is_email = (identities.c.person_id == people.c.id) & (identities.c.kind == IdentityKind.EMAIL)
    named = select(people.c.id, people.c.name, identities.c.text).outerjoin(identities, is_email)
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        rows = connection.execute(named.where(person.IS_STUDENT, person.IS_ENROLLED)).all()
        teams = select(groups.c.codename, groups.c.team).filter_by(challenge_id=challenge.id)
        codenames = connection.execute(teams.where(groups.c.codename.is_not(None))).all()
    found = {email or person_id: name for person_id, name, email in rows}
    return found | {codename: team or "a group" for codename, team in codenames}


def name_of(course: Course, actor: Actor) -> str:
    """The admin token has none."""
    actor.require_staff()
    with course.read() as connection:
        who = person.by_id(connection, actor.person_id) if actor.person_id else None
    return who.label if who else ""
