/* Explains one deadlock that Lighter cannot prevent. While dlopen runs a library's constructors,
 * every other thread that needs the dynamic loader waits. A library's first region needs the
 * loader, so a constructor that waits for a region on another thread waits for ever. */
#pragma once

/* Notes that this thread is registering a library, and so may be inside dlopen. */
void lt_omp_loader_note_registration(void);

/* Call this before using the dynamic loader, with no lock held. It blocks while another thread is
 * inside such a dlopen, and a warning is printed if that takes long. */
void lt_omp_loader_await(void);
