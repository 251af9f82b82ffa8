"""The choices that make up one case, and the bounds that the implementation's claims put on them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from hypothesis import strategies as st

from agentboundary.conformance.generated.values import below

T = TypeVar("T")
Document = dict[str, Any]


class Choices:
    def __init__(self, draw: st.DrawFn, may_use: Callable[[str], bool]) -> None:
        self.draw = draw
        self.may_use = may_use
        """Whether the case may rely on a requirement besides those that it tests."""

    def one_of(self, options: Sequence[T]) -> T:
        """Shrinking moves toward the first."""
        return options[self.draw(below(len(options)))]

    def between(self, least: int, most: int) -> int:
        return least + self.draw(below(most - least + 1))

    def maybe(self, *relies_on: str) -> bool:
        """True about half the time, but never if one of the requirements may not be used."""
        return all(map(self.may_use, relies_on)) and self.draw(st.booleans())

    def some_of(self, **members: st.SearchStrategy[Any]) -> Document:
        return {name: self.draw(values) for name, values in members.items() if self.maybe()}


class Family(NamedTuple):
    """Cases that are all altered in one way."""

    name: str
    description: str
    requirements: tuple[str, ...]
    build: Callable[[Choices], Document]
    """Returns the scenario's `setup`, `expect`, and `action` or `log`."""
    relies_on: tuple[str, ...] = ()


def family(
    build: Callable[[Choices], Document], *requirements: str, relies_on: tuple[str, ...] = ()
) -> Family:
    """Names and describes a family after the function that builds its cases."""
    return Family(name_of(build), build.__doc__ or "", requirements, build, relies_on)


def name_of(function: Callable[..., object]) -> str:
    return function.__name__.strip("_").replace("_", "-")
