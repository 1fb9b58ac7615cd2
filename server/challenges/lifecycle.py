"""A challenge's life cycle. Each transition names the states that it leaves and enters.

A transition does nothing in any other state, so it is safe to make twice.
"""

from sqlalchemy import Connection, update

from server.challenges.challenge import Challenge, State, revise
from server.store.tables import rounds

Transition = dict[State, State]

FINISH: Transition = {
    State.OPEN: State.FINISHED,
    State.CLOSED: State.FINISHED,
    State.ARCHIVED_UNFINISHED: State.ARCHIVED,
    State.ARCHIVED_CLOSED: State.ARCHIVED,
}
WITHDRAW: Transition = {State.FINISHED: State.CLOSED, State.ARCHIVED: State.ARCHIVED_CLOSED}
REOPEN: Transition = {
    State.FINISHED: State.OPEN,
    State.CLOSED: State.OPEN,
    State.ARCHIVED: State.ARCHIVED_UNFINISHED,
    State.ARCHIVED_CLOSED: State.ARCHIVED_UNFINISHED,
}
ARCHIVE: Transition = {
    State.OPEN: State.ARCHIVED_UNFINISHED,
    State.FINISHED: State.ARCHIVED,
    State.CLOSED: State.ARCHIVED_CLOSED,
}
RESTORE: Transition = {archived: state for state, archived in ARCHIVE.items()}


def move(connection: Connection, challenge: Challenge, transition: Transition, now: float) -> None:
    state = transition.get(challenge.state)
    if state is None:
        return
    if state in (State.OPEN, State.ARCHIVED_UNFINISHED):
        # Uploads can count again, so what was the final round becomes an ordinary one.
        closed_at = None
        connection.execute(update(rounds).filter_by(challenge_id=challenge.id).values(final=False))
    else:
        closed_at = now if challenge.closed_at is None else challenge.closed_at
    revise(connection, challenge, state=state.value, closed_at=closed_at)


def reopen_command(slug: str, program: str = "labboard") -> str:
    return f"{program} reopen {slug} --reuse-rows"
