#!/usr/bin/env bash
# check.sh prefix|deb|fetch BUILD: uses Reel from outside the checkout, as docs/install.md says to.
# The program is the README's, and its CMakeLists.txt is that page's.
# check.sh demos BUILD: links each demo alone, as a first ./run demo NAME does.
set -euo pipefail
way=$1
build=$(realpath "$2")
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { echo "FAILED: $*" >&2 && exit 1; }

needs_programs() {
  hash "$@" 2>/dev/null || { echo "skipped: the $way package, which needs $*" && exit 0; }
}

setting() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

# The first block of code in FILE that holds TEXT.
block() {
  awk -v text="$2" '
    /^```/ { if (inside && index(code, text)) { printf "%s", code; found = 1; exit }
             inside = !inside; code = ""; next }
    inside { code = code $0 "\n" }
    END { exit !found }' "$root/$1" || fail "$1 has no example with $2"
}

# Builds and runs the example, from the CMakeLists.txt that holds TEXT. The rest goes to CMake.
check_example() {
  mkdir example
  block README.md 'int main' >example/main.cpp
  block docs/install.md "$1" | sed "s|/path/to/reel|$work/reel|" >example/CMakeLists.txt
  echo "include(\"$root/tests/package/$2\")" >>example/CMakeLists.txt
  CXX=$(setting CMAKE_CXX_COMPILER) CXXFLAGS=$(setting CMAKE_CXX_FLAGS) \
    cmake -S example -B example/build -G "$(setting CMAKE_GENERATOR)" "${@:3}"
  cmake --build example/build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"

  # Installing a program rewrites its run path, and must not change which OpenBLAS it loads.
  cmake --install example/build --prefix "$work/installed"
  [[ $(find installed -type f) == installed/bin/example ]] || fail "more than the example is installed"
  check_openblas installed/bin/example
  installed/bin/example | tee output
  awk '$1 == "loss" && $2 ~ /^[0-9]/ && $2 < 1e-2 { good = 1 } END { exit !good }' output ||
    fail "the example did not learn"
}

# By its own folder, and not through the link that is the system's default.
check_openblas() {
  local loaded
  loaded=$(ldd "$1" | awk '/libopenblas/ { print $3 }')
  [[ ${loaded%/*} -ef $(dirname "$(setting reel_openblas_LIBRARY)") ]] || fail "$1 loads $loaded"
  ! readelf --dynamic "$1" | grep -E 'PATH.*(\[:|::|:\])' || fail "$1 searches the current folder"
}

check_installed() {
  local prefix=$1 skip=--binary-files=without-match
  # Debugging information names the sources, as it must.
  if [[ $(setting CMAKE_BUILD_TYPE) == Release ]]; then skip=--binary-files=text; fi
  ! grep -rlF "$skip" -e "$root/engine" -e "$root/apps" -e "$build/" -e "$work" "$prefix" ||
    fail "these hold a path of the build"
  ! grep -rn '/usr/' "$prefix"/lib*/ --include='*.cmake' || fail "these hold a path of the system"
  ! grep -rnE '#include <(hwy/|sleef|cblas|lapacke|fftw|nlohmann/|mpi\.h)' "$prefix/include" ||
    fail "internal headers are installed"
  [[ -f $prefix/share/doc/reel/docs/install.md ]] || fail "the manual is missing"

  cp -r "$prefix/share/reel/apps" .
  check_openblas "$prefix/bin/reel"
  "$prefix/bin/reel" pca apps/examples/minerals.csv --no-report
  check_example 'find_package(reel' installed.cmake "-DCMAKE_PREFIX_PATH=$prefix"
  example/build/everything apps/examples/houses.csv
}

case $way in
  prefix)
    # With a component named, the manifest of a real installation is left alone.
    cmake --install "$build" --prefix "$work/first" --component Unspecified >/dev/null
    mv first "moved here"
    check_installed "$work/moved here"
    ;;
  deb)
    needs_programs dpkg-shlibdeps file
    cpack --config "$build/CPackConfig.cmake" -B "$work/package"
    dpkg-deb --info package/reel_*.deb
    depends=$(dpkg-deb --field package/reel_*.deb Depends)
    [[ $depends == *libopenblas-openmp-dev* && $depends == *libstdc++6* ]] || fail "Depends is short"
    # All of them are here, but for an empty package that stands for any build of OpenBLAS.
    dpkg-checkbuilddeps -I -d "${depends/libopenblas0,/}" <(echo "Source: reel")
    dpkg-deb --extract package/reel_*.deb unpacked
    check_installed "$work/unpacked/usr"
    ;;
  fetch)
    needs_programs git
    # A repository of the files as they are now, committed or not.
    git init --quiet --initial-branch main reel
    git -C reel --work-tree "$root" add --all
    git -C reel -c user.name=test -c user.email= commit --quiet --message "The working tree"
    export CCACHE_BASEDIR=$work
    check_example FetchContent_Declare fetched.cmake \
      "-DCMAKE_CXX_COMPILER_LAUNCHER=$(setting CMAKE_CXX_COMPILER_LAUNCHER)"
    [[ ! -e example/build/compile_commands.json ]] || fail "Reel turned on compile_commands.json"
    ;;
  demos)
    cmake "$build" >/dev/null
    cmake --build "$build" --target demos
    for program in "$build"/bin/demo-*; do
      name=${program##*/demo-}
      [[ -f $root/apps/demos/$name.cpp ]] || continue
      "$program" demo --json | tr -d ' \n' | grep -F "[\"${name//_/-}\"]" ||
        fail "$program should hold that demo alone"
    done
    "$build/bin/demo-burgers" demo burgers --quick
    ;;
  *) fail "the checks are prefix, deb, fetch and demos" ;;
esac
