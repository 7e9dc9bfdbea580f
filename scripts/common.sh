# shellcheck shell=bash disable=SC2034
# Functions that the other scripts share: installing Debian packages, building, running the tests,
# and running a command in another root directory.

# The compiler and CMake are not listed, because Debian's versions are too old. See check_toolchain.
build_packages=(ninja-build pkg-config libcli11-dev libhiredis-dev libmbedtls-dev libre2-dev
  nlohmann-json3-dev)
test_programs=(curl wget git openssl ca-certificates nginx-light redis-server perl zsh fish
  bash-completion mandoc file acl attr procps jq busybox wget2 python3-pytest strace sox gpg rsync time)
test_packages=("${build_packages[@]}" catch2 "${test_programs[@]}")

run_as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# run_with_retries COMMAND...: runs a download command until it succeeds, at most 4 times.
run_with_retries() {
  local delay
  for delay in 1 2 4; do
    if "$@"; then return 0; fi
    echo "The download failed; retrying in $delay s." >&2
    sleep "$delay"
  done
  "$@"
}

# install_packages PACKAGE...: installs the Debian packages that are missing. Does nothing on a
# system without apt-get, where the user must install the equivalent packages.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  run_as_root true # An authentication failure must not be retried as a download failure.
  run_with_retries run_as_root apt-get update -qq >&2
  run_with_retries run_as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

# Prints the URL of the Debian mirror that apt uses, with a trailing slash.
get_debian_mirror() {
  local mirror
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  if [[ $mirror == mirror+file:* ]]; then
    mirror=${mirror#*:}
    mirror=$(awk '/^http/ { sub("/*$", "/", $1); print $1; exit }' "${mirror%/}")
  fi
  echo "${mirror:?apt lists no Debian mirror; run apt-get update}"
}

# is_version_at_least VERSION MIN_VERSION
is_version_at_least() {
  [[ $1 == [0-9]* ]] && printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet
}

# Prints the name of the first GCC on PATH that is new enough, or else of the default compiler.
find_gcc() {
  local compiler
  for compiler in c++ g++ g++-16; do
    if is_version_at_least "$("$compiler" -dumpfullversion 2>/dev/null)" 16; then
      echo "$compiler"
      return
    fi
  done
  echo c++
}

# Exits with a one-line message unless CMake 4.4 and GCC 16 are on PATH. If CXX is set, the compiler
# check is left to CMakeLists.txt.
check_toolchain() {
  local cmake_version gcc_version
  cmake_version=$(cmake --version 2>/dev/null | awk 'NR == 1 { print $3 }') || true
  gcc_version=$("$(find_gcc)" -dumpfullversion 2>/dev/null) || true
  if is_version_at_least "$cmake_version" 4.4; then
    if [[ -n ${CXX:-} ]] || is_version_at_least "$gcc_version" 16; then return 0; fi
  fi
  echo "retry requires GCC 16 and CMake 4.4 or later on PATH;" \
    "found GCC ${gcc_version:-(none)} and CMake ${cmake_version:-(none)}." >&2
  exit 1
}

# Prints the option that makes Clang use GCC's C++ library. By default it would use the one in /usr,
# which may belong to an older GCC.
get_clang_library_option() {
  echo "--gcc-install-dir=$(dirname "$("$(find_gcc)" -print-libgcc-file-name)")"
}

# configure_project BUILD_DIRECTORY [CMAKE_OPTION...]
configure_project() {
  check_toolchain
  # Unlike -G, the variable has no effect on a directory that is already configured.
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} CXX=${CXX:-$(find_gcc)} \
    cmake -S . -B "$1" --log-level=WARNING "${@:2}"
}

# build_project BUILD_DIRECTORY [CMAKE_OPTION...] [-- TARGET...]
build_project() {
  local build_directory=$1 options=()
  shift
  while (($# > 0)) && [[ $1 != -- ]]; do
    options+=("$1")
    shift
  done
  configure_project "$build_directory" "${options[@]}"
  cmake --build "$build_directory" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    ${1:+--target "${@:2}"}
}

# build_with_clang BUILD_DIRECTORY [CMAKE_OPTION...] [-- TARGET...]: builds with Clang 22 and GCC's
# C++ library.
build_with_clang() {
  local library_directory
  library_directory=$(dirname "$(realpath "$("$(find_gcc)" -print-file-name=libstdc++.so)")")
  CXX=clang++-22 CXXFLAGS=$(get_clang_library_option) \
    LDFLAGS="-L$library_directory -Wl,-rpath,$library_directory" build_project "$@"
}

# run_tests BUILD_DIRECTORY [CTEST_OPTION...]
# Most tests are blocked for most of their duration, so three run concurrently on each core.
run_tests() {
  ctest --test-dir "$1" --parallel $((3 * $(nproc))) --output-on-failure --no-tests=error "${@:2}"
}

# run_in_root ROOT_DIRECTORY COMMAND...: runs COMMAND with ROOT_DIRECTORY as /, in private mount and
# PID namespaces. It uses pivot_root, because the kernel denies user namespaces after chroot.
run_in_root() {
  # shellcheck disable=SC2016
  run_as_root unshare --mount --propagation private --pid --kill-child sh -ec '
    mount --bind "$0" "$0"
    cd "$0"
    mount -t proc proc proc
    mount --rbind /dev dev
    pivot_root . mnt
    export PATH=/usr/local/bin:/usr/sbin:/usr/bin
    umount --lazy /mnt
    env -i PATH="$PATH" HOME=/root ${http_proxy:+"http_proxy=$http_proxy"} "$@"' "$@"
}
