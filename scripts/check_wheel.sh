#!/usr/bin/env bash
# Installs the wheel into a clean environment, and uses it from an unrelated folder with no data.
set -euo pipefail
project="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv env
env/bin/pip wheel --quiet --no-deps --wheel-dir dist "$project"
env/bin/pip install --quiet "${TORCH:-torch}" dist/*.whl

export SPECTAXON_DATA="$scratch/none" PATH="$scratch/env/bin:$PATH"
{
  spectaxon --version
  spectaxon train -m experiment=iue_sweep trainer.enable_progress_bar=false
  spectaxon examples demo
  spectaxon classify demo -o classes.csv --plot plots
  spectaxon classify demo/asteroids --model bus-rms
} > out.txt 2> errors.txt || { cat out.txt errors.txt; exit 1; }

if [ -s errors.txt ] && grep -v '^Passed over' errors.txt; then
  echo "The wheel's commands printed the stray lines above." >&2
  exit 1
fi
grep 'compiled Numba kernel' out.txt | uniq -c
grep '^120×120' out.txt
grep '24 of 24 objects classified' out.txt
echo "The wheel works."
