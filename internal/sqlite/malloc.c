// Keeps the C heap near what SQLite is using.
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>

// A goroutine moves between threads, and glibc would keep its peak in an arena of each.
__attribute__((constructor)) static void limit_arenas(void) { mallopt(M_ARENA_MAX, 2); }
#endif
