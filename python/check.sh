#!/bin/sh
# Lints, type-checks and tests the Python package in an environment of its own. Arguments go to pytest.
set -eu
cd "$(dirname "$0")"

if ! cmp -s pyproject.toml .venv/installed.toml; then
  "${PYTHON:-python3}" -m venv --clear .venv
  if command -v uv >/dev/null; then
    uv pip install --quiet --python .venv --editable '.[test]'
  else
    .venv/bin/python -m pip install --quiet --no-compile --editable '.[test]'
  fi
  cp pyproject.toml .venv/installed.toml
fi

.venv/bin/ruff check
.venv/bin/ruff format --check
.venv/bin/mypy
.venv/bin/pytest "$@"
