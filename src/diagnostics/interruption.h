/* Lets the reports be written after a signal handler has interrupted the runtime, and called
 * `exit`. */
#pragma once

/* Call this just before writing them, once the program's output has been flushed. If writing then
 * hangs or crashes, the process prints why and ends with `status`. */
void lt_recover_from_interruption(int status);
