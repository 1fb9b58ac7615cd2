"""A challenge's life cycle. Each transition names the states that it leaves and enters.

A transition does nothing in any other state, so it is safe to make twice.
"""

from sqlalchemy import Connection, update

from server.challenges.challenge import Challenge, State, revise
from server.store.tables import rounds

Transition = dict[State, State]

CLOSE: Transition = {State.OPEN: State.CLOSING}
FINISH: Transition = {State.CLOSING: State.FINISHED, State.ARCHIVED_UNFINISHED: State.ARCHIVED}
REOPEN: Transition = {
    State.CLOSING: State.OPEN,
    State.FINISHED: State.OPEN,
    State.ARCHIVED: State.ARCHIVED_UNFINISHED,
}
ARCHIVE: Transition = {
    State.OPEN: State.ARCHIVED_UNFINISHED,
    State.CLOSING: State.ARCHIVED_UNFINISHED,
    State.FINISHED: State.ARCHIVED,
}
RESTORE: Transition = {State.ARCHIVED_UNFINISHED: State.OPEN, State.ARCHIVED: State.FINISHED}

_CLOSED = (State.CLOSING, State.FINISHED, State.ARCHIVED)


def move(connection: Connection, challenge: Challenge, transition: Transition, now: float) -> None:
    state = transition.get(challenge.state)
    if state is None:
        return
    if state in _CLOSED:
        closed_at = now if challenge.closed_at is None else challenge.closed_at
    else:
        # Uploads can count again, so what was the final round becomes an ordinary one.
        closed_at = None
        connection.execute(update(rounds).filter_by(challenge_id=challenge.id).values(final=False))
    revise(connection, challenge, state=state.value, closed_at=closed_at)
