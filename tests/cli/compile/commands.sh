#!/usr/bin/env bash
# Tests `lighter cc`, `lighter c++` and `lighter fortran` by building and running programs as a user
# would. GPUs are simulated.
#
#   commands.sh BUILD CASE      runs the function case_CASE in a new folder that holds the samples
set -euo pipefail
build=$1
samples=$(dirname "$(readlink -f "$0")")/samples
project=$samples/../../../..
work=$(mktemp -d "${TMPDIR:-/tmp}/lighter tést.XXXXXX")
trap 'rm -r "$work"' EXIT
cd "$work"
cp "$samples"/* .
export PATH=$build/bin:$PATH XDG_CACHE_HOME=$work/cache LIGHTER_DEVICES=cpu
all=(--offload-arch="sm_90,gfx90a,cpu" -Xcuda-ptxas -lineinfo)

fail() { echo "line ${BASH_LINENO[-3]}: $*" >&2 && exit 1; }

# ends STATUS TEXT COMMAND...: checks that the command exits with STATUS and prints TEXT, and leaves
# its output in `said`. `says` is the same for status 0, and `silent` also requires no output.
ends() {
  local status=0
  said=$("${@:3}" 2>&1) || status=$?
  [[ $status = "$1" && $said == *"$2"* ]] || fail "${*:3}: status $status, and no '$2' in: $said"
}
says() { ends 0 "$@"; }
# In a build with a sanitizer, the linker warns about functions in that sanitizer's library.
without_sanitizer() { sed '/lib[at]san.so.*: warning: the use of/d' <<<"$said"; }
silent() { says '' "$@" && { [ -z "$(without_sanitizer)" ] || fail "$*: $said"; }; }
did_not_say() { [[ $said != *"$1"* ]] || fail "'$1' is in: $said"; }

# on_nvidia GPUS COMMAND... and on_amd GPUS COMMAND... run the command with those simulated GPUs.
on_nvidia() { LIGHTER_DEVICES=cuda,cpu LD_LIBRARY_PATH=$CUDA_DOUBLE_DIR CUDA_DOUBLE_DEVICES=$1 "${@:2}"; }
on_amd() {
  LIGHTER_DEVICES=hsa,cpu LD_PRELOAD=libkfd_double.so LD_LIBRARY_PATH=$KFD_DOUBLE_DIR:$KFD_DOUBLE_DIR/rocr \
    KFD_DOUBLE_DEVICES=$1 "${@:2}"
}

# everywhere PROGRAM: checks the program's answer on a device for each target in `all`.
everywhere() {
  says 'right on cpu' "$1"
  says 'right on nvidia' on_nvidia sm_90 "$1"
  says 'right on amd' on_amd gfx90a "$1"
}

case_options() {
  says 'Example:' lighter cc --help
  says 'lighter-fortran' lighter-fortran --help
  says 'clang version 22' lighter-cc --version
  says 'clang version 22' lighter c++ -v
  says '--offload-arch=sm_90,sm_80 ' lighter cc --show --offload-arch=sm_90,sm_80 --offload-arch=sm_90 main.c
  says '--offload-arch=gfx90a:xnack+ ' env LIGHTER_OFFLOAD_ARCH='gfx90a:xnack+, cpu' lighter cc --show main.c
  says '-fopenmp-targets=nvptx64-nvidia-cuda ' lighter cc --show --offload-arch=sm_90,cpu --no-offload-arch=cpu main.c
  says '--offload-arch=sm_90,sm_80 ' lighter cc --show $'--offload-arch= SM_90 Sm_80;CPU,\r' main.c
  says -linux-gnu lighter cc --show main.c && did_not_say nvptx
  CUDA_DOUBLE_LOG=log says '--offload-arch=sm_80,sm_90 ' on_nvidia sm_80,sm_90,sm_80 lighter cc --show main.c
  says 'init devices=3' cat log && did_not_say context
  says '--offload-arch=gfx90a ' on_amd gfx90a:sramecc lighter cc --show main.c
  says ' -Xlinker --help' lighter cc --show main.c -Xlinker --help
  says -fopenmp-targets lighter cc --show -fno-openmp -fopenmp=libomp main.c
  silent lighter cc -fsanitize=undefined -c -- main.c

  ends 2 '"sm90" in --offload-arch is not an architecture' lighter cc --offload-arch=cpu,sm90 main.c
  ends 2 '"" in --offload-arch' lighter cc --offload-arch= main.c
  ends 1 sm_999 lighter cc --offload-arch=sm_999 -c main.c
  ends 2 'sm_61 is too old' lighter cc --offload-arch=sm_90,sm_61 -c main.c
  ends 2 'waves of 32' lighter cc --offload-arch=gfx1100 -Xarch_device -mwavefrontsize64 -c main.c
  ends 2 'no device here' env LIGHTER_CPU_DEVICES=0 lighter cc main.c
  ends 2 '-o needs a value' lighter cc main.c -o
  ends 2 'needs a source and -o' lighter cc --kernels main.c
  ends 1 'no input files' lighter cc

  echo '#include "place.h"' >small.c
  says 'double wave' lighter cc "${all[@]}" -Werror -E small.c
  says 'small.o: small.c place.h' lighter cc "${all[@]}" -Werror -MM small.c
  silent lighter cc "${all[@]}" -Werror -c -x assembler /dev/null

  printf '%s\n' '-c "small.c"' '@rest' >arguments
  printf '%s\n' "-o 'it'\\''s here.o'" >rest
  says ' -c small.c -o ' lighter cc --show @arguments
  echo '--offload-arch=gfx1100' >>rest
  silent sh -c "$(lighter cc --show @arguments)"
  says gfx1100 grep -ao gfx1100 "it's here.o"
  echo @loop >loop
  ends 2 'includes itself' lighter cc @loop
}

case_missing_tools() {
  ends 127 'package clang-22' env PATH=/nowhere "$build/bin/lighter" cc main.c
  ends 127 'package flang-22' env PATH=/nowhere "$build/bin/lighter" fortran maths.f90
  ends 127 cuda-toolkit env LIGHTER_PTXAS=/nowhere lighter cc --offload-arch=sm_90 main.c
  mkdir -p cuda/bin && cp /bin/true cuda/bin/ptxas
  ends 127 'libdevice.10.bc: code for NVIDIA needs' lighter cc --offload-arch=sm_90 --cuda-path=cuda main.c
  ends 127 rocm-device-libs lighter cc --offload-arch=gfx90a --rocm-path=cuda main.c

  printf '#!/bin/sh\necho 19.1.7\n' >older && chmod +x older
  ends 127 'has version 19.1.7, but' env LIGHTER_CLANG="$work/older" lighter cc main.c

  mkdir -p llvm/bin llvm/lib/clang/22/include && cp /bin/true llvm/bin/clang
  for lack in lib/clang/22/include/omp.h:libomp-22-dev bin/llvm-offload-binary:llvm-22 \
    bin/clang-linker-wrapper:clang-tools-22 bin/ld.lld:lld-22; do
    ends 127 "package ${lack#*:}" env PATH="$work/llvm/bin" "$build/bin/lighter" cc main.c
    touch "llvm/${lack%:*}"
  done

  # This copy of Lighter is in another folder, and cannot find ROCm.
  mkdir -p moved/bin moved/lib && cp "$build/bin/lighter" moved/bin && cp -a "$build/lib/lighter" moved/lib
  sed -i '/amdgcn\/bitcode/d' moved/lib/lighter/link.cfg
  unset ROCM_PATH
  silent moved/bin/lighter c++ --offload-arch=gfx90a,cpu -O1 plain.cpp -o plain
  says "$work/moved/lib/lighter/libomptarget" ldd plain
  ends 1 'install the package rocm-device-libs' moved/bin/lighter cc --offload-arch=gfx90a -O1 main.c library.c -lm
  mkdir -p rocm/amdgcn && ln -s "$ROCM_BITCODE" rocm/amdgcn/bitcode
  says '' env ROCM_PATH=rocm moved/bin/lighter cc --show --offload-arch=gfx1100 main.c && did_not_say -Lrocm
  silent env ROCM_PATH="$work/rocm" moved/bin/lighter cc --offload-arch=gfx1100 -mcode-object-version=5 -O1 main.c library.c -lm
  rm -r moved/lib/lighter/device
  ends 127 'without its GPU device runtime' moved/bin/lighter cc --offload-arch=gfx90a main.c
  rm moved/lib/lighter/lighter-passes.so
  ends 127 'llvm-22-dev and g++, and build it again' moved/bin/lighter cc --offload-arch=cpu main.c
}

case_makefile_targets() {
  local show=(lighter cc --show main.c) nvidia='-Xopenmp-target=nvptx64-nvidia-cuda' ours
  ours=$("${show[@]}" --offload-arch=sm_90)
  for options in "-fopenmp-targets=nvptx64-nvidia-cuda $nvidia -march=sm_90" \
    '-fopenmp-targets=nvptx64 -Xopenmp-target -march=sm_90' '-fopenmp-targets=nvptx64 -march=sm_90' \
    '--offload-arch=sm_90 -fopenmp-targets=nvptx64' '--offload-targets=nvptx64 --cuda-gpu-arch=sm_90'; do
    read -ra words <<<"$options"
    says "$ours" "${show[@]}" "${words[@]}"
  done
  says ' -march=sm_80' "${show[@]}" -fno-openmp --target=nvptx64 -march=sm_80
  says "$ours" on_nvidia sm_90 "${show[@]}" -fopenmp-targets=nvptx64
  says "$nvidia -DONE" "${show[@]}" -fopenmp-targets=nvptx64 -Xopenmp-target -DONE --offload-arch=sm_90,cpu
  did_not_say 'linux-gnu -DONE'
  ends 2 'names no GPU' "${show[@]}" -fopenmp-targets=amdgcn-amd-amdhsa
  ends 2 'cannot build for -fopenmp-targets=spir64' "${show[@]}" -fopenmp-targets=spir64

  silent lighter cc -O2 -Werror -c library.c -fopenmp -fopenmp-targets="nvptx64,amdgcn,$(uname -m)" \
    -Xopenmp-target=nvptx64 -march=sm_90 -Xopenmp-target=amdgcn -march=gfx90a
  silent lighter cc -O2 -Xcuda-ptxas -lineinfo main.c library.o -lm -o main
  everywhere ./main
  says '--offload-arch=sm_90 ' lighter cc --show -fopenmp-targets=nvptx64 library.o

  export LIGHTER_OFFLOAD_ARCH=sm_90
  says "$ours" "${show[@]}" -fopenmp-targets=nvptx64 && did_not_say warning
  says "$ours" "${show[@]}" -fopenmp-targets=nvptx64,spir64 -Xopenmp-target -march=sm_60
  says 'warning: building for sm_90, as LIGHTER_OFFLOAD_ARCH says, and not for sm_60,spir64' echo "$said"
}

case_mixed_targets() {
  local both=(lighter cc "--offload-arch=sm_90,cpu" -O1 -Xcuda-ptxas -lineinfo)
  local lacks='has kernels for cpu but not for sm_90'
  silent "${both[@]}" -c library.c
  silent lighter cc --offload-arch=cpu -c main.c
  mkdir sub
  silent lighter cc --offload-arch=cpu -Dmain=other -c hardened.c -o sub/other.o
  silent lighter cc --offload-arch=cpu -Dmain=other -c hardened.c -o lto.o -flto
  ends 1 "error: sub/other.o $lacks, which --offload-arch names" "${both[@]}" main.o library.o sub/other.o -lm
  ends 1 "lto.o $lacks" "${both[@]}" -flto main.o library.o lto.o -lm
  ends 1 "other.o $lacks, which library.o has" lighter cc main.o library.o sub/other.o -lm
  ends 1 "other.o $lacks, which library.o has" lighter cc main.o sub/other.o library.o -lm
  LIGHTER_OFFLOAD_ARCH=gfx90a ends 1 'not for gfx90a, which LIGHTER_OFFLOAD_ARCH names' lighter cc library.o

  # An archive's member counts only if the link takes it.
  silent ar rcs libboth.a library.o sub/other.o
  silent ar rcsT sub/libthin.a sub/other.o
  silent "${both[@]}" main.c -L. -lboth -lm -o main
  says 'right on nvidia' on_nvidia sm_90 ./main
  ends 1 "libboth.a(other.o) $lacks" "${both[@]}" main.c -L . -lboth -lm -u other -o main
  silent find . -name main
  LIBRARY_PATH=sub ends 1 "sub/other.o $lacks" "${both[@]}" main.c library.o -Wl,-lthin -lm -u other

  says '--offload-arch=sm_90 ' on_nvidia sm_90 lighter cc --show library.c main.o

  # With no targets named, the library's are taken.
  silent lighter cc -Xcuda-ptxas -lineinfo main.o libboth.a -lm -o main
  says 'right on nvidia' on_nvidia sm_90 ./main
  says 'right on cpu' ./main

  silent lighter cc --offload-arch=gfx90a:xnack- -c library.c
  silent lighter cc --offload-arch=gfx90a main.c library.o -lm -o main
  ends 1 'but not for gfx90a:xnack+' lighter cc --offload-arch=gfx90a:xnack+ main.c library.o -lm
}

case_intermediate_files() {
  local cc=(lighter cc "${all[@]}" -O2)
  silent "${cc[@]}" -E library.c -o library.i
  silent "${cc[@]}" -E main.c -o main.i
  ends 1 'error: library.i was preprocessed for the host alone' "${cc[@]}" -c library.i
  ends 1 'was preprocessed' "${cc[@]}" -c -x cpp-output - <library.i
  silent "${cc[@]}" -Werror -S library.c
  silent "${cc[@]}" main.i library.s -lm -o main
  everywhere ./main
  silent "${cc[@]}" -save-temps main.c library.c -lm -o main
  everywhere ./main
}

case_long_commands() {
  local folder
  folder=$(printf 'long %.0s' {1..40})
  mkdir "$folder"
  silent "$CLANG" -c -x c /dev/null -o "$folder/empty.o"
  silent lighter cc --offload-arch=sm_90,cpu -c library.c
  {
    printf '\xef\xbb\xbf--offload-arch=SM_90,cpu\r\n-Xcuda-ptxas -lineinfo main.c\r\n'
    for ((size = $(getconf ARG_MAX); size > 0; size -= ${#folder})); do
      printf '"%s/empty.o"\r\n' "$folder"
    done
    printf '%s\r\n' library.o -lm "-o 'a \"quoted\" \\\\ name'"
  } >long
  silent lighter cc @long
  says 'right on nvidia' on_nvidia sm_90 './a "quoted" \ name'
  iconv -f UTF-8 -t UTF-16 <<<'--offload-arch=gfx90a tést.c' >wide
  says tést.c lighter cc --show @wide
  printf '\xff\xfex' >wide
  ends 2 'save it as UTF-8' lighter cc @wide
}

case_messages() {
  says '1 warning generated' lighter cc "${all[@]}" -O2 unvectorized.c
  says '[1]' echo "[$(grep -c 'warning: .*loop not vectorized' <<<"$said")]"

  for gpu in sm_90 gfx90a; do
    ends 1 'no code for this' lighter cc --offload-arch=$gpu -O1 forbidden.c -o program
    silent find . -name program
  done
}

case_ccache() {
  local cc=(ccache lighter-cc -O1 -c library.c)
  export CCACHE_DIR=$work/ccache
  touch -d yesterday ./*
  LIGHTER_OFFLOAD_ARCH=cpu silent "${cc[@]}"
  export LIGHTER_OFFLOAD_ARCH=sm_90,cpu
  silent "${cc[@]}"
  silent "${cc[@]}"
  says $'preprocessed_cache_hit\t1' ccache --print-stats
  says sm_90 lighter inspect library.o
  sed -i 's/return NVIDIA/return AMD/' place.h
  silent "${cc[@]}"
  silent lighter cc -Xcuda-ptxas -lineinfo main.c library.o -lm -o main
  says 'right on amd' on_nvidia sm_90 ./main
}

case_one_binary() {
  silent lighter cc "${all[@]}" -O3 -Wall -Werror main.c library.c -lm -o main
  everywhere ./main
  says 'right on cpu' on_nvidia sm_80 ./main
}

case_libraries() {
  export CC=lighter-cc CFLAGS='-O2 -Werror -fPIC -MMD -Xcuda-ptxas -lineinfo' LIGHTER_OFFLOAD_ARCH=sm_90,cpu
  silent make -s main.o library.o
  says place.h cat library.d
  silent ar rcs libstatic.a library.o
  silent lighter cc -Werror -Xcuda-ptxas -lineinfo main.o -L. -lstatic -lm -o static
  says 'right on nvidia' on_nvidia sm_90 ./static
  says 'right on cpu' ./static

  # Here only the library has device code.
  silent "$CLANG" -c main.c -o foreign.o
  silent lighter cc -Xcuda-ptxas -lineinfo foreign.o libstatic.a -lm -o static
  says 'right on nvidia' on_nvidia sm_90 ./static
  says 'right on cpu' ./static

  # The link need not repeat the targets, and the program need not be built by Lighter.
  unset LIGHTER_OFFLOAD_ARCH
  silent lighter cc -Werror -Xcuda-ptxas -lineinfo -shared library.o -lm -o libshared.so
  silent "$CLANG" -fopenmp main.c "$work/libshared.so" -o shared
  says 'right on nvidia' on_nvidia sm_90 ./shared
}

# Makefiles seldom repeat their compiler's options at the link.
case_debugging() {
  local nvidia=(lighter cc --offload-arch=sm_90 -Xcuda-ptxas -lineinfo)
  silent "${nvidia[@]}" -g -c main.c
  silent "${nvidia[@]}" -g1 -c library.c
  silent lighter cc main.o library.o -lm -o main
  silent "${nvidia[@]}" -O2 main.o library.o -lm -o main
  says 'right on nvidia' on_nvidia sm_90 ./main
}

case_large_teams() {
  for level in -O0 -O1; do
    silent lighter cc --offload-arch=sm_90 -Xcuda-ptxas -lineinfo $level large_team.c -o large
    says '2096128 from teams of 1024' on_nvidia sm_90 ./large
  done
  silent lighter cc --offload-arch=sm_90 -Xcuda-ptxas --device-function-maxrregcount=48 large_team.c -o large
}

case_newest_gpu() {
  says '' lighter cc --offload-arch=sm_80,sm_110 -Xcuda-ptxas -lineinfo -O2 main.c library.c -lm -o main
  says 'right on nvidia' on_nvidia sm_110 ./main
  silent lighter cc --kernels --offload-arch=sm_110 "$project/examples/saxpy/kernel.c" -o k.image
}

case_host_options() {
  echo -fcf-protection=full >hardening
  silent lighter cc "${all[@]}" -O1 -Werror @hardening --coverage -c main.c library.c
  says 'IBT, SHSTK' readelf -n main.o
  silent lighter cc "${all[@]}" --coverage main.o library.o -lm -o main
  says 'right on nvidia' on_nvidia sm_90 ./main
  says 'right on cpu' ./main && did_not_say profiling
  silent test -s main.gcda
  silent lighter cc -fno-openmp -Werror -fcf-protection -c main.c -o host.o
  says 'IBT, SHSTK' readelf -n host.o
  silent lighter cc --kernels --offload-arch=gfx90a,cpu -fcf-protection "$project/examples/saxpy/kernel.c" -o k.image
}

# Builds with all the options that Debian, Ubuntu, Fedora, conda and Spack add.
case_distributions() {
  local flags=(-O2 -g -pipe -m64 -march=nocona -mtune=haswell -fstack-protector-strong -fno-plt
    -fstack-clash-protection -fcf-protection -fzero-call-used-regs=used-gpr -fexceptions -fPIE -pie
    -ftrivial-auto-var-init=zero "-Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3" -D_GLIBCXX_ASSERTIONS
    -fasynchronous-unwind-tables -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -gz
    -mtls-dialect=gnu2 -ffile-prefix-map="$work=." -fvisibility=hidden -Wformat -Werror
    "-Wl,-z,relro,-z,now,-O2,--sort-common,--as-needed,--export-dynamic")
  silent lighter cc "${all[@]}" "${flags[@]}" hardened.c -o c
  everywhere ./c
  says __stack_chk_fail nm -D c
  says __printf_chk echo "$said"
  says 'T exported' echo "$said" && did_not_say shifted && did_not_say ' offset'
  silent lighter c++ "${all[@]}" "${flags[@]}" -static-libstdc++ -Wl,--exclude-libs,ALL -s \
    hardened.cpp -o c++
  everywhere ./c++
  ends 1 "__n < this->size()' failed" on_nvidia sm_90 ./c++ beyond

  silent "$CLANG" --config="$build/lib/lighter/clang.cfg" -fopenmp --offload-arch=gfx90a -O2 hardened.c \
    -D_FORTIFY_SOURCE=2 -fstack-protector-all -finstrument-functions -fuse-ld=lld -Wl,--gc-sections -o c
  says 'right on amd' on_amd gfx90a ./c
}

case_instrumentation() {
  says '' lighter cc "${all[@]}" -O0 -Werror -pg -finstrument-functions -fstack-protector-all -g \
    -gsplit-dwarf -fprofile-instr-generate -fcoverage-mapping -fpatchable-function-entry=2 hardened.c -o main
  everywhere ./main
  silent test -s gmon.out -a -s default.profraw
  says __cyg_profile_func_enter nm -D main
  silent lighter cc "${all[@]}" -O2 -Werror -march=native -fxray-instrument -fxray-instruction-threshold=1 \
    -finstrument-functions-after-inlining -fveclib=libmvec hardened.c -o main
  everywhere ./main
  says xray_instr_map readelf -SW main
}

case_linkers() {
  local cc=(lighter cc --offload-arch=cpu -O2 -ffunction-sections -fdata-sections "-Wl,--gc-sections")
  silent lighter cc --offload-arch=cpu -c library.c
  silent ar rcs libwaves.a library.o
  for linker in bfd gold lld; do
    for lto in -fno-lto -flto=thin; do
      silent "${cc[@]}" -fuse-ld=$linker $lto hardened.c -o main
      says 'right on cpu' ./main
    done
    silent "${cc[@]}" -fuse-ld=$linker main.c -Wl,--whole-archive,libwaves.a,--no-whole-archive -lm -o main
    says 'right on cpu' ./main
  done
}

case_maths() {
  silent lighter cc "${all[@]}" -O2 -Wall -Wextra -pedantic -Werror complex.c -lm -o c
  silent lighter c++ "${all[@]}" -O2 -Wall -Werror maths.cpp -o c++
  for program in ./c ./c++; do
    says 'right on cpu' $program
    says 'right on nvidia' on_nvidia sm_90 $program
    says 'right on amd' on_amd gfx90a $program
  done
}

case_sanitizers() {
  says '' lighter cc "${all[@]}" -fsanitize=address,undefined -O1 -g1 overrun.c -o overrun
  ends 1 'overrun.c:6' ./overrun
}

case_cmake() {
  CC=lighter-cc CXX=lighter-c++ FC=lighter-fortran says 'Generating done' cmake -S . -B out -DWITH_FORTRAN=ON
  says 'Built target' cmake --build out
  says 'right on cpu' out/main
  says offloaded out/plain && did_not_say not
  says right out/maths
}

case_cmake_remembers() {
  export CC=lighter-cc CXX=lighter-c++ LDFLAGS='-Xcuda-ptxas -lineinfo'
  LIGHTER_OFFLOAD_ARCH=sm_90 says 'Generating done' cmake -S . -B out -DWITH_IPO=ON
  says 'Built target' cmake --build out --target main && did_not_say note
  says 'right on nvidia' on_nvidia sm_90 out/main

  rm -r out/CMakeCache.txt out/CMakeFiles/[0-9]*
  says 'Generating done' cmake -S . -B out
  says 'note: this has kernels for the CPU device alone' cmake --build out --target main --clean-first
}

case_config_file() {
  silent "$CLANG" --config="$build/lib/lighter/clang.cfg" -fopenmp --offload-arch=sm_90,gfx1100 \
    --cuda-path="$(dirname "$LIGHTER_PTXAS")/.." -gline-tables-only -O2 -Werror main.c library.c -lm -o main
  says 'right on nvidia' on_nvidia sm_90 ./main
}

case_fortran() {
  silent lighter fortran --offload-arch=cpu -O2 -g1 -c "$project/examples/jacobi.f90"
  silent lighter fortran -O2 -Werror -S maths.f90 -fopenmp-targets="nvptx64,$(uname -m)" \
    -Xopenmp-target=nvptx64 -march=sm_90 --offload-arch=gfx90a
  silent "$CLANG" -c maths.s
  ends 2 'cannot build device code with -save-temps' lighter fortran -save-temps maths.f90
  silent sh -c "$(lighter fortran --show "${all[@]}" -O2 -Werror maths.o -o maths)"
  says right ./maths
  LIBOMPTARGET_INFO=1 says "from: 'on_host' (256 bytes" ./maths
  LIGHTER_LOG=info says right on_nvidia sm_90 ./maths
  says 'on cuda:0' echo "$said"
  LIGHTER_LOG=info says right on_amd gfx90a ./maths
  says 'on hsa:0' echo "$said"
  silent lighter fortran "${all[@]}" -O2 -fopenmp-target-jit maths.o -o maths
  says right ./maths
  LIGHTER_LOG=info says 'compiled the sm_90 bitcode' on_nvidia sm_90 ./maths
  says right echo "$said" && did_not_say warning
  LIGHTER_LOG=info says 'compiled the gfx90a bitcode' on_amd gfx90a ./maths
  says right echo "$said"
}

case_kernels() {
  local kernel=$project/examples/saxpy/kernel.c saxpy=$build/examples/saxpy
  silent lighter cc --kernels --offload-arch=sm_80,gfx90a,cpu -Xcuda-ptxas -lineinfo -march=native -Werror -MD "$kernel" -o k.image
  says k.image: head -n1 k.d
  says 'on cpu:0: 0 of' "$saxpy" k.image
  LIGHTER_LOG=info says 'sm_80 cubin' on_nvidia sm_86 "$saxpy" k.image
  LIGHTER_LOG=info says 'sm_80 PTX' on_nvidia sm_90 "$saxpy" k.image
  says 'on hsa:0: 0 of' on_amd gfx90a "$saxpy" k.image
  silent sh -c "$(lighter cc --kernels --show "$kernel" -o 'shown image')"
  says 'on cpu:0: 0 of' "$saxpy" 'shown image'
  sed 's/a \* x\[i\]/__builtin_roundf(__builtin_exp(__builtin_log((double)a))) * x[i]/' "$kernel" >maths.c
  silent lighter cc --kernels "${all[@]}" -DLK_ATOMICS_ON_DEVICE_MEMORY maths.c -o k.image
  says 'on cuda:0: 0 of' on_nvidia sm_90 "$saxpy" k.image
  says 'on hsa:0: 0 of' on_amd gfx90a "$saxpy" k.image
  echo 'not C' >bad.c
  TMPDIR=$work ends 1 'bad.c:1:1: error' lighter cc --kernels bad.c -o bad.image
  silent find . -name 'lighter-*' -o -name '*.parts' -o -name bad.image
}

case_jit() {
  export LIGHTER_LOG=info
  says '' lighter cc --offload-arch=sm_80,gfx90a,cpu -fopenmp-target-jit -O2 main.c library.c -lm -o main
  says 'compiled the sm_80 bitcode for sm_90' on_nvidia sm_90 ./main
  says 'right on nvidia' echo "$said"
  says 'in the cache' on_nvidia sm_90 ./main
  says 'right on nvidia' echo "$said"
  says 'compiled the gfx90a bitcode for gfx908' on_amd gfx908 ./main
  says 'right on amd' echo "$said"
  says 'right on cpu' ./main

  # The passes are found beside the library, and are part of the cache's key.
  mkdir -p copy/lib && cp -a "$build/bin" copy && cp -a "$build/lib/lighter" copy/lib
  says 'compiled the' copy/bin/lighter run -- ./main
  says 'in the cache' copy/bin/lighter run -- ./main
  rm copy/lib/lighter/lighter-passes.so
  says 'compiled the' copy/bin/lighter run -- ./main
  ends 1 'package clang-22' env PATH=/nowhere ./main

  says '' lighter cc --offload-arch=sm_80 -fopenmp-target-jit -O2 recursive.c -o recursive
  CUDA_DOUBLE_LOG=log says '31 levels' on_nvidia sm_90 ./recursive
  says 'limit set device=0 limit=0 value=4096' cat log
  says 'right on nvidia' on_nvidia sm_110 ./main

  local kernel=("$CLANG" -c -emit-llvm -O1 -I"$build/include" "$project/examples/saxpy/kernel.c")
  silent "${kernel[@]}" -fPIC -o cpu.bc
  silent "${kernel[@]}" --target=nvptx64-nvidia-cuda -march=sm_75 --cuda-feature=+ptx78 -nogpulib -nostdlibinc -o gpu.bc
  says 'on cpu:0: 0 of' "$build/examples/saxpy" cpu.bc
  says 'on cuda:0: 0 of' on_nvidia sm_90 "$build/examples/saxpy" gpu.bc
}

case_old_gpu() {
  says '' lighter cc --offload-arch=sm_70 -fopenmp-target-jit -O2 recursive.c -o recursive
  # Only CUDA 12 still has that GPU. clang learns of the toolkit from the folder above its ptxas.
  mkdir -p old/bin && ln -s "$CUDA_ROOT"/{include,nvvm} old
  # shellcheck disable=SC2016
  printf '#!/bin/sh\nsed -i "s/^.version .*/.version 8.0/" "$1" && exec "$OLD_PTXAS" "$@"\n' >old/bin/ptxas
  chmod +x old/bin/ptxas
  LIGHTER_PTXAS=$work/old/bin/ptxas ends 1 'needs sm_70 or newer' on_nvidia sm_61 ./recursive
}

case_demo() {
  mkdir prefix && ln -s "$build/bin" prefix/bin
  says 'the CPU device' "$project/scripts/demo" prefix 16 4
  says 'device 0, a GPU' on_nvidia sm_90 "$project/scripts/demo" prefix 16 4
  LIGHTER_PTXAS=/nowhere says 'the CPU device' on_nvidia sm_90 "$project/scripts/demo" prefix 16 4
}

"case_$2"
