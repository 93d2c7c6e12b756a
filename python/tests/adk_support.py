"""ADK's real Runner around a scripted model."""

import hashlib

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.apps.app import EventsCompactionConfig
from google.adk.apps.llm_event_summarizer import LlmEventSummarizer
from google.adk.artifacts import InMemoryArtifactService
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import Runner
from google.adk.tools import LongRunningFunctionTool, ToolContext
from google.genai.types import Content, FunctionCall, FunctionResponse, Part

SLIDING = {"compaction_interval": 3, "overlap_size": 2}
TOKENS = {"token_threshold": 600, "event_retention_size": 3}


def said(text, role="user"):
    return Content(role=role, parts=[Part(text=text)])


def answer(call_id, name, **response):
    return Content(
        role="user", parts=[Part(function_response=FunctionResponse(id=call_id, name=name, response=response))]
    )


class Model(BaseLlm):
    """Calls the tool that a request names after `use`, and otherwise talks."""

    model: str = "scripted"
    requests: list = []  # noqa: RUF012

    async def generate_content_async(self, llm_request, stream=False):
        self.requests.append([content.model_dump(mode="json", exclude_none=True) for content in llm_request.contents])
        words = (llm_request.contents[-1].parts[0].text or "").split()
        if words[:1] == ["use"]:
            call = FunctionCall(id=f"call-{words[2]}", name=words[1], args={"item": words[2]})
            if words[1] == "transfer_to_agent":
                call.args = {"agent_name": words[2]}
            yield LlmResponse(
                content=Content(role="model", parts=[Part(function_call=call, thought_signature=b"\xff\0")])
            )
            return
        if stream:
            yield LlmResponse(content=said("Rep", "model"), partial=True)
        yield LlmResponse(content=said(f"Reply {len(self.requests)}. " + "And so on. " * 25, "model"))


class Summariser(BaseLlm):
    """Its summary is a hash of what it was given, so any difference in that shows in the next request."""

    model: str = "scripted"

    async def generate_content_async(self, llm_request, stream=False):
        digest = hashlib.sha256(llm_request.contents[0].parts[0].text.encode()).hexdigest()[:12]
        yield LlmResponse(content=said(f"Summary {digest}", "model"))


async def order(item: str, tool_context: ToolContext):
    """Orders an item."""
    tool_context.state.update({"last": item, f"has_{item}": True, "user:last": item, "temp:busy": True})
    await tool_context.save_artifact("receipt", Part(text=item))
    return {"ordered": item}


def approve(item: str):
    """Asks a person."""
    return {"status": "pending"}


class Chat:
    def __init__(self, sessions, user, *, compaction=None, plugins=(), agent=None, memory=None, **settings):
        self.model = Model()
        self.key = {"user_id": user, "session_id": "chat"}
        self.sessions = sessions
        settings.setdefault("tools", [order, LongRunningFunctionTool(approve)])
        root = agent(self.model) if agent else LlmAgent(name="clerk", model=self.model, **settings)
        config = compaction and EventsCompactionConfig(summarizer=LlmEventSummarizer(Summariser()), **compaction)
        app = App(name="shop", root_agent=root, events_compaction_config=config, plugins=list(plugins))
        self.runner = Runner(
            app=app,
            session_service=sessions,
            memory_service=memory,
            artifact_service=InMemoryArtifactService(),
            auto_create_session=True,
        )
        self.invocations = []

    async def say(self, *messages, **options):
        for message in messages:
            content = said(message) if isinstance(message, str) else message
            events = [event async for event in self.runner.run_async(**self.key, new_message=content, **options)]
            self.invocations.append(events[0].invocation_id)
        return events

    async def rewind(self, turn):
        await self.runner.rewind_async(**self.key, rewind_before_invocation_id=self.invocations[turn])

    async def load(self, **options):
        return await self.sessions.get_session(app_name="shop", **self.key, **options)


def turns(count, start=0):
    return [f"use order item{n}" if n % 3 == 1 else f"Question number{n}" for n in range(start, start + count)]
