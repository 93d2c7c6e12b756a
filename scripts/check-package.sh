#!/usr/bin/env bash
# Installs the package in an empty folder, as a user would, with whichever Node is on PATH, and runs it.
# Usage: scripts/check-package.sh TARBALL_OR_GIT_URL
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
package=$1
[[ $package == git+* ]] || package=$(realpath "$package")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

echo '{ "private": true, "allowScripts": { "better-sqlite3": true } }' > package.json
npm install --no-audit --no-fund --loglevel error "$package"

npx turnkeep replay "$root/examples/transcripts/double-charge.jsonl" --budget 2500 --json |
  node -e 'require("node:assert").ok(JSON.parse(require("node:fs").readFileSync(0)).compactions > 0)'
awk '/^```ts/ { inside = 1; next } inside && /^```/ { exit } inside' "$root/README.md" > first.mjs
node first.mjs
npx turnkeep verify --db agent.db
node --input-type=module -e 'for (const name of ["client", "server", "tools"]) await import(`turnkeep/${name}`)'
test -f node_modules/turnkeep/dist/inspector/index.html
echo "The package runs on Node $(node --version), and takes $(du -sh node_modules | cut -f1)."
