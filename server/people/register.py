"""Everyone in memory, to match a whole roster or export against the course's people."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from scoring.wording import fold
from server.people.members import IdentityKind
from server.people.person import Identity, Person

_ROW_NUMBER = re.compile(r"\d{1,4}")


def name_key(name: str) -> str:
    """It is the same for "Quill, Ada" and "ada quill"."""
    return " ".join(sorted(fold(name).replace(",", " ").split()))


class Register:
    def __init__(self, everyone: Iterable[Person]) -> None:
        self.people: dict[str, Person] = {}
        self._owners: dict[tuple[str, str], str] = {}
        self._by_name: defaultdict[str, set[str]] = defaultdict(set)
        for one in everyone:
            self.put(one)

    def put(self, one: Person) -> None:
        self.remove(one.id)
        self.people[one.id] = one
        self._owners |= {identity.key: one.id for identity in one.identities}
        self._by_name[name_key(one.name)].add(one.id)

    def remove(self, person_id: str) -> None:
        if old := self.people.pop(person_id, None):
            for identity in old.identities:
                if self._owners.get(identity.key) == person_id:
                    del self._owners[identity.key]
            self._by_name[name_key(old.name)].discard(person_id)

    def owner(self, identity: Identity) -> Person | None:
        return self.people.get(self._owners.get(identity.key, ""))

    def by_ids(self, name: str, identities: Sequence[Identity]) -> list[Person]:
        """Those who have any of these identities, each once."""
        found = {}
        for identity in identities:
            owner = self.owner(identity)
            if owner and not _is_a_coincidence(owner, identity, name, identities):
                found[owner.id] = owner
        return list(found.values())

    def by_name(self, name: str, identities: Sequence[Identity] = ()) -> list[Person]:
        """Those of this name who have no other identity of the same kind as one of these."""
        namesakes = (self.people[one] for one in sorted(self._by_name.get(name_key(name), ())))
        return [one for one in namesakes if name and not _contradicts(one, identities)]


def _is_a_coincidence(
    owner: Person, shared: Identity, name: str, identities: Sequence[Identity]
) -> bool:
    """A row can have another's id by a slip, and a column called id may only number the rows."""
    if is_named_alike(owner, name):
        return False
    has_two_names = bool(name and owner.name)
    if shared.kind is not IdentityKind.STUDENT_ID:
        return has_two_names and _contradicts(owner, identities)
    return (has_two_names and is_a_row_number(shared)) or _contradicts(owner, identities)


def is_named_alike(one: Person, name: str) -> bool:
    return bool(name) and name_key(name) == name_key(one.name)


def is_a_row_number(identity: Identity) -> bool:
    return identity.kind is IdentityKind.STUDENT_ID and bool(_ROW_NUMBER.fullmatch(identity.text))


def _contradicts(one: Person, identities: Sequence[Identity]) -> bool:
    return any(
        one.handle(identity.kind) and fold(one.handle(identity.kind)) != fold(identity.text)
        for identity in identities
    )
