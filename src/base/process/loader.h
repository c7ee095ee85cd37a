/* Breaks deadlocks over the dynamic loader's lock.
 *
 * dlopen holds that lock while it runs a library's constructors. A constructor may wait for another
 * thread: for a `nowait` region, for its team, or for the thread that is starting a driver. If that
 * thread needs the loader to open a driver or an image, neither could go on. So the constructor's
 * thread is made to release the lock for a moment. Any thread may call. */
#pragma once
#include "base/base.h"

/* Call this before work that may use the loader. It does not block. */
void lt_loader_will_use(void);

/* Call this before waiting for another thread's work that may use the loader. */
void lt_loader_will_wait(void);

/* Whether this thread is inside dlopen or dlclose. It is false in a process that has only ever had
 * one thread. */
bool lt_loader_is_held(void);

/* Sets the function that ends the program if the deadlock cannot be broken. It is called on a
 * thread of its own. */
LT_API void lt_loader_on_deadlock(void (*stop)(const char *why));
