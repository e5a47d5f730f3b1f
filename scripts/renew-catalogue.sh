#!/usr/bin/env bash
# Renews the catalogue of models: the newest Catwalk that the installed Go can build.
set -euo pipefail
cd "$(dirname "$0")/.."

module=charm.land/catwalk
have=$(go list -m -f '{{.Version}}' $module)
for version in $(go list -m -versions $module | tr ' ' '\n' | sort -rV); do
  if [[ $version == "$have" ]]; then
    echo "keeping $have"
    exit
  elif GOTOOLCHAIN=local go get "$module@$version"; then
    break
  fi
done
go mod tidy
go test ./internal/llm/catalogue
