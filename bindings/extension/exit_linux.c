// Keeps Go's threads from keeping the process alive.
//
// A child forked from a thread has no `main` to return from. It ends when its last thread does, and
// Go's never end. So once the thread that started Go is gone, another one watches for that moment.

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process_linux.h"

enum { SHORTEST_NAP = 1000, LONGEST_NAP = 512000 }; // In microseconds.

atomic_long threads_begun, threads_ended;

static pid_t owner;

// Opens nothing, because the program may close any descriptor at any time.
static int only_ours_are_left(void) {
    char path;
    if (readlink("/proc/self/exe", &path, 1) >= 0 || errno != ENOENT)
        return 0; // The process's first thread is running.
    // In this order, threads that come or go meanwhile can only make ours seem fewer.
    long begun = threads_begun;
    struct stat tasks;
    if (stat("/proc/self/task", &tasks) != 0)
        return 0;
    // The folder has two links, and one for each thread. The first thread stays in it when dead.
    return (long)tasks.st_nlink - 3 == begun - threads_ended;
}

static void *watch(void *unused) {
    for (int nap = SHORTEST_NAP; !only_ours_are_left(); nap *= nap < LONGEST_NAP ? 2 : 1)
        usleep(nap);
    exit(0); // As the C library does after the last thread.
}

static void start_watching(void *unused) {
    pthread_t thread;
    if (getpid() == owner) // A forked child has its own copy of all this.
        start_background(&thread, (Job){watch, NULL});
}

void exit_with_last_thread(void) {
    pthread_key_t key;
    owner = getpid();
    if (pthread_key_create(&key, start_watching) == 0)
        pthread_setspecific(key, &owner);
}
