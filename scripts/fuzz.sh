#!/usr/bin/env bash
# Fuzzes the readers under ASan and UBSan. Usage: fuzz.sh [SECONDS [trace|platform|scenario|quantity]...]
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
seconds=${1:-600}
readers=("${@:2}")
((${#readers[@]} > 0)) || readers=(trace platform scenario quantity)

scripts/install-packages.sh build fuzz
CC=clang-19 CXX=clang++-19 cmake -S . -B build-fuzz -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
  -DBREAKEVEN_FUZZ=ON -DBREAKEVEN_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-g1
cmake --build build-fuzz --target fuzz_readers --parallel "$(nproc)"

for reader in "${readers[@]}"; do
  mkdir -p "$root/build-fuzz/$reader/corpus"
  cd "$root/build-fuzz/$reader"
  case $reader in
    trace)
      for trace in "$root"/scenarios/traces/*; do
        zstd -dc "$trace" | awk 'NR == 1 || !seen[$0 ~ /"op"/ ? substr($0, index($0, "\"op\""), 20) : ""]++' >"corpus/${trace##*/}.txt"
      done
      printf '0 init\n0 compute 1e6\n0 isend 1 0 8 1\n1 recv 0 0 8 1\n0 waitall\n0 bcast 4\n1 bcast 4\n' >corpus/actions
      ;;
    platform) cp "$root"/platforms/*.json corpus ;;
    scenario) cp "$root"/scenarios/*.json corpus ;;
    quantity) printf '1%s' 1.5us >corpus/time && printf '2%s' '64 KiB' >corpus/size && printf '3%s' 100Gb/s >corpus/rate ;;
  esac
  READER=$reader ../fuzz_readers corpus -max_total_time="$seconds" -max_len=8192 -timeout=30 -rss_limit_mb=4096 \
    -print_final_stats=1
done
