/* With loops.c, the whole of each libomptarget.so.N.1: LLVM's names, each of which calls
 * liblighter. */
#include "base/process/calls.h"
#include "omp/common/exports.h"
#include "omp/cpu/loops.h"

/* Calls can nest: libomp, a tool's callback or a task that runs during a wait may call in while the
 * thread is inside another call. So each puts the outer call's return address back. */
#define PASS_ON(result, prefix, name, parameters, arguments) \
  LT_API result prefix##name parameters;                     \
  result prefix##name parameters {                           \
    const void *outer_caller = lt_omp_caller;                \
    lt_omp_caller = __builtin_return_address(0);             \
    lt_call_begin();                                         \
    result returned = lt_omp_##name arguments;               \
    lt_call_end();                                           \
    lt_omp_caller = outer_caller;                            \
    return returned;                                         \
  }

#define PASS_ON_VOID(prefix, name, parameters, arguments) \
  LT_API void prefix##name parameters;                    \
  void prefix##name parameters {                          \
    const void *outer_caller = lt_omp_caller;             \
    lt_omp_caller = __builtin_return_address(0);          \
    lt_call_begin();                                      \
    lt_omp_##name arguments;                              \
    lt_call_end();                                        \
    lt_omp_caller = outer_caller;                         \
  }

OMP_EXPORTS(PASS_ON, PASS_ON_VOID)

/* Sets up logging here, since a program that only calls routines never registers a library. */
__attribute__((constructor)) static void on_load(void) { lt_omp_rtl_init(); }

/* libomp looks for this name before omp_get_num_devices, and finds it in whichever order the
 * libraries were loaded. */
PASS_ON(int, __tgt_, get_num_devices, (void), ())
