"""The files that imports have dealt with, so that importing again does not bring them back."""

from sqlalchemy import Connection, delete, insert

from server.challenges.challenge import Challenge
from server.store.tables import imported


def remember(
    connection: Connection, challenge: Challenge, fingerprint: str, group_id: str = ""
) -> None:
    """A bad or dismissed file has no group."""
    key = {"challenge_id": challenge.id, "fingerprint": fingerprint}
    connection.execute(delete(imported).filter_by(**key))
    connection.execute(insert(imported), key | {"group_id": group_id})
