/* The harness runs the code behind adapter.h against the protocol. It has three modes.
 *
 *   With no argument it answers lines of JSON on its standard streams, for `hyperreg conform`.
 *   With --check [SEED] it takes random runs, and checks the protocol's steps and properties on them.
 *   Built with -DHR_KLEE it takes one such run, whose start, schedule and choices are symbolic.
 *
 * The first part of this file holds the protocol as tables. The second is the same for every protocol.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "adapter.h"

/* The result of an operation that has none, such as a division by zero. No variable holds it. */
#define HR_MISSING HR_SYMBOL(0)
#define HR_LIST(...) ((const int[]){__VA_ARGS__})
#define HR_TUPLE(...) ((const hr_value[]){__VA_ARGS__})

/* A function of the adapter. A table that was filled in for an older protocol may lack it. */
#define HR_CALL(name) (hr_require(hr_adapter.name != NULL, "hr_adapter has no " #name), hr_adapter.name)

/* A term of the protocol, in the current state. It reads a rule's arguments and a variable's indices. */
typedef hr_value hr_term(const hr_value *a, const hr_value *x);

/* Every list of numbers ends with -1. The values of a type come in the order of these fields. */
struct hr_type {
    bool booleans;
    hr_value least, numbers;
    const int *symbols, *sorts;
};

struct hr_sort {
    hr_value first;
    int least;
    bool is_fixed;
};

/* Names are strings of JSON, with their quotes. A choice has no name, and the code does not hold it. */
struct hr_variable {
    const char *name;
    int type;
    const int *indices;
    hr_value (*read)(void *nodes, const hr_value *x);
};

struct hr_update {
    int variable;
    hr_term *value;
};

/* `is_enabled` says that some choices satisfy the guard. `is_distinct` says that its processes differ. */
struct hr_rule {
    const char *name;
    const int *parameters, *choices;
    hr_term *guard, *is_enabled, *is_distinct;
    const struct hr_update *updates;
    bool (*fire)(void *nodes, const hr_value *a);
};

/* For all values of the binders: whenever the premise holds, the goal holds when it is due. */
enum hr_due { HR_NOW, HR_NEXT, HR_EVENTUALLY };
struct hr_check {
    const char *name;
    const int *binders;
    bool is_at_start_only;
    enum hr_due due;
    hr_term *premise, *goal;
};

void hr_require(bool holds, const char *cause);
hr_value hr_size(int sort);
hr_value hr_count(int type);
hr_value hr_nth(int type, hr_value place);
hr_value hr_place(int type, hr_value value);
hr_value hr_get(int variable, const hr_value *x);
hr_value hr_neighbour(int sort, hr_value of, int by, bool wraps);
hr_value hr_arithmetic(char op, hr_value left, hr_value right);
bool hr_equal(hr_value left, hr_value right);
bool hr_less(hr_value left, hr_value right);
bool hr_member(hr_value process, hr_value set);

