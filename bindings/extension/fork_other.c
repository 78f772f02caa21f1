//go:build !windows

// A forked child has this copy of the Go runtime without its threads, and must never enter it.

#include <pthread.h>

#include "process.h"

int inherited;

// Through this, runtime/cgo calls into Go once more when a thread that has used it ends. It is
// declared hidden so that the link fails if a later Go renames it.
extern void (*x_crosscall2_ptr)(void (*)(void *), void *, int, size_t)
    __attribute__((visibility("hidden")));

static void mark_inherited(void) {
    inherited = 1;
    x_crosscall2_ptr = NULL;
}

int watch_forks(void) { return pthread_atfork(NULL, NULL, mark_inherited) == 0; }
