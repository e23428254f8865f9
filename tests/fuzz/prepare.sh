#!/usr/bin/env bash
# prepare.sh NAME FOLDER: gives a fuzz target its first inputs, in FOLDER/seeds, and the words that
# its parser knows, in FOLDER/words.dict.
set -euo pipefail
folder=$(realpath "$2")
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
mkdir -p "$folder/seeds"

# The examples and test files with these endings. Of a table, a few rows say all there is to say.
seeds() {
  local ending file seed
  for ending; do
    while read -r file; do
      seed=$folder/seeds/${file//\//-}
      if [[ $ending == csv ]]; then head -n 12 "$file"; else cat "$file"; fi >"$seed"
    done < <(find apps/examples tests -name "*.$ending")
  done
}

# The short strings in these sources. libFuzzer takes only ASCII.
words() {
  cat "$@" | perl -ne 'next if m{^\s*(//|#)};
    while (/"((?:[^"\\]|\\.)*)"/g) {
      $word = $1;
      print "\"", $word =~ s/([^!-~])/sprintf "\\x%02X", ord $1/ger, "\"\n"
        if $word =~ /^[^\\{ ]{2,24}$/;
    }' | sort -u >"$folder/words.dict"
}

case $1 in
  formula) seeds model txt formulas && words apps/formula/*.cpp apps/runs/inputs_file.cpp ;;
  problem) seeds toml && words apps/formula/*.cpp apps/commands/solve/*problem*.cpp ;;
  table) seeds csv tsv && words apps/table/*.cpp ;;
  npy) seeds npy npz && words engine/io/np*.cpp ;;
  safetensors) seeds safetensors && words engine/io/*.cpp apps/models/saved_model.cpp ;;
  xyz) seeds xyz && words apps/molecules/*.cpp ;;
  model)
    seeds model && words apps/formula/*.cpp apps/model_file/*.cpp
    for data in apps/examples/*.{csv,json}; do
      [[ -f ${data%.*}.model ]] || continue
      { cat "${data%.*}.model" && printf '\f' && head -n 12 "$data"; } >"$folder/seeds/${data##*/}"
    done
    ;;
esac
