# shellcheck shell=bash
# Downloads the pinned toolchain and libraries of a release, and builds with them. Everything except
# micromamba's cache is written to build-release. Source common.sh first.

zig_package=zig=0.15.2=h71fe59c_15
release_root=$PWD/build-release

download_toolchain() {
  local prefix=$release_root/zig package_directory
  [[ $(cat "$prefix/pinned_package" 2>/dev/null) != "$zig_package" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "A release requires micromamba on PATH, to install Zig from conda-forge." >&2
    return 1
  fi
  rm -rf "$prefix"
  run_with_retries micromamba create -qy -p "$prefix" --override-channels -c conda-forge "$zig_package" >&2
  # The program contains parts of Zig's runtime, whose license is only in micromamba's package cache.
  package_directory=$(jq -r .extracted_package_dir "$prefix"/conda-meta/zig-*.json)
  cp "$package_directory/info/licenses/zig-source/LICENSE" "$prefix"
  echo "$zig_package" >"$prefix/pinned_package"
}

# download_file URL SHA256 OUTPUT_PATH: fails if the transfer fails or stalls, or the checksum differs.
download_file() {
  if ! curl -fsSL --connect-timeout 30 --speed-time 60 -o "$3" "$1"; then
    echo "Cannot download $1" >&2
    return 1
  fi
  sha256sum --check --quiet <<<"$2  $3"
}

# patch_mbedtls SOURCE_DIRECTORY: fixes CVE-2026-115490 in Mbed TLS 3.6.7. Its parser for a TLS 1.2
# ServerHello accepts the version 1.3, and the handshake then continues without a key exchange.
patch_mbedtls() {
  local file=$1/library/ssl_tls12_client.c fixed='ssl->tls_version > MBEDTLS_SSL_VERSION_TLS1_2'
  sed -i "s/ssl->tls_version > ssl->conf->max_tls_version/$fixed/" "$file"
  if ! grep -qF "$fixed" "$file"; then
    echo "The fix for CVE-2026-115490 does not apply; remove it if Mbed TLS is 3.6.8 or later." >&2
    return 1
  fi
}

# Each line of the manifest has a SHA-256 checksum, a library name and a path in Debian's archive.
download_sources() {
  local manifest=cmake/pinned_sources.txt sources=$release_root/sources mirror checksum name path
  ! cmp -s "$manifest" "$sources/manifest" || return 0
  mirror=$(get_debian_mirror)
  rm -rf "$sources"
  while read -r checksum name path; do
    mkdir -p "$sources/$name"
    run_with_retries download_file "${mirror}pool/main/$path" "$checksum" "$sources/archive"
    # With the archive's timestamps, an existing build would consider its object files up to date.
    tar -xf "$sources/archive" -C "$sources/$name" --strip-components 1 --no-same-owner --touch
  done <"$manifest"
  rm "$sources/archive"
  patch_mbedtls "$sources/mbedtls"
  cp "$manifest" "$sources/manifest"
}

# build_with_musl x86_64|aarch64 [CMAKE_OPTION...] [-- TARGET...]
build_with_musl() {
  local zig=$release_root/zig/bin/zig target=$1-linux-musl cross_options=()
  CXX=$zig check_toolchain
  install_packages ninja-build curl jq bzip2 xz-utils
  download_toolchain
  download_sources
  [[ $1 == "$(uname -m)" ]] || cross_options=(-DCMAKE_SYSTEM_NAME=Linux "-DCMAKE_SYSTEM_PROCESSOR=$1")
  ZIG_GLOBAL_CACHE_DIR=$release_root/cache ZIG_LOCAL_CACHE_DIR=$release_root/cache CFLAGS=-g0 CXXFLAGS=-g0 \
    CC="$zig cc -target $target" CXX="$zig c++ -target $target" \
    build_project "$release_root/$1" "${cross_options[@]}" -DRETRY_WERROR=ON \
    "-DRETRY_PINNED_SOURCES=$release_root/sources" "${@:2}"
}
