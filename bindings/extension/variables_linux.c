// Go reads its variables from the list with which the process began. The C library leaves that list
// behind at the first new variable, so a value that Python has checked may not be the one in it.

#include <string.h>

#include "process_linux.h"

extern char **environ;

static char **first_list;

__attribute__((constructor)) static void find_first_list(int count, char **arguments) {
    first_list = arguments + count + 1;
}

// Returns the present entry with the name that this one has, or an empty one.
static char *present(const char *entry) {
    size_t name = strcspn(entry, "=") + 1;
    for (char **other = environ; other && *other; other++)
        if (strncmp(*other, entry, name) == 0)
            return *other;
    return "";
}

void refresh_go_variables(void) {
    for (char **entry = first_list; *entry; entry++)
        if (strncmp(*entry, "GO", 2) == 0)
            *entry = present(*entry);
}
