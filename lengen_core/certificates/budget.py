"""What a call of `verify` may spend, and how its searches share that.

A *search* is a generator. It does a slice of work, charges the budget for it and yields; it returns
when it has nothing more to try, and at once if it does not apply to the model.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from lengen_core.deadlines import OutOfTime, deadline_after, excused, expired, time_left

Found = TypeVar("Found", covariant=True)


class Budget:
    """*Effort* counts work in nominal seconds, so its end is repeatable; the deadline is not."""

    def __init__(self, effort: float = math.inf, timeout: float | None = None) -> None:
        self.effort, self.spent, self._end = effort, 0.0, deadline_after(timeout) - excused()

    @property
    def deadline(self) -> float:
        """The last moment, as `time.monotonic` tells it. Loading and compiling put it off."""
        return self._end + excused()

    @property
    def seconds(self) -> float:
        """The time left."""
        return time_left(self.deadline)

    @property
    def left(self) -> bool:
        """Whether there is both effort and time."""
        return self.spent < self.effort and not expired(self.deadline)

    def renew(self) -> None:
        """Go on until the end of the `time_limit` that encloses this call."""
        self._end = deadline_after(None) - excused()

    def charge(self, effort: float) -> None:
        """Count work that was done."""
        self.spent += effort

    def check(self) -> None:
        """Raise `OutOfTime` after the deadline, in work that has no partial answer."""
        if expired(self.deadline):
            raise OutOfTime


class Stage(NamedTuple, Generic[Found]):
    """A search and its part of the budget: by turn t it may have spent `share` (t - `start`)."""

    search: Iterator[Found]
    start: float = 0.0
    share: float = 1.0


def interleave(stages: Sequence[Stage[Found]], budget: Budget) -> Iterator[Found]:
    """What the searches yield, while the budget lasts. The earliest turn is next, then the first.

    Turns depend on effort alone, so the order of work is the same on a busy machine.
    """
    turns = sorted((stage.start, number) for number, stage in enumerate(stages))
    while turns and budget.left:
        (turn, number), before = heapq.heappop(turns), budget.spent
        try:
            yield next(stages[number].search)
        except (StopIteration, OutOfTime):
            continue
        heapq.heappush(turns, (turn + (budget.spent - before) / stages[number].share, number))
