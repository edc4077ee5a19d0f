"""Which images make up a split, and how they become training crops."""
