// Keeps the Go runtime alive under a cap on address space (RLIMIT_AS, `ulimit -v`).
//
// Go ends the process when it cannot start a thread or grow its heap, and it does both at times
// of its own choosing. So some address space is set aside at load, the linker sends the runtime's
// requests here, and one that fails is repeated with part of that space given back. Outputs and
// scratch do not come this way: they run out first, and raise MemoryError.

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum {
    PIECE = 256 << 10,
    // Go's heap grows by 64 MiB. The rest is for thread stacks and the collector's tables.
    RESERVE = 192 << 20,
    // Goroutines have their own stacks, so a Go thread has no use for the usual 8 MiB.
    THREAD_STACK = 1 << 20,
};

static char *reserve;
static atomic_long pieces;

void *__real_mmap(void *, size_t, int, int, int, off_t);
void *__real_malloc(size_t);
int __real_pthread_attr_init(pthread_attr_t *);
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

// A forked child never runs this copy of the runtime.
static void give_back_all(void) {
    long left = atomic_exchange(&pieces, 0);
    if (left > 0)
        munmap(reserve, left * PIECE);
}

// The priority puts this before the constructor that starts Go.
__attribute__((constructor(101))) static void set_aside(void) {
    reserve = __real_mmap(NULL, RESERVE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserve != MAP_FAILED) {
        pieces = RESERVE / PIECE;
        pthread_atfork(NULL, NULL, give_back_all);
    }
}

// Returns 0, with errno as it was, if nothing is left.
static int give_back_piece(void) {
    long piece = atomic_fetch_sub(&pieces, 1) - 1;
    return piece >= 0 && munmap(reserve + piece * PIECE, PIECE) == 0;
}

void *__wrap_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset) {
    void *start;
    do
        start = __real_mmap(at, size, protection, flags, file, offset);
    while (start == MAP_FAILED && errno == ENOMEM && give_back_piece());
    return start;
}

void *__wrap_malloc(size_t size) {
    void *start;
    do
        start = __real_malloc(size);
    while (start == NULL && give_back_piece());
    return start;
}

int __wrap_pthread_attr_init(pthread_attr_t *attributes) {
    int error = __real_pthread_attr_init(attributes);
    return error ? error : pthread_attr_setstacksize(attributes, THREAD_STACK);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*run)(void *), void *argument) {
    int error;
    do
        error = __real_pthread_create(thread, attributes, run, argument);
    while (error == EAGAIN && give_back_piece());
    return error;
}
