#!/usr/bin/env bash
# ./run lint [FILE...]: checks the layout with clang-format, and the code with clang-tidy. The
# Python in benchmarks/peers goes through flake8 and mypy.
#
# clang-tidy is slow, so a pass is remembered in the user's cache folder, under a hash of all that
# decides it: the tool, its settings, the flags, the source and every header that it includes. The
# checkout's path is left out, so all checkouts share what they have learnt.
set -euo pipefail
export LC_ALL=C
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
folders=(engine linalg nn prob apps tests benchmarks)
passed=${XDG_CACHE_HOME:-$HOME/.cache}/reel/lint
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$passed" "$work/manifests"

paths=("${folders[@]}")
if (($#)); then
  realpath --canonicalize-existing --relative-to="$root" "$@" >"$work/paths"
  mapfile -t paths <"$work/paths"
fi
cd "$root"
status=0
if [[ $(find "${paths[@]}" -name '*.py') ]]; then
  flake8 --config benchmarks/peers/setup.cfg benchmarks/peers || status=1
  mypy --config-file benchmarks/peers/setup.cfg --cache-dir build/mypy benchmarks/peers || status=1
fi
mapfile -t files < <(find "${paths[@]}" -name '*.[ch]pp' | sort -u)
((${#files[@]})) || { echo "lint: no C++ files among those named" && exit "$status"; }
clang-format-19 --dry-run --Werror "${files[@]}" || status=1

# A header is checked as part of its own source file, or else of one that includes it.
for file in "${files[@]}"; do
  if [[ -f ${file%.?pp}.cpp ]]; then
    echo "${file%.?pp}.cpp"
  else
    grep -rlF --include='*.cpp' "<reel/$file>" "${folders[@]}" | sort | sed -n 1p || true
  fi
done | sort -u >"$work/sources"

# Their compile commands. CMake writes each field on a line of its own.
root=$root awk -v work="$work" '
  function relative(text, at) {
    while ((at = index(text, ENVIRON["root"])))
      text = substr(text, 1, at - 1) "." substr(text, at + length(ENVIRON["root"]))
    return text
  }
  BEGIN { print "[" }
  FILENAME == work "/sources" { wanted["./" $0]; next }
  /^ *"directory":/ { directory = $0 }
  /^ *"command":/ { command = $0; sub(/ -Werror /, " ", command) }
  /^ *"file":/ {
    split(relative($0), field, "\"")
    if (!(field[4] in wanted)) next
    delete wanted[field[4]]
    sub(/,$/, "")
    print (count++ ? "," : "") "{" directory command $0 "}"
    flags = relative(command)
    gsub(/[\\"]/, "", flags)  # a path with a space in it is quoted
    print field[4], flags > (work "/flags")
  }
  END { print "]"; for (source in wanted) print source > (work "/unbuilt") }
' "$work/sources" build/compile_commands.json >"$work/compile_commands.json"
if [[ -f $work/unbuilt ]]; then
  sed 's/^/lint: no target builds /' "$work/unbuilt" >&2
  status=1
fi
[[ -f $work/flags ]] || exit "$status"

# One line for each source: itself, and then what it includes.
clang-scan-deps-19 -j "$(nproc)" -compilation-database "$work/compile_commands.json" >"$work/rules"
root=${root// /\\ } awk '
  {
    while ((at = index($0, ENVIRON["root"] "/")))
      $0 = substr($0, 1, at - 1) "." substr($0, at + length(ENVIRON["root"]))
    goes_on = sub(/\\$/, "")
    sub(/^[^ ]*:/, "")
    printf "%s%s", $0, goes_on ? "" : "\n"
  }' "$work/rules" >"$work/includes"
tr -s ' ' '\n' <"$work/includes" | sort -u | xargs sha1sum >"$work/hashes"

settings=$({
  clang-tidy-19 --version | grep version
  find .clang-tidy "${folders[@]}" -name .clang-tidy | sort | xargs cat
} | sha1sum)
awk -v work="$work" -v settings="$settings" '
  FILENAME == work "/hashes" { hash[$2] = $1; next }
  FILENAME == work "/flags" { flags[$1] = $0; next }
  {
    name = $1; gsub("/", ":", name); manifest = work "/manifests/" substr(name, 3)
    print settings, flags[$1] > manifest
    for (i = 1; i <= NF; i++) print hash[$i], $i > manifest
    close(manifest)
  }' "$work/hashes" "$work/flags" "$work/includes"

(cd "$work/manifests" && sha1sum -- *) | while read -r key name; do
  [[ -e $passed/$key ]] || echo "$key ${name//://}"
done >"$work/due"
echo "lint: $(wc -l <"$work/due") of $(wc -l <"$work/flags") source files have not passed before"

# shellcheck disable=SC2317  # xargs calls it
tidy() {
  local findings
  if findings=$(clang-tidy-19 --quiet -p "$work" "$2" 2>&1); then
    # A file that was edited meanwhile may not be the one that was hashed.
    if tail -n +2 "$work/manifests/${2//\//:}" | sha1sum --check --status; then
      touch "$passed/$1"
    fi
  else
    grep -v 'warnings\? generated\.$' <<<"$findings"
    return 1
  fi
}
export -f tidy
export work passed
xargs --no-run-if-empty -P "$(nproc)" -n 2 bash -c 'tidy "$@"' tidy <"$work/due" || status=1
exit "$status"
