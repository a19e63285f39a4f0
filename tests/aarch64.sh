#!/usr/bin/env bash
# Compiles the imaging kernels for aarch64, and runs their tests under qemu.
# Needs Debian's g++-aarch64-linux-gnu, qemu-user and googletest.
# Usage: tests/aarch64.sh HIGHWAY, a folder with Highway's headers and library for aarch64.
set -euo pipefail
cd "$(dirname "$0")/.."
highway=$1
gtest=/usr/src/googletest/googletest
mkdir -p build/aarch64
objects=()
compile() { # SOURCE OPTIMISATION
  objects+=("build/aarch64/$(basename "$1" .cc).o")
  ccache aarch64-linux-gnu-g++ -std=c++20 "$2" -Isrc -isystem "$highway/include" \
    -isystem $gtest/include -I$gtest -c "$1" -o "${objects[-1]}"
}
compile src/fulmar/imaging/kernels.cc -O2
compile src/fulmar/imaging/kernels_test.cc -O0
compile $gtest/src/gtest-all.cc -O0
compile $gtest/src/gtest_main.cc -O0
aarch64-linux-gnu-g++ "${objects[@]}" -L"$highway/lib" -lhwy -Wl,--allow-shlib-undefined \
  -o build/aarch64/kernels_test
qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$highway/lib" \
  build/aarch64/kernels_test --gtest_brief=1
