#!/usr/bin/env bash
# redraw.sh [DEMO...]: redraws the pictures that gallery.md shows, of these demos or of all.
# gallery/DEMO.PLOT.svg is the PLOT.svg of that demo's report, with a width and no empty groups.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

grep -oP '\(gallery/\K[^)]+\.svg' docs/gallery.md | while IFS=. read -r demo plot _; do
  [[ $# == 0 || " $* " == *" $demo "* ]] || continue
  [[ -d $out/$demo ]] || build/bin/reel demo "$demo" --out "$out/$demo" </dev/null
  sed -zE 's/viewBox="0 0 ([0-9]+)/width="\1" &/; s/<g [^>]*>\s*<\/g>\s*//g' \
    "$out/$demo/$plot.svg" >"docs/gallery/$demo.$plot.svg"
done
