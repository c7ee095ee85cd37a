/* What `lighter run` and its audit library agree on. */
#pragma once
#include "base/base.h"

#define CLI_REDIRECT_LIBRARY "lighter-redirect.so"

/* The libraries of LLVM's that lib/lighter stands in for. */
static const char cli_replaced[][24] = {
    "libLLVMOffload.so",    "libLLVMOffload.so.22.1", "libomptarget.so",
    "libomptarget.so.19.1", "libomptarget.so.20.1",   "libomptarget.so.21.1",
    "libomptarget.so.22.1", "libomptarget.so.23.1",
};
