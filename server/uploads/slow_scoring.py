"""How the server waits for custom metrics, so that one that hangs holds up nothing else."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from weakref import WeakValueDictionary

from scoring.custom import workers
from scoring.wording import fold
from server.uploads.submit import Offer

Result = TypeVar("Result")

# Pages and other challenges share the default threads, so these waits have their own.
_THREADS = ThreadPoolExecutor(2 * workers.MOST, "scoring")
_TURNS: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()


def turn_of(offer: Offer) -> asyncio.Lock:
    """A sender's files are scored one at a time, so no group can occupy every worker."""
    sender = offer.actor.key or fold(offer.incoming.codename or offer.incoming.filename)
    return _TURNS.setdefault((offer.challenge.id, sender), asyncio.Lock())


async def run(step: Callable[[], Result]) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, step)
