"""One page of a long list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

SIZE = 200
T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    number: int
    last: int
    total: int  # The whole list has so many items.

    def holding(self, items: list[U]) -> "Page[U]":
        return Page(items, self.number, self.last, self.total)


def page_of(items: Sequence[T], number: int) -> Page[T]:
    """A list may have shrunk since a link was made, so a number past its end is its last page."""
    last = max(1, -(-len(items) // SIZE))
    number = min(number, last)
    return Page(list(items[(number - 1) * SIZE : number * SIZE]), number, last, len(items))
