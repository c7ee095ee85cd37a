/* Chooses the numbers of teams and threads for a kernel on a GPU. Pure arithmetic. */
#pragma once
#include "base/settings.h"
#include "core/vendors.h"
#include "omp/common/abi.h"

/* Sets the groups and items of *launch. `has_our_runtime` says whether the kernel was linked with
 * Lighter's device runtime or with LLVM's. */
void lt_omp_choose_shape(const struct lt_launch_traits *vendor, const struct lt_device_info *device,
                         const struct lt_settings *settings,
                         const struct tgt_kernel_environment *kernel, bool has_our_runtime,
                         const struct lt_kernel_info *code, const struct tgt_kernel_args *args,
                         struct lt_launch *launch);
