"""Noticing that frames are further apart than their times say, as a time-lapse's are."""

_FEWEST_LOOKS = 10


class Losses:
    """Compares the sure heads of each look with the people who are later counted in its frame."""

    def __init__(self) -> None:
        self.undecided: dict[int, int] = {}
        self.looks = self.found = self.counted = 0

    def look(self, frame: int, found: int) -> None:
        self.undecided[frame] = found

    def count(self, frame: int, people: int) -> None:
        if frame in self.undecided:
            self.looks += 1
            self.found += self.undecided.pop(frame)
            self.counted += people

    def are_most(self) -> bool:
        """Over half of the heads are lost, and over one a look, which false heads seldom reach."""
        lost = self.found - self.counted
        return self.looks >= _FEWEST_LOOKS and lost > max(self.counted, self.looks)
