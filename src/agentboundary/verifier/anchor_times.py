"""Works out, from the anchors of trusted parties, between which times each leaf was added. No I/O."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import NamedTuple, Self

from agentboundary.receipt.times import SECOND, format_time
from agentboundary.text import counted

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_SECOND = 253_402_300_799  # of the year 9999


class Sighting(NamedTuple):
    """That a party saw the ledger with so many leaves at that instant."""

    size: int
    time: int


class Staircase(NamedTuple):
    """Sightings in which both size and time rise."""

    steps: Sequence[Sighting] = ()

    @classmethod
    def of_earliest(cls, parties: Mapping[object, Iterable[Sighting]], quorum: int = 1) -> Self:
        """For each size, the first time by which so many parties had each seen at least that size."""
        negated = {party: [Sighting(-size, -time) for size, time in seen] for party, seen in parties.items()}
        return cls(
            [Sighting(-size, -time) for size, time in cls.of_latest(negated, quorum).steps[::-1] if size]
        )

    @classmethod
    def of_latest(cls, parties: Mapping[object, Iterable[Sighting]], quorum: int = 1) -> Self:
        """For each size, the last time from which so many parties each saw at most that size."""
        sightings = [(*sighting, party) for party, seen in enumerate(parties.values()) for sighting in seen]
        latest: dict[int, int] = {}
        steps: list[Sighting] = []
        for size, same_size in groupby(sorted(sightings), key=lambda sighting: sighting[0]):
            for _, time, party in same_size:
                latest[party] = max(time, latest.get(party, time))
            if len(latest) >= quorum:
                time = sorted(latest.values())[-quorum]
                if not steps or time > steps[-1].time:
                    steps.append(Sighting(size, time))
        return cls(steps)

    @property
    def size(self) -> int:
        return self.steps[-1].size if self.steps else 0

    def first_above(self, index: int) -> int | None:
        """The time of the first step that covers that leaf."""
        place = bisect_right(self.steps, index, key=lambda step: step.size)
        return self.steps[place].time if place < len(self.steps) else None

    def last_below(self, index: int) -> int | None:
        """The time of the last step that does not cover that leaf."""
        place = bisect_right(self.steps, index, key=lambda step: step.size)
        return self.steps[place - 1].time if place else None


class AnchorTimes(NamedTuple):
    """What trusted parties have shown about one ledger. Times are instants, as `receipt.times` has them."""

    witnessed: Staircase = Staircase()
    stamped: Staircase = Staircase()
    anchored: Staircase = Staircase()
    absent: Staircase = Staircase()

    @classmethod
    def of(cls, cosigned: Mapping[object, list[Sighting]], quorum: int, stamps: list[Sighting]) -> Self:
        witnessed, stamped = Staircase.of_earliest(cosigned, quorum), Staircase.of_earliest({0: stamps})
        return cls(
            witnessed,
            stamped,
            Staircase.of_earliest({0: [*witnessed.steps, *stamped.steps]}),
            Staircase.of_latest({0: [*Staircase.of_latest(cosigned, quorum).steps, *stamps]}),
        )

    def anchored_at(self, index: int) -> int | None:
        """The time by which that leaf existed, or None if no trusted anchor covers it."""
        return self.anchored.first_above(index)

    def absent_at(self, index: int) -> int | None:
        """The last time at which the ledger was anchored without that leaf."""
        return self.absent.last_below(index)

    def size_before(self, time: int) -> int:
        """How many leaves were anchored before that time, such as the time at which a key was stolen."""
        return max((step.size for step in self.anchored.steps if step.time < time), default=0)


def time_text(moment: int) -> str:
    """An instant in UTC, to the second."""
    return format_time(_EPOCH + timedelta(seconds=min(moment // SECOND, _LAST_SECOND)))


def duration_text(length: int) -> str:
    seconds = length // SECOND
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    unit, size = next((each for each in units if seconds >= 2 * each[1]), ("second", 1))
    return counted(seconds // size, unit)
