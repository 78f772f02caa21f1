// Windows has no fork.

#include "process.h"

int inherited;

int watch_forks(void) { return 1; }
