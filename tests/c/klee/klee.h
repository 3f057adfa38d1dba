/* The few declarations of KLEE's header that the harness uses. */
#include <stddef.h>
#include <stdint.h>

void klee_make_symbolic(void *address, size_t size, const char *name);
void klee_assume(uintptr_t condition);
unsigned klee_is_replay(void);
__attribute__((noreturn)) void klee_silent_exit(int status);
