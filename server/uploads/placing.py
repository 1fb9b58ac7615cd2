"""What staff do with a file that waits: give it to a group, or dismiss it."""

from server.course.actors import Actor
from server.course.course import Course
from server.groups import memberships
from server.uploads import fingerprints, waiting
from server.uploads.incoming import Imported, Incoming
from server.uploads.receipts import Receipt
from server.uploads.submit import submit


def place(course: Course, actor: Actor, slug: str, waiting_id: str, name: str) -> str:
    """It keeps the time at which it came. `name` is a group, or one of its people."""
    with course.chore(actor, slug) as change:
        file = waiting.find(change.connection, change.challenge, waiting_id)
        data = waiting.read_file(change.connection, file)
        group = memberships.named(change, name)
    # Storing the upload also ends its wait, in one transaction.
    imported = Imported(
        members=(),
        id_kind=None,
        timing=file.timing,
        in_order=False,
        fingerprint=file.fingerprint,
        group_id=group.id,
        is_placed=True,
    )
    estimate = None if file.estimate is None else repr(file.estimate)
    incoming = Incoming(data, file.filename, file.at, estimate=estimate, imported=imported)
    receipt = submit(course, actor, change.challenge, incoming)
    assert isinstance(receipt, Receipt), "a placed file needs no key"
    late = " It is late, so it counts only with an extension." if receipt.late else ""
    with course.chore(actor, slug) as change:
        return change.log(f"Placed a waiting file with {receipt.codename}.{late}")


def dismiss(course: Course, actor: Actor, slug: str, waiting_id: str) -> str:
    """Importing its export again does not bring a valid one back."""
    actor.require_instructor()
    with course.change(actor, slug) as change:
        connection = change.connection
        file = waiting.find(connection, change.challenge, waiting_id)
        waiting.remove(connection, change.challenge, file.fingerprint)
        if file.address is None and file.size:
            fingerprints.remember(connection, change.challenge, file.fingerprint)
        return change.log("Dismissed a waiting file.")
