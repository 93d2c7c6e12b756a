"""A call that waits for a person or a long-running tool may be answered long after a Turnkeep summary has passed it.

ADK then looks for it among the session's events, so each such call has a key in session state that lists them.
"""

from collections.abc import Mapping
from typing import Any

from google.adk.events import Event

from .. import UNSET
from ._entries import RESERVED, call_ids, response_ids

_OPEN = f"{RESERVED}open:"


def open_call_changes(events: list[Event], event: Event) -> dict[str, object]:
    """The changes to session state that record the calls which `event`, coming after `events`, opens or closes."""
    changes: dict[str, object] = {}
    for call in event.get_function_calls():
        if call.id not in (event.long_running_tool_ids or ()):
            continue
        args = call.args or {}
        original = args.get("originalFunctionCall")
        subject = original.get("id") if isinstance(original, dict) else args.get("functionCallId")
        is_request = isinstance(subject, str)
        related = [other for other in events if is_request and subject in call_ids(other) | response_ids(other)]
        changes[f"{_OPEN}{call.id}"] = [other.id for other in [*related, event]]
    if event.author == "user":
        answers = event.get_function_responses()
        changes |= {f"{_OPEN}{answer.id}": UNSET for answer in answers if answer.id and not answer.will_continue}
    return changes


def open_call_event_ids(session_state: Mapping[str, Any]) -> set[str]:
    return {id for key, ids in session_state.items() if key.startswith(_OPEN) for id in ids}
