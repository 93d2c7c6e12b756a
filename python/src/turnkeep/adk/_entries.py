"""ADK's events as entries. What a model may see is the message, in the `gemini` format; the rest is `meta`."""

from collections.abc import Iterable, Mapping
from typing import Any, get_args

from google.adk.events import Event
from google.adk.sessions._session_util import extract_json_safe_state_delta

from .. import types as t

RESERVED = "turnkeep:"
"""Session state under this prefix is the adapter's own, and ADK never sees it."""

CLIENT_REQUESTS = {"adk_request_confirmation", "adk_request_credential", "adk_request_input"}
"""Calls that ADK makes of the client, and hides from the model."""


def call_ids(event: Event) -> set[str]:
    return {call.id for call in event.get_function_calls() if call.id}


def response_ids(event: Event) -> set[str]:
    return {response.id for response in event.get_function_responses() if response.id}


def is_message(event: Event) -> bool:
    """Whether the content is part of the conversation: ADK would show it to any agent whose branch sees it."""
    content = event.content
    if not content or content.role not in ("user", "model") or not content.parts:
        return False
    if event.actions.compaction or event.isolation_scope is not None:
        return False
    # A result that only says "waiting for the user" would close its call before the real one comes.
    waiting = {*event.actions.requested_tool_confirmations, *event.actions.requested_auth_configs}
    if waiting and response_ids(event) and response_ids(event) <= waiting:
        return False
    calls = event.get_function_calls()
    names = {call.name for call in calls} | {response.name for response in event.get_function_responses()}
    return (not calls or content.role == "model") and not names & {*CLIENT_REQUESTS, "adk_framework"}


def to_entry(event: Event, *, rewound: bool = False) -> t.Entry:
    """A `rewound` event stays in ADK's list, but without a message it reaches no context, search or extraction."""
    meta = event.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"id", "author", "timestamp"})
    delta = meta["actions"].get("stateDelta", {})
    meta["actions"]["stateDelta"] = {key: value for key, value in delta.items() if not key.startswith("temp:")}
    # ADK compares timestamps exactly, and `at` has only milliseconds.
    meta["seconds"] = event.timestamp
    entry: t.Entry = {"id": event.id, "at": int(event.timestamp * 1000), "meta": meta}
    if event.author:
        entry["author"] = event.author
    if event.branch:
        entry["branch"] = event.branch.split(".")
    if rewound:
        meta["rewound"] = True
    elif is_message(event):
        entry["message"] = meta.pop("content")
    return entry


def with_repeated_id(entry: t.Entry) -> t.Entry:
    """ADK keeps two different events that share an id, where the store would replace the first."""
    entry["meta"]["id"] = entry.pop("id")
    return entry


def _meta(stored: t.Event) -> dict[str, Any]:
    meta = stored.get("meta")
    return meta if isinstance(meta, dict) else {}


def is_rewound(stored: t.Event) -> bool:
    return bool(_meta(stored).get("rewound"))


def to_event(stored: t.Event) -> Event:
    """Also reads what other code wrote to the session, which may have no id, author or `meta`."""
    meta = _meta(stored)
    message = stored.get("message")
    speaker = "" if message is None else "model" if message.get("role") == "model" else "user"
    fields = {
        "id": stored.get("id", f"seq-{stored['seq']}"),
        "content": message,
        "branch": ".".join(stored.get("branch", ())) or None,
        **meta,
        "author": stored.get("author", speaker),
        "timestamp": meta.get("seconds", stored["at"] / 1000),
    }
    return Event.model_validate(fields)


def to_events(stored: Iterable[t.Event]) -> list[Event]:
    return [to_event(event) for event in stored]


def split_state(state: Mapping[str, Any]) -> dict[t.Scope, dict[str, Any]]:
    """ADK's prefixed keys in the three scopes, as its database service stores them. `temp:` keys are left out."""
    scopes = extract_json_safe_state_delta(dict(state))
    return {scope: scopes[scope] for scope in get_args(t.Scope) if scopes[scope]}


def merge_state(session: Mapping[str, Any], user: Mapping[str, Any], app: Mapping[str, Any]) -> dict[str, Any]:
    return {
        **{key: value for key, value in session.items() if not key.startswith(RESERVED)},
        **{f"app:{key}": value for key, value in app.items()},
        **{f"user:{key}": value for key, value in user.items()},
    }
