"""Files that belong to no group yet, and wait for staff to place them.

One came without a working key, or is an export's and matches nobody or two people. An export's bad
files are listed here too, with no bytes, so that their reasons stay in sight.
"""

import re
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select, update

from scoring.refusal import Refusal
from scoring.wording import fold, printable
from server.challenges.challenge import Challenge
from server.people.person import Person
from server.store.tables import new_id, waiting_files
from server.uploads.upload import Timing

# Anyone can send a file with no key, so there is only so much room for those.
MAX_KEYLESS = 200
MAX_FROM_ONE_ADDRESS = 20
SHARE_OF_STORAGE = 0.1


@dataclass(frozen=True)
class Waiting:
    fingerprint: str  # The same file of the same sender has the same one, and waits once.
    at: float
    timing: Timing
    filename: str
    whose: str  # This is whom the export or the sender names.
    reason: str
    address: str | None = None  # An export's files have none.
    estimate: float | None = None
    size: int = 0  # A bad file has 0, and cannot be placed.
    id: str = ""


_COLUMNS = [waiting_files.c[name] for name in Waiting.__dataclass_fields__]


def keep(connection: Connection, challenge: Challenge, file: Waiting, data: bytes | None) -> None:
    """One that waits already keeps its first time, and gets the new reason."""
    key = {"challenge_id": challenge.id, "fingerprint": file.fingerprint}
    texts = {
        "filename": printable(file.filename[-255:]),
        "whose": printable(file.whose[:1000]),
        "reason": printable(file.reason[:1000]),
    }
    if connection.execute(update(waiting_files).filter_by(**key).values(texts)).rowcount:
        return
    stored = {"id": new_id(), "timing": file.timing.value, "size": len(data or b""), "data": data}
    connection.execute(insert(waiting_files), vars(file) | key | texts | stored)


def has_room(connection: Connection, challenge: Challenge, address: str | None, size: int) -> bool:
    """For a file that came without a working key."""
    query = select(waiting_files.c.address, waiting_files.c.size).filter_by(
        challenge_id=challenge.id
    )
    keyless = connection.execute(query.where(waiting_files.c.address.is_not(None))).all()
    return (
        len(keyless) < MAX_KEYLESS
        and sum(row.address == address for row in keyless) < MAX_FROM_ONE_ADDRESS
        and size + sum(row.size for row in keyless)
        <= SHARE_OF_STORAGE * challenge.rules.storage_gb * 1e9
    )


def of_challenge(connection: Connection, challenge: Challenge) -> list[Waiting]:
    """Those that can be placed come first, and then by time."""
    query = select(*_COLUMNS).filter_by(challenge_id=challenge.id)
    rows = connection.execute(query.order_by(waiting_files.c.size == 0, "at", "id"))
    return [Waiting(**{**row._asdict(), "timing": Timing(row.timing)}) for row in rows]


def find(connection: Connection, challenge: Challenge, waiting_id: str) -> Waiting:
    for one in of_challenge(connection, challenge):
        if one.id == waiting_id:
            return one
    raise Refusal("not_found", f"No such file waits in {challenge.slug}. Was it placed meanwhile?")


def read_file(connection: Connection, file: Waiting) -> bytes:
    data = connection.scalar(select(waiting_files.c.data).filter_by(id=file.id))
    if data is None:
        raise Refusal("bad_request", f"That file was not kept, as it cannot count. {file.reason}")
    return bytes(data)


def remove(connection: Connection, challenge: Challenge, fingerprint: str) -> None:
    key = {"challenge_id": challenge.id, "fingerprint": fingerprint}
    connection.execute(delete(waiting_files).filter_by(**key))


def forget(connection: Connection, challenge: Challenge, who: Person) -> None:
    """Delete those that name only this person, and take the person's name out of the others."""
    names = {fold(text) for text in (who.name, *(one.text for one in who.identities)) if text}
    for file in of_challenge(connection, challenge):
        named = [one.strip() for one in re.split("[;,]", file.whose) if one.strip()]
        others = [one for one in named if fold(one) not in names]
        if fold(file.whose) in names or (named and not others):
            remove(connection, challenge, file.fingerprint)
        elif others != named:
            cleared = {"whose": "; ".join(others), "reason": "One of its senders was deleted."}
            connection.execute(update(waiting_files).filter_by(id=file.id).values(cleared))
