"""A Turnkeep context as the contents that ADK would send for it."""

from google.adk.agents import InvocationContext
from google.adk.events import Event
from google.adk.flows.llm_flows.contents import request_processor
from google.adk.models.llm_request import LlmRequest
from google.genai.types import Content

from .. import types as t


async def contents_for(invocation: InvocationContext, events: list[Event]) -> list[Content]:
    """What ADK makes of these events for this agent: other agents' turns retold, its own call ids removed."""
    request = LlmRequest()
    view = invocation.model_copy(update={"session": invocation.session.model_copy(update={"events": events})})
    async for _ in request_processor.run_async(view, request):
        pass
    return request.contents


def _is_lasting_reply(content: Content | None) -> bool:
    """A reply that holds only thoughts or blank text may be left out of a context. Any other is always there."""
    if not content or content.role != "model":
        return False
    said = (part for part in content.parts or () if not part.thought)
    return any(
        part.text or part.model_dump(exclude_none=True, exclude={"text", "thought", "thought_signature"})
        for part in said
    )


def events_of(messages: list[t.Message], originals: list[Event]) -> list[Event]:
    """A context's messages as events.

    ADK needs their authors and branches, which a context does not give: its replies are the last of `originals`, in
    the same order, and a result goes with the reply before it.
    """
    contents = [Content.model_validate(message) for message in messages]
    replies = [event for event in originals if _is_lasting_reply(event.content)]
    replies = replies[max(0, len(replies) - sum(map(_is_lasting_reply, contents))) :]
    requests = [event for event in originals if event.author == "user"]
    speaker = user = Event(author="user")
    events = []
    for content in contents:
        if _is_lasting_reply(content):
            source = speaker = replies.pop(0) if replies else speaker
        elif content.role == "model":
            continue
        elif any(part.function_response for part in content.parts or ()):
            source = speaker
        else:
            source = next((event for event in reversed(requests) if event.content == content), user)
        events.append(source.model_copy(update={"content": content}))
    return events


def with_additions(contents: list[Content], request: list[Content], from_events: list[Content]) -> list[Content]:
    """Puts into `contents` what the request holds beyond `from_events`, as far from the end as it was there.

    Dynamic instructions, `load_artifacts` and earlier plug-ins add what no event holds.
    """
    result = list(contents)
    expected = list(from_events)
    surplus = len(request) - len(expected)
    for distance, content in enumerate(reversed(request)):
        if surplus <= 0:
            break
        if expected and content == expected[-1]:
            expected.pop()
        else:
            result.insert(max(0, len(result) - distance), content)
            surplus -= 1
    return result
