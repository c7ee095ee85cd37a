/* Zero-copy: whether a GPU maps data in place although the program does not require that. */
#pragma once

/* Decides that, once for each device. The caller holds the registry's lock, and has numbered every
 * device that fits the program. */
void lt_omp_choose_zero_copy(void);
