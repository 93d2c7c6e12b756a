"""Server-sent events as changes, across any number of connections."""

import json
from collections.abc import Iterator

from ._retry import Failure, back_off
from .types import Change


class Feed:
    """Where one watch stands. It reads and waits for nothing itself."""

    def __init__(self, after: str | None) -> None:
        self._after = after
        self._wants_state = after is None
        self._unread = b""
        self._failures = 0

    def query(self) -> dict[str, str]:
        """For the next connection."""
        query = {"state": json.dumps(self._wants_state)}
        return query if self._after is None else {**query, "after": self._after}

    def take(self, chunk: bytes) -> Iterator[Change]:
        """The changes that `chunk` completes. It splits bytes, since Python would also end a line at U+2028."""
        *frames, self._unread = (self._unread + chunk).split(b"\n\n")
        for frame in frames:
            fields = dict(line.partition(": ")[::2] for line in frame.decode().split("\n"))
            self._after = fields.get("id", self._after)
            # Only the opening frame has `retry`, and a connection that brings nothing more has not held.
            if "retry" not in fields:
                self._failures = 0
            if "data" in fields:
                self._wants_state = False
                yield json.loads(fields["data"])

    def delay_after(self, refusal: Failure | None) -> float:
        """The seconds to wait now that a connection is over. Raises if the server has refused the watch for good."""
        if refusal and refusal.retry == "never":
            raise refusal.error
        self._unread = b""
        self._failures += 1
        return back_off(self._failures - 1, refusal.wait if refusal else 0)
