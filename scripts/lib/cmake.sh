# shellcheck shell=bash
# Configures and builds the presets of CMakePresets.json. Source this file from the repository's
# root.

source scripts/lib/packages.sh

readonly BUILD_PACKAGES=(
  ca-certificates ccache cmake g++ lemon ninja-build pkgconf
  libbz2-dev liblzma-dev libprotobuf-dev libprotoc-dev libpugixml-dev libsnappy-dev libzstd-dev
  doctest-dev libabsl-dev libcli11-dev libcurl4-openssl-dev libfast-float-dev libfmt-dev
  libgmp-dev libmimalloc-dev librdkafka-dev libre2-dev libsimdjson-dev libutf8proc-dev libxxhash-dev
  libhiredis-dev libmicrohttpd-dev libpq-dev libssl-dev libyaml-cpp-dev
  libzmq3-dev rapidjson-dev tzdata zlib1g-dev
)

# build_folder PRESET
build_folder() {
  if [[ $1 == release ]]; then echo build; else echo "build-$1"; fi
}

# Gives the preset "conda" its librdkafka.
install_conda_librdkafka() {
  local prefix=$PWD/build-conda/environment installer
  [[ -e $prefix/lib/librdkafka.so.1 ]] && return
  if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
    echo "The preset conda needs micromamba, mamba or conda." >&2
    return 1
  fi
  "$installer" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
    'librdkafka>=2.6.1' >&2
}

# build_targets PRESET TARGET...
# Installs what is missing, configures and builds. Writes only to standard error.
build_targets() {
  local preset=$1
  shift
  install_packages "${BUILD_PACKAGES[@]}" &&
    { [[ $preset != conda ]] || install_conda_librdkafka; } &&
    cmake --preset "$preset" >/dev/null &&
    cmake --build "$(build_folder "$preset")" --parallel "$(nproc)" --target "$@" >&2
}
