"""How long work reports on itself. Every function that takes `progress` takes one of these."""


class Progress:
    """This one ignores all that it hears. The command line gives a subclass that draws it."""

    def say(self, message: str) -> None:
        """A line for the person who waits."""

    def advance(self, done: int, total: int, loss: float | None = None) -> None:
        """`done` of `total` steps are finished."""
