/* Tells which compiler built a part of the program. Any thread may call, with no lock held. */
#pragma once

/* Returns the major version of the libomptarget that the object at the address was linked with,
 * which is that of its compiler. If it names none, the first object that does answers for it. */
unsigned lt_omp_llvm_version_at(const void *address);
