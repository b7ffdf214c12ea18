"""How an action fails."""


class Failure(Exception):
    """A failure, with a code that plans can act on.

    Args:
        code: Stable and machine-readable, such as `not-found`.
        message: For people.
        retryable: Whether the same call may succeed later.
        retry_after: The seconds to wait before that. Implies `retryable`.
        details: Data for the plan's fallback steps and the report.
    """

    def __init__(
        self,
        code: str,
        message: str,
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        details: object = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retryable = retryable or retry_after is not None
        self.retry_after = retry_after
        self.details = details
