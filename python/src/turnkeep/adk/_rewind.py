"""ADK rewinds by appending a marker, and keeps the rewound events in its list. The store must stop showing them."""

import inspect
from typing import Any

from google.adk.events import Event
from google.adk.events._rewind_events import get_active_events

from .. import Async, Session
from .. import types as t
from ._entries import RESERVED, is_rewound, split_state, to_entry, to_events, with_repeated_id
from ._load import read_events


def is_rewinding() -> bool:
    """Whether `Runner.rewind_async` awaits the caller.

    It replays every event's changes to state and artifacts, so it needs the whole history. It asks for the session
    exactly as a run does, and ignores `get_session_config`, so only the stack tells the two apart.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "rewind_async":
        frame = frame.f_back
    return frame is not None


async def store_rewind(log: Session[Async], marker: Event) -> None:
    """Rewinds the log to the first event whose fate changes, and in the same commit writes the rest again."""
    head = (await log.info())["head"]
    stored = [event async for event in read_events(log, before=head + 1)]
    events = to_events(stored)
    active = {id(event) for event in get_active_events([*events, marker])}
    changed = (index for index, event in enumerate(events) if is_rewound(stored[index]) == (id(event) in active))
    first = next(changed, len(events))

    entries: list[t.Entry] = []
    for original, event in zip(stored[first:], events[first:], strict=True):
        if not original.get("erased"):
            entry = to_entry(event, rewound=id(event) not in active)
            entries.append(entry if "id" in original else with_repeated_id(entry))
    entries.append(to_entry(marker, rewound=True))

    # The store would restore its own idea of the state, and ADK's must win.
    kept: dict[str, Any] = {
        key: value for key, value in (await log.state.get()).items() if not key.startswith(RESERVED)
    }
    state = split_state({**kept, **marker.actions.state_delta})
    await log.write(
        entries, expected_head=head, rewind_to=stored[first]["seq"] - 1 if first < len(stored) else head, state=state
    )
