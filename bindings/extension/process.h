// What keeps the Go runtime alive under a process's limits. Only Linux has any of it.

#include <stddef.h>

// The threads that Go cannot do without.
enum { FEWEST_THREADS = 6 };

#ifdef __linux__

// Starts the runtime, unless it has started. Returns 0 if there is no room for its threads.
int start_go(void);

// Returns how many of the wanted threads could start now.
int room_for_threads(int wanted);

// Gives back enough of the reserve that so many bytes can be mapped, if it can.
void make_room(size_t bytes);

#else

static inline int start_go(void) { return 1; }

#endif
