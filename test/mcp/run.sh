#!/usr/bin/env bash
# Runs client.js with the official SDK, which it installs into the build folder.
set -euo pipefail

folder=$MLIRSH_BUILD/test/mcp
mkdir -p "$folder"
if ! cmp -s mcp/package-lock.json "$folder/node_modules/.installed"; then
  cp mcp/package.json mcp/package-lock.json "$folder"
  npm ci --prefix "$folder" --no-audit --no-fund
  cp mcp/package-lock.json "$folder/node_modules/.installed"
fi
cp mcp/client.js "$folder"
node "$folder/client.js"
