#!/usr/bin/env bash
# Checks Lighter's libraries as the dynamic loader sees them.
#
#   exports.sh LIGHTER_FOLDER [LLVM_LIBOMPTARGET]
#
# With LLVM's library, each of ours must export all that it does, under the same symbol version,
# except the entry points that no compiler from clang 19 on emits.
set -euo pipefail
export LC_ALL=C
folder=$1 reference=${2:-}
sanitizers=${TEST_SANITIZED:+'|lib(a|ub|t)san'}
obsolete='__kmpc_push_target_tripcount(_mapper)?|__tgt_register_requires|__tgt_target_kernel_nowait'
obsolete+='|__tgt_target(_teams)?(_nowait)?(_mapper)?|__tgt_target_data_(begin|end|update)(_nowait)?'

fail() { echo "$*" >&2 && exit 1; }
dynamic() { readelf -d "$2" | sed -n "s/.*($1).*\[\(.*\)\]/\1/p"; }
exports() { nm -D --defined-only --with-symbol-versions "$1" | awk '$2 != "A" { print $3 }' | sort; }

# Before glibc 2.34, threads and dlopen were libraries of their own.
beyond_libc() { dynamic NEEDED "$1" | grep -Ev "^(libc|libpthread|libdl|ld-linux[^.]*$sanitizers)\.so" || true; }

dynamic NEEDED "$folder/liblighter.so.1" | grep -q '^libc\.so' || fail "cannot read liblighter"
extra=$(beyond_libc "$folder/liblighter.so.1")
[ -z "$extra" ] || fail "liblighter needs more than libc: $extra"
[ -z "$reference" ] || [ "$(exports "$reference" | wc -l)" -gt 50 ] || fail "cannot read $reference"

for version in 19 20 21 22 23; do
  name=libomptarget.so.$version.1
  library=$folder/$name
  [ "$(dynamic SONAME "$library")" = "$name" ] || fail "$name has another soname"
  [ "$(beyond_libc "$library")" = liblighter.so.1 ] || fail "$name needs $(beyond_libc "$library")"
  unversioned=$(exports "$library" | grep -v '@@VERS1\.0$' || true)
  [ -z "$unversioned" ] || fail "$name exports outside VERS1.0: $unversioned"
  [ -n "$reference" ] || continue
  missing=$(comm -23 <(exports "$reference" | grep -Ev "^($obsolete)@") <(exports "$library"))
  [ -z "$missing" ] || fail "$name lacks: $missing"
done
