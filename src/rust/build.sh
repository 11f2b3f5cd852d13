#!/bin/sh
# Builds src/libmethprism.a, for the target named in the argument if there is one.
set -e
PATH="$PATH:$HOME/.cargo/bin"
cd "$(dirname "$0")"
built="${CARGO_TARGET_DIR:-target}/$1/release/libmethprism.a"
set -- ${1:+--target "$1"}
if [ -f vendor.tar.xz ]; then
  # A release tarball carries its crates, and must leave the user's home untouched.
  tar -xf vendor.tar.xz
  trap 'rm -rf vendor cargo-home target' EXIT
  export CARGO_HOME="$PWD/cargo-home"
  set -- "$@" --offline --config 'source.crates-io.replace-with="vendored"' \
    --config 'source.vendored.directory="vendor"'
fi
cargo build --release --locked --jobs "${CARGO_BUILD_JOBS:-2}" --package methprism "$@"
cp "$built" ../libmethprism.a
