// What the extension needs of its process. Each system has its own C files for it.

#pragma once

// The threads that Go cannot do without.
enum { FEWEST_THREADS = 6 };

// Starts the runtime, unless it has started. Returns 0 if there is no room for its threads.
int start_go(void);

// Returns how many of the wanted threads could start now.
int room_for_threads(int wanted);

// Returns 1, once, after Go has had to take a thread from the reserve.
int took_spare(void);

// Go's answer to that, in runtime.go.
void shedProcessors(void);

// Set in a forked child, where this copy of the Go runtime has lost its threads.
extern int inherited;

// Arranges for that. Returns 0 if there is no memory for it.
int watch_forks(void);
