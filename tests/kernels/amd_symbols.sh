#!/bin/sh
# amd_symbols.sh READELF IMAGE OBJDUMP: checks the symbols, atomics and argument layout in the image
# of language.c. It runs nothing, so it also works for a GPU that has no simulator.
set -eu
symbols=$("$1" --dyn-syms "$2")
notes=$("$1" --notes "$2")

for name in where.kd look.kd index.kd rotate.kd group_f64.kd tally; do
  printf '%s\n' "$symbols" | grep -q "OBJECT.* $name\$" || { echo "$name is missing"; exit 1; }
done
if printf '%s\n' "$symbols" | grep ' UND [^ ]'; then
  echo "no loader could resolve those"
  exit 1
fi

# Only add, swap and compare-swap work across PCIe, on host and managed memory.
if "$3" -d "$2" | grep -E '(global|flat)_atomic_' | grep -vE '_atomic_(add|swap|cmpswap)(_x2|_[bu][0-9]+)? '; then
  echo "those would be wrong on the host's memory"
  exit 1
fi

# A kernel's arguments come before its name, and an argument's offset before its size.
layout=$(printf '%s\n' "$notes" | awk '
  /\.args:/ { list = "" }
  /\.offset:/ { offset = $NF }
  /\.size:/ { size = $NF }
  /\.value_kind:/ && $NF !~ /^hidden/ { list = list " " offset "+" size }
  /\.symbol: *structs\.kd/ { print list }')
[ "$layout" = " 0+1 1+3 8+32 40+8 48+3" ] || { echo "the layout of structs is$layout"; exit 1; }
