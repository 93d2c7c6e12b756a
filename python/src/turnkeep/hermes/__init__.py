"""A context engine and a memory provider for Hermes Agent. `python -m turnkeep.hermes` installs them."""

from typing import Any

try:
    from ._engine import TurnkeepEngine
    from ._provider import TurnkeepMemoryProvider
except ModuleNotFoundError as error:
    error.add_note("Install turnkeep into Hermes's own environment, and use that environment's python.")
    raise

__all__ = ["TurnkeepEngine", "TurnkeepMemoryProvider", "register"]


def register(ctx: Any) -> None:
    """Hermes has one loader for each kind, and each calls this with a `ctx` that takes only that kind."""
    if hasattr(ctx, "register_context_engine"):
        ctx.register_context_engine(TurnkeepEngine())
    if hasattr(ctx, "register_memory_provider"):
        ctx.register_memory_provider(TurnkeepMemoryProvider())
