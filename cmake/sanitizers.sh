# The part of ./run that builds with a sanitizer, and fuzzes: see docs/testing.md.
# shellcheck shell=bash disable=SC2154

# From here on, $build is the folder for that sanitizer.
use_sanitizer() {
  [[ $1 == address || $1 == thread ]] ||
    { echo "--sanitize needs address or thread, got '$1'." >&2 && exit 2; }
  build=$root/build-$1
  need "${build_packages[@]}" "${plot_packages[@]}" doctest-dev libbenchmark-dev \
    clang-19 libclang-rt-19-dev lld-19 llvm-19
  configure -DREEL_SANITIZE="$1" -DCMAKE_BUILD_TYPE=None -DREEL_WARNINGS_AS_ERRORS=ON \
    -DCMAKE_CXX_COMPILER="$(command -v clang++-19)" -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld \
    -DREEL_BUILD_TESTS=ON -DREEL_BUILD_BENCHMARKS=ON -DREEL_INSTALL=OFF -DREEL_MPI=OFF
  export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS:-}
  ulimit -S -s 65536 # checked frames are several times as large, and a long formula is deep
}

# ./run test --sanitize KIND [ARGS]
test_sanitized() {
  use_sanitizer "${1:-}"
  local selection=(--label-exclude slow --parallel "$cores") status=0 report
  if [[ $1 == thread ]]; then
    selection=(--label-exclude slow --tests-regex '^threads/') # one at a time, so that threads meet
    compile reel-test-threads
  else
    compile all
  fi

  # Reports go to files, since a test that runs `reel` and expects it to fail would hide them.
  rm -rf "$build/reports" && mkdir "$build/reports"
  local log="log_path='$build/reports/report'"
  export ASAN_OPTIONS=$log:${ASAN_OPTIONS:-} UBSAN_OPTIONS=$log:$UBSAN_OPTIONS
  export TSAN_OPTIONS=$log:${TSAN_OPTIONS:-}
  ctest --test-dir "$build" --output-on-failure --no-tests=error "${selection[@]}" "${@:2}" ||
    status=$?
  for report in "$build"/reports/*; do
    if [[ -f $report ]]; then cat "$report" && status=1; fi
  done
  exit "$status"
}

# ./run fuzz NAME [SECONDS [FLAGS]], or ./run fuzz NAME FILE...
fuzz() {
  local name=${1:-} names
  names=$(basename --multiple --suffix=.cpp "$root"/tests/fuzz/targets/*.cpp | xargs)
  [[ $name && " $names " == *" $name "* ]] || { echo "fuzz needs one of: $names" >&2 && exit 2; }
  use_sanitizer address
  compile "fuzz-$name"
  local program=$build/bin/fuzz-$name folder=$build/fuzz/$name seconds=${2:-60}
  local limits=(-rss_limit_mb=4096 -timeout=60)
  [[ $seconds =~ ^[0-9]+$ ]] || exec "$program" "${limits[@]}" "${@:2}"

  mkdir -p "$folder/corpus"
  bash "$root/tests/fuzz/prepare.sh" "$name" "$folder"
  ulimit -S -t "$seconds"
  exec "$program" "${limits[@]}" -max_len=16384 -dict="$folder/words.dict" \
    -artifact_prefix="$folder/" -print_final_stats=1 "${@:3}" "$folder/corpus" "$folder/seeds"
}
