"""A zone that stays over its capacity."""

from dataclasses import dataclass


@dataclass
class Alarm:
    """Raised once a count has stayed over `capacity` for `seconds`, and cleared the same way."""

    capacity: int
    seconds: float
    is_raised: bool = False
    is_over: bool | None = None
    since: float = 0.0  # When `is_over` last changed.

    def update(self, time: float, count: int) -> str | None:
        """Gives "alert" or "clear" on a change."""
        if (count > self.capacity) != self.is_over:
            self.is_over, self.since = count > self.capacity, time
        if self.is_over == self.is_raised or round(time - self.since, 3) < self.seconds:
            return None
        self.is_raised = not self.is_raised
        return "alert" if self.is_raised else "clear"

    def interrupt(self) -> None:
        """Time in a gap counts neither way. An alert that was raised stays so."""
        self.is_over = None
