#!/usr/bin/env bash
# Checks that each barrier and shuffle in a called function is followed by a wait for its warp. Only
# a GPU shows the fault that this prevents: there the kit's tests that are built at -O0 fail.
#
#   collectives.sh PROGRAM    which is built with -lineinfo, so that it holds its PTX
set -euo pipefail

tr '\0' '\n' <"$1" | LC_ALL=C awk '
  /\.entry / { name = "" }
  /\.func / { name = $0 }
  /bar\.warp\.sync/ { is_open = 0 }
  is_open && /(barrier|shfl)\.sync|bra|ret;/ { print name; faults++; is_open = 0 }
  name && /(barrier|shfl)\.sync/ { count++; is_open = 1 }
  END { print count + 0, "collectives"; exit faults || !count }'
