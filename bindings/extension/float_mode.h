// Go's arithmetic assumes the CPU's default mode, and its threads inherit their starter's. A caller
// may flush subnormals, as torch.set_flush_denormal does, round another way or trap.

#include <stdint.h>

#if defined __x86_64__

typedef uint32_t float_mode; // MXCSR.
enum { DEFAULT_MODE = 0x1F80, STATUS_BITS = 0x3F };
#define READ_MODE(mode) __asm__ volatile("stmxcsr %0" : "=m"(mode))
#define WRITE_MODE(mode) __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory")

#elif defined __aarch64__

typedef uint64_t float_mode; // FPCR.
enum { DEFAULT_MODE = 0, STATUS_BITS = 0 };
#define READ_MODE(mode) __asm__ volatile("mrs %0, fpcr" : "=r"(mode))
#define WRITE_MODE(mode) __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory")

#else // Other CPUs keep the caller's mode.

typedef int float_mode;
enum { DEFAULT_MODE = 0, STATUS_BITS = 0 };
#define READ_MODE(mode) (mode = 0)
#define WRITE_MODE(mode) (void)mode

#endif

// Returns the caller's mode, for restore_mode.
static inline float_mode use_default_mode(void) {
    float_mode theirs, ours = DEFAULT_MODE;
    READ_MODE(theirs);
    if ((theirs & ~STATUS_BITS) != DEFAULT_MODE)
        WRITE_MODE(ours);
    return theirs;
}

static inline void restore_mode(float_mode theirs) {
    if ((theirs & ~STATUS_BITS) != DEFAULT_MODE)
        WRITE_MODE(theirs);
}
