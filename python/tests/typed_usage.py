"""Checked by mypy and never run: one definition must give both clients their exact types."""

from typing import assert_type

import turnkeep
from turnkeep.types import Change, Context, Written


def blocking() -> None:
    with turnkeep.connect() as keep:
        chat = keep.app("shop").user("alice").session("trip", budget=16_000)
        assert_type(chat.append([{"role": "user", "content": "Hello"}], expected_head=0), Written)
        assert_type(chat.fork("copy").context(), Context)
        assert_type(next(keep.user("alice").watch()), Change)
        assert_type(keep.access.mint_token("alice")["token"], str)
        chat.context(budget=1)  # type: ignore[call-arg]


async def awaited() -> None:
    async with turnkeep.connect_async() as keep:
        chat = await keep.app("shop").user("alice").session("trip")
        assert_type(await chat.context(cache=True), Context)
        assert_type((await chat.state.read())["version"], int)
        async for change in keep.user("alice").watch(after=await keep.user("alice").position()):
            assert_type(change["from"], int)
        await chat.rewind("1")  # type: ignore[arg-type]
