/* Stands in for KLEE's replay library, and has no function that the real one lacks. Each symbolic object
 * is the next one of the file KTEST_FILE, and must have its name and size. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "klee/klee.h"

static FILE *file;

static void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "replay: %s\n", what);
    exit(3);
}

static size_t number(void) {
    unsigned char bytes[4];
    require(fread(bytes, 4, 1, file) == 1, "out of inputs");
    return (size_t)bytes[0] << 24 | (size_t)bytes[1] << 16 | (size_t)bytes[2] << 8 | bytes[3];
}

void klee_make_symbolic(void *address, size_t size, const char *name) {
    char text[100] = "";
    if (!file) {
        file = fopen(getenv("KTEST_FILE"), "rb");
        require(file && fread(text, 5, 1, file) == 1 && !strcmp(text, "KTEST") && number() == 3, "no .ktest file");
        for (size_t arguments = number(); arguments > 0; arguments--) fseek(file, (long)number(), SEEK_CUR);
        fseek(file, 12, SEEK_CUR);
    }
    size_t length = number();
    require(length == strlen(name) && fread(text, length, 1, file) == 1 && !memcmp(text, name, length), "another name");
    require(number() == size && fread(address, size, 1, file) == 1, "another size");
}

void klee_assume(uintptr_t condition) { require(condition != 0, "invalid klee_assume"); }

unsigned klee_is_replay(void) { return 1; }

void klee_silent_exit(int status) { exit(status); }
