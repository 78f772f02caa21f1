// Keeps the Go runtime alive under a cap on threads (RLIMIT_NPROC, `ulimit -u`, pids.max).
//
// Go ends the process when it cannot start a thread. The linker sends its requests here. The
// first waits until there is room for a runtime, and one that fails later goes to a spare thread.
// Workers ask for room beforehand, so they run out first.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "process.h"
#include "process_linux.h"

enum {
    SPARES = 4,
    // Goroutines have their own stacks, so a Go thread has no use for the usual 8 MiB.
    THREAD_STACK = 1 << 20,
};

typedef struct {
    pthread_t thread;
    sem_t called;
    Job job;
} Spare;

static Spare spares[SPARES];
static atomic_int spares_left, spare_taken;

static Job first_job;
static atomic_int started;
// The first thread that Go starts itself is its monitor, which never ends and is never a worker. So
// it has the process's CPUs, where a caller may be pinned and a waking worker kept off one.
static pthread_t monitor;

int __real_pthread_attr_init(pthread_attr_t *);
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

// glibc takes the process's static thread-local storage, which may be megabytes, out of each stack.
static size_t stack_size(void) {
    static size_t size; // First set by Go's constructor, before there are threads of ours.
    if (size == 0) {
        size_t (*smallest)(const pthread_attr_t *) = dlsym(RTLD_DEFAULT, "__pthread_get_minstack");
        pthread_attr_t plain;
        __real_pthread_attr_init(&plain);
        size = THREAD_STACK + (smallest ? smallest(&plain) : 0);
        pthread_attr_destroy(&plain);
    }
    return size;
}

int __wrap_pthread_attr_init(pthread_attr_t *attributes) {
    int error = __real_pthread_attr_init(attributes);
    return error ? error : pthread_attr_setstacksize(attributes, stack_size());
}

// Starts a thread that takes no signals, as Go expects of a new one.
static int start_thread(pthread_t *thread, int detach_state, Job job) {
    pthread_attr_t attributes;
    sigset_t all, before;
    __wrap_pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, detach_state);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = __real_pthread_create(thread, &attributes, job.run, job.argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return error == 0;
}

static void *wait_for(void *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
    return NULL;
}

// Tries them, because the limits count other processes' threads too.
int room_for_threads(int wanted) {
    pthread_t threads[wanted];
    sem_t counted;
    sem_init(&counted, 0, 0);
    int room = 0;
    while (room < wanted &&
           start_thread(&threads[room], PTHREAD_CREATE_JOINABLE, (Job){wait_for, &counted}))
        room++;
    for (int i = 0; i < room; i++)
        sem_post(&counted);
    for (int i = 0; i < room; i++)
        pthread_join(threads[i], NULL);
    sem_destroy(&counted);
    return room;
}

static void *stand_by(void *self) {
    Spare *spare = self;
    wait_for(&spare->called);
    return spare->job.run(spare->job.argument);
}

static void *run_counted(void *allocated) {
    Job job = *(Job *)allocated;
    threads_begun++;
    job.run(job.argument);
    threads_ended++;
    free(allocated); // Not before: a spare needs no arena of malloc's, with its address space.
    return NULL;
}

// Starts one of the threads that must not keep the process alive.
static int start_counted(pthread_t *thread, Job job) {
    Job *allocated = malloc(sizeof job);
    if (allocated == NULL)
        return 0;
    *allocated = job;
    if (start_thread(thread, PTHREAD_CREATE_DETACHED, (Job){run_counted, allocated}))
        return 1;
    free(allocated);
    return 0;
}

static void start_spares(void) {
    for (; spares_left < SPARES; spares_left++) {
        Spare *spare = &spares[spares_left];
        sem_init(&spare->called, 0, 0);
        if (!start_counted(&spare->thread, (Job){stand_by, spare}))
            return;
    }
}

static int call_spare(pthread_t *thread, Job job) {
    int index = atomic_fetch_sub(&spares_left, 1) - 1;
    if (index < 0)
        return 0;
    spare_taken = 1;
    *thread = spares[index].thread;
    spares[index].job = job;
    return sem_post(&spares[index].called) == 0;
}

int took_spare(void) { return spare_taken && atomic_exchange(&spare_taken, 0); }

int start_background(pthread_t *thread, Job job) {
    if (start_counted(thread, job))
        return 1;
    make_room(2 * stack_size()); // What is lacking may be memory for the stack.
    return start_counted(thread, job) || call_spare(thread, job);
}

int start_go(void) {
    if (started)
        return 1;
    if (room_for_threads(FEWEST_THREADS) < FEWEST_THREADS)
        return 0;
    refresh_go_variables();
    start_spares();
    pthread_t thread;
    started = start_background(&thread, first_job);
    if (started)
        exit_with_last_thread();
    return started;
}

static void unpin(pthread_t thread) {
    cpu_set_t cpus;
    if (!monitor)
        monitor = thread;
    else if (pthread_getaffinity_np(monitor, sizeof cpus, &cpus) == 0)
        pthread_setaffinity_np(thread, sizeof cpus, &cpus);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*run)(void *), void *argument) {
    if (first_job.run == NULL) { // From the constructor that would start Go.
        first_job = (Job){run, argument};
        return 0;
    }
    // Go asks for nothing but a detached thread, with the stack that it was given above.
    if (!start_background(thread, (Job){run, argument}))
        return EAGAIN;
    unpin(*thread);
    return 0;
}
