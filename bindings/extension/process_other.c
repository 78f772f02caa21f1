//go:build !linux

// Here Go starts as the library loads, and nothing guards its threads.

#include "process.h"

int start_go(void) { return 1; }

int room_for_threads(int wanted) { return wanted; }

int took_spare(void) { return 0; }
