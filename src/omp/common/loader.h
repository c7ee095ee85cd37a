/* While dlopen runs a library's constructors, every other thread that needs the dynamic loader
 * waits. A library's first region needs it, so a constructor that waits for another thread's region
 * waits for ever. That cannot be undone, but it can be explained. */
#pragma once

/* This thread is registering a library, perhaps inside dlopen. */
void lt_omp_loader_note_registration(void);

/* Comes before a use of the loader, with no lock held. Waits if another thread may still be inside
 * that dlopen, and warns if it takes long. */
void lt_omp_loader_await(void);
