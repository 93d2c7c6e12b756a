from typing import Any, Literal

ErrorCode = Literal[
    "INVALID_INPUT",
    "LIMIT_EXCEEDED",
    "NOT_FOUND",
    "CONFLICT",
    "CONTEXT_OVERFLOW",
    "CREDENTIAL_TAKEN",
    "SESSION_EXPIRED",
    "UNAUTHORIZED",
    "FORBIDDEN",
    "UNAVAILABLE",
    "STORAGE_FULL",
    "READ_ONLY",
    "CORRUPT",
    "SCHEMA_TOO_NEW",
    "MIGRATION_NEEDED",
    "CLOSED",
    "INTERNAL",
]


class TurnkeepError(Exception):
    """Every failure that Turnkeep raises. Branch on `code`; the message is for people."""

    def __init__(self, code: ErrorCode, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(code, message, details)
        self.code = code
        self.message = message
        self.details = details or {}

    def __str__(self) -> str:
        return self.message


def invalid(path: str, problem: str) -> TurnkeepError:
    """Bad input at `path`. The `problem` continues the sentence: "must be a string"."""
    return TurnkeepError("INVALID_INPUT", f"{path} {problem}", {"path": path})
