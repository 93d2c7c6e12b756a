"""A real Turnkeep server, started from dist/, for the tests and the benchmark."""

import json
import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

MAIN = Path(__file__).parents[2] / "dist" / "cli" / "main.js"
# Whether a test outruns a rate limit would depend on the machine.
ANY_RATE = ["--rate", "1000000", "--token-rate", "1000000"]


@dataclass
class Service:
    url: str
    key: str


@contextmanager
def serve(database, apps=()):
    """Its key opens the app `default`, and `apps`."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("TURNKEEP_")}
    turnkeep = ["node", str(MAIN), "--db", str(database), "--json"]
    also = [word for app in apps for word in ("--also", app)]
    key = json.loads(subprocess.check_output([*turnkeep, "keys", "create", *also], env=env))["key"]
    command = [*turnkeep, "serve", "--port", "0", "--log-level", "error", *ANY_RATE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            printed = ""
            for line in server.stdout:
                printed += line
                if printed.rstrip().endswith("}"):
                    break
            yield Service(json.loads(printed)["url"], key)
        finally:
            server.terminate()
