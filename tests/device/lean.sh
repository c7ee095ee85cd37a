#!/usr/bin/env bash
# Checks that the device runtime leaves a triad and a dot product light enough to be fast.
#
#   lean.sh LIGHTER SOURCE PROGRAM FLAG...
set -euo pipefail
lighter=$1 source=$2 program=$3
shift 3

for lock in -DWITH_LOCK -UWITH_LOCK; do
  report=$("$lighter" cc --offload-arch=sm_90 -O3 -v "$lock" "$@" "$source" -o "$program" 2>&1)

  # At 32 registers for each thread, a multiprocessor can still reach full occupancy.
  for limit in triad_int:32 triad_long:32 dot_int:32 dot_long:32 rows:32 wide:32; do
    line=$(grep -A1 "^nvlink.*_${limit%:*}_" <<<"$report" | tail -n 1)
    echo "$limit $line"
    [[ $line =~ used\ ([0-9]+)\ registers.*\ 0\ stack,\ ([0-9]+)\ bytes\ smem ]]
    ((BASH_REMATCH[1] <= ${limit#*:} && BASH_REMATCH[2] <= 2320)) || exit 1
  done
done

grep -qa 'membar\.gl' "$program" # so the PTX is there to search
if grep -ao '__kmpc_parallel_60\|\(membar\|fence[.a-z_]*\)\.sys\|__lighter_needs_[a-z_]*' "$program"; then
  exit 1
fi
