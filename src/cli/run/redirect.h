/* The names that `lighter run` shares with its audit library, redirect.c. */
#pragma once
#include "base/base.h"

#define CLI_REDIRECT_LIBRARY "lighter-redirect.so"

/* The LLVM libraries for which lib/lighter has a replacement. */
static const char cli_replaced_libraries[][24] = {
    "libLLVMOffload.so",    "libLLVMOffload.so.22.1", "libomptarget.so",
    "libomptarget.so.19.1", "libomptarget.so.20.1",   "libomptarget.so.21.1",
    "libomptarget.so.22.1", "libomptarget.so.23.1",
};
