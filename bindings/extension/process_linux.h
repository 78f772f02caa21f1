// What the C files for Linux share.

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

typedef struct {
    void *(*run)(void *);
    void *argument;
} Job;

// Gives back enough of the reserve that so many bytes can be mapped, if it can.
void make_room(size_t bytes);

// Runs a job on a thread of the engine's, new or spare. Returns 0 if there is none.
int start_background(pthread_t *thread, Job job);

// Each thread of the engine's counts itself in both.
extern atomic_long threads_begun, threads_ended;

// From the end of the calling thread, ends the process once only the engine's threads are left.
void exit_with_last_thread(void);

// Gives the variables that Go is about to read their present values.
void refresh_go_variables(void);
