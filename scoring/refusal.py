"""The one error that users are meant to see."""


class Refusal(Exception):
    """A stable code for scripts, and a message: what was expected, what came, how to fix it."""

    def __init__(self, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retry_after = retry_after

    def __reduce__(self) -> tuple[object, ...]:
        """This lets a refusal come back from another process."""
        return Refusal, (self.code, self.message, self.retry_after)
