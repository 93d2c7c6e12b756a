import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from google.adk.events import Event
from google.adk.events._rewind_events import get_active_events
from google.adk.memory import BaseMemoryService
from google.adk.memory.base_memory_service import SearchMemoryResponse
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.sessions import Session
from google.genai.types import Content, Part

from .. import Async, Keep
from .. import types as t
from .._errors import invalid
from .._recalled import recalled
from ._binding import binding_of
from ._entries import is_message, to_entry
from ._load import SUMMARY_BRANCH
from ._uri import client_for

_BATCH = 500


class TurnkeepMemoryService(BaseMemoryService):
    """Searches a user's memories and original messages, for ADK's `load_memory` and `preload_memory` tools."""

    def __init__(
        self, keep: Keep[Async] | None = None, *, uri: str | None = None, agents_dir: str | None = None
    ) -> None:
        """The arguments are those of `TurnkeepSessionService`."""
        self._keep, _ = client_for(keep, uri)

    async def add_session_to_memory(self, session: Session) -> None:
        """Copies in a session that another service holds; again, it adds only what is new. Ours need no copy."""
        if not binding_of(session):
            events = get_active_events(session.events)
            await self.add_events_to_memory(
                app_name=session.app_name, user_id=session.user_id, events=events, session_id=session.id
            )

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        shown = [event for event in events if is_message(event) and not event.partial]
        # A copy of a shortened session begins with a summary, which is not an original.
        entries = [to_entry(event) for event in shown if event.branch != SUMMARY_BRANCH]
        if not entries:
            return
        log = await self._keep.app(app_name).user(user_id).session(session_id or str(uuid.uuid4()), format="gemini")
        for done in range(0, len(entries), _BATCH):
            await log.write(entries[done : done + _BATCH])

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        for memory in memories:
            text = "\n".join(part.text for part in memory.content.parts or () if part.text)
            await self._keep.app(app_name).user(user_id).remember(text)

    async def delete_memory(self, *, app_name: str, user_id: str, memory_id: str | None = None) -> None:
        if memory_id is None:
            raise invalid("memory_id", "is needed. To delete all that is known of a user, erase the user")
        await self._keep.app(app_name).user(user_id).forget(memory_id)

    async def search_memory(self, *, app_name: str, user_id: str, query: str) -> SearchMemoryResponse:
        hits = await self._keep.app(app_name).user(user_id).search(query)
        return SearchMemoryResponse(memories=[_entry_of(hit) for hit in hits])


def _entry_of(hit: t.SearchHit) -> MemoryEntry:
    role = "model" if hit.get("role") == "assistant" else "user"
    return MemoryEntry(
        id=hit.get("id"),
        content=Content(role=role, parts=[Part(text=recalled(hit["text"]))]),
        author=hit.get("author", hit.get("role", "memory")),
        timestamp=datetime.fromtimestamp(hit["at"] / 1000, UTC).isoformat(),
    )
