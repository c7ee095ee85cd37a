# libm for GPUs.

set(nvidia "${LIGHTER_DEVICE_DIR}/nvptx64-nvidia-cuda")
set(amd "${LIGHTER_DEVICE_DIR}/amdgcn-amd-amdhsa")
set(clang "${CLANG_22}" -c -emit-llvm -O2 -Wall -Wextra -nogpulib -nostdlibinc -fvisibility=hidden)
set(for_amd --target=amdgcn-amd-amdhsa -Xclang -mcode-object-version=none)
set(here "${CMAKE_CURRENT_SOURCE_DIR}")

add_custom_command(OUTPUT "${nvidia}/libm.bc" DEPENDS libm.c VERBATIM
  COMMAND ${clang} --target=nvptx64-nvidia-cuda -march= --cuda-feature=+ptx63 "${here}/libm.c"
    -o "${nvidia}/libm.bc")
add_custom_command(OUTPUT "${amd}/libm.a" DEPENDS libm.c ocml_settings.c VERBATIM
  COMMAND ${clang} ${for_amd} "${here}/libm.c" "${here}/ocml_settings.c"
  COMMAND "${LLVM_AR_22}" rcs "${amd}/libm.a" libm.bc ocml_settings.bc)
add_custom_target(lighter_libm DEPENDS "${nvidia}/libm.bc" "${amd}/libm.a")
