// Keeps the Go runtime alive under a cap on address space or data (`ulimit -v`, `ulimit -d`).
//
// Go ends the process when it cannot start a thread or grow its heap, and it does both at times
// of its own choosing. So some address space is set aside at load, the linker sends the runtime's
// requests here, and one that fails is repeated with part of that space given back. Outputs and
// scratch do not come this way: they run out first, and raise MemoryError.

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "process_linux.h"

enum {
    PIECE = 256 << 10,
    // Go's heap grows by 64 MiB. The rest is for thread stacks and the collector's tables.
    RESERVE = 192 << 20,
    // Only what may be written counts as data, and that part of the heap grows by 4 MiB.
    WRITABLE = 32 << 20,
    ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS,
};

static char *reserve;
static atomic_long pieces;

void *__real_mmap(void *, size_t, int, int, int, off_t);
void *__real_malloc(size_t);

// A forked child never runs this copy of the runtime.
static void give_back_all(void) {
    long left = atomic_exchange(&pieces, 0);
    if (left > 0)
        munmap(reserve, left * PIECE);
}

// The priority puts this before the constructor that starts Go.
__attribute__((constructor(101))) static void set_aside(void) {
    reserve = __real_mmap(NULL, RESERVE, PROT_NONE, ANONYMOUS, -1, 0);
    if (reserve != MAP_FAILED) {
        mprotect(reserve + RESERVE - WRITABLE, WRITABLE, PROT_READ | PROT_WRITE);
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

void make_room(size_t bytes) {
    void *start = __wrap_mmap(NULL, bytes, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0);
    if (start != MAP_FAILED)
        munmap(start, bytes);
}
