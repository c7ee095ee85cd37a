/* Maps each vendor to the table of its toolchain's steps. */
#include "cli/compile/toolchains/toolchain.h"

const struct toolchain *toolchain_of(const struct lt_vendor *vendor) {
  switch (vendor->toolchain) {
  case LT_TOOLCHAIN_HOST:
    return &host_toolchain;
  case LT_TOOLCHAIN_PTXAS:
    return &ptxas_toolchain;
  case LT_TOOLCHAIN_LLD:
    return &lld_toolchain;
  }
  __builtin_unreachable();
}
