#!/usr/bin/env bash
# Checks that each called function with a barrier or a shuffle tells ptxas that its warp may be
# divided. Only a GPU shows the fault itself: there the suites that are built at -O0 fail.
#
#   collectives.sh PROGRAM    which is built with -lineinfo, so that it holds its PTX
set -euo pipefail

tr '\0' '\n' <"$1" | LC_ALL=C awk '
  /\.entry / { name = "" }
  /\.func / { name = $0; may_sleep = 0 }
  /nanosleep/ { may_sleep = 1 }
  name && /(barrier|bar\.warp|shfl)\.sync/ { count++; if (!may_sleep) { print name; faults++ } }
  END { print count + 0, "collectives"; exit faults || !count }'
