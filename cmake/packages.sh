# The Debian packages that Reel uses, and how ./run installs them. Set REEL_NO_INSTALL=1 if they
# come from elsewhere.
# shellcheck shell=bash disable=SC2034

# What a program needs to link the installed libraries. The .deb depends on these.
link_packages=(pkg-config libopenblas-openmp-dev liblapacke-dev libhwy-dev libsleef-dev
  libboost1.81-dev libfmt-dev libcsv-dev libutf8proc-dev libzip-dev libfftw3-dev)
build_packages=(cmake g++ ninja-build ccache "${link_packages[@]}" librandom123-dev libcli11-dev
  nlohmann-json3-dev libtomlplusplus-dev)
deb_packages=(dpkg-dev file)
mpi_packages=(libopenmpi-dev openmpi-bin)
plot_packages=(gnuplot-nox graphviz)

wanted=()
installed=
read_installed() {
  installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' |
    sed -n 's/^installed //p')
}

# Some packages exclude others that would do as well.
is_installed() {
  case $1 in
    libboost*) [[ $installed =~ libboost1\.(7[5-9]|[89][0-9]|[0-9]{3})-dev ]] ;;
    gnuplot-nox) hash gnuplot 2>/dev/null ;;
    pkg-config) hash pkg-config 2>/dev/null ;;
    *) [[ $'\n'$installed$'\n' == *$'\n'$1$'\n'* ]] ;;
  esac
}

list_packages() {
  echo "This step needs these packages, by their names in Debian 12:"
  echo "${wanted[*]}" | fold -s -w 90 | sed 's/^/  /'
  echo "Any Boost from 1.75 on will do."
} >&2

# Nothing is ever removed to make room.
install_packages() {
  local as_root=() removed
  if ((EUID != 0)); then as_root=(sudo); fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  echo "Installing with apt-get: $*"
  "${apt[@]}" update || true # the lists that are there may do
  "${apt[@]}" install --yes --no-install-recommends --no-remove "$@" >/dev/null && return
  removed=$(apt-get install --simulate --no-install-recommends "$@" 2>/dev/null |
    sed -n 's/^Remv \([^ ]*\).*/\1/p' | xargs) || true
  if [[ $removed ]]; then
    echo "These conflict with packages that you have, and ./run removes nothing: $removed"
    echo "If you can do without those, run:"
  else
    echo "They could not be installed. As root, run:"
  fi
  echo "  apt-get install --no-install-recommends $*"
  return 1
} </dev/null >&2

need() {
  local package missing=() essential=0
  wanted=("$@")
  hash dpkg-query apt-get 2>/dev/null || return 0 # CMake finds out, and list_packages says what
  read_installed
  [[ -z ${REEL_NO_INSTALL:-} ]] || return 0
  for package; do
    is_installed "$package" && continue
    missing+=("$package")
    [[ " ${plot_packages[*]} ${mpi_packages[*]} " == *" $package "* ]] || essential=1
  done
  ((${#missing[@]})) || return 0
  install_packages "${missing[@]}" || ((!essential)) || exit 1
  read_installed
}
