
/* ---- Values and states ---- */

/* Numbers stay within this distance of 0, and symbols lie beyond it. */
#define HR_HUGE (1LL << 61)

static int sizes[HR_SORTS];
/* A state has a slot for each variable at each tuple of indices. The slots of the choices come last. */
static hr_value first_slot[HR_VARIABLES + 1];
static hr_value *now, *expected;
static void *nodes;

void hr_require(bool holds, const char *cause) {
    if (holds) return;
    fprintf(stderr, "harness: %s\n", cause);
    exit(2);
}

static void *zeroed(hr_value count, size_t size) {
    void *memory = calloc((size_t)count + 1, size);
    hr_require(memory != NULL, "out of memory");
    return memory;
}

static int length(const int *list) {
    int count = 0;
    while (list[count] >= 0) count++;
    return count;
}

hr_value hr_size(int sort) { return sizes[sort]; }

hr_value hr_count(int type) {
    const struct hr_type *it = &hr_types[type];
    hr_value count = 2 * it->booleans + it->numbers + length(it->symbols);
    for (const int *sort = it->sorts; *sort >= 0; sort++) count += sizes[*sort];
    return count;
}

hr_value hr_nth(int type, hr_value place) {
    const struct hr_type *it = &hr_types[type];
    if (it->booleans && place < 2) return place;
    place -= 2 * it->booleans;
    if (place < it->numbers) return it->least + place;
    place -= it->numbers;
    if (place < length(it->symbols)) return HR_SYMBOL(it->symbols[place]);
    place -= length(it->symbols);
    for (const int *sort = it->sorts; *sort >= 0; place -= sizes[*sort++])
        if (place < sizes[*sort]) return hr_sorts[*sort].first + place;
    return HR_MISSING;
}

/* The inverse of hr_nth, or -1 for a value outside the type. */
hr_value hr_place(int type, hr_value value) {
    const struct hr_type *it = &hr_types[type];
    hr_value place = 2 * it->booleans + it->numbers;
    if (it->booleans && (value == 0 || value == 1)) return value;
    if (value >= it->least && value < it->least + it->numbers) return 2 * it->booleans + (value - it->least);
    for (const int *symbol = it->symbols; *symbol >= 0; symbol++, place++)
        if (value == HR_SYMBOL(*symbol)) return place;
    for (const int *sort = it->sorts; *sort >= 0; place += sizes[*sort++]) {
        hr_value first = hr_sorts[*sort].first;
        if (value >= first && value < first + sizes[*sort]) return place + (value - first);
    }
    return -1;
}

static hr_value tuples(const int *types) { return *types < 0 ? 1 : hr_count(*types) * tuples(types + 1); }

/* The last value runs fastest. */
static void nth_tuple(const int *types, hr_value number, hr_value *tuple) {
    for (int at = length(types); at-- > 0; number /= hr_count(types[at]))
        tuple[at] = hr_nth(types[at], number % hr_count(types[at]));
}

/* Outside its indices, a Boolean variable is false and any other is missing. Type 0 is the Booleans. */
hr_value hr_get(int variable, const hr_value *x) {
    hr_value offset = 0;
    for (const int *index = hr_variables[variable].indices; *index >= 0; index++) {
        hr_value place = hr_place(*index, *x++);
        if (place < 0) return hr_variables[variable].type == 0 ? 0 : HR_MISSING;
        offset = offset * hr_count(*index) + place;
    }
    return now[first_slot[variable] + offset];
}

hr_value hr_neighbour(int sort, hr_value of, int by, bool wraps) {
    hr_value first = hr_sorts[sort].first, size = sizes[sort];
    if (of < first || of >= first + size) return HR_MISSING;
    hr_value place = of - first + by;
    return wraps || (place >= 0 && place < size) ? first + (place + size) % size : HR_MISSING;
}

static bool is_number(hr_value value) { return value > -HR_HUGE && value < HR_HUGE; }

hr_value hr_arithmetic(char op, hr_value left, hr_value right) {
    if (!is_number(left) || !is_number(right)) return HR_MISSING;
    if (op == '+' || op == '-') {
        hr_value result = op == '+' ? left + right : left - right;
        return is_number(result) ? result : HR_MISSING;
    }
    if (right == 0) return op == '*' ? 0 : HR_MISSING;
    if (op == '*') return llabs(left) < HR_HUGE / llabs(right) ? left * right : HR_MISSING;
    return op == '/' ? left / right : left % right;
}

bool hr_equal(hr_value left, hr_value right) { return left == right; }

bool hr_less(hr_value left, hr_value right) { return is_number(left) && is_number(right) && left < right; }

bool hr_member(hr_value process, hr_value set) { return process >= 0 && process < 62 && (set >> process & 1); }

/* ---- The code ---- */

static void end_run(void) {
    if (now) HR_CALL(destroy)(nodes);
    free(now);
    free(expected);
    now = expected = NULL;
}

/* Makes room for a state of the current sizes. */
static hr_value *new_state(void) {
    for (int variable = 0; variable < HR_VARIABLES; variable++)
        first_slot[variable + 1] = first_slot[variable] + tuples(hr_variables[variable].indices);
    return zeroed(first_slot[HR_VARIABLES], sizeof(hr_value));
}

/* Creates the nodes in the state `now`. */
static void begin_run(void) {
    struct hr_sizes named = hr_named_sizes();
    expected = new_state();
    nodes = HR_CALL(create)(&named);
    for (int node = 0; node < sizes[0]; node++) HR_CALL(initialize)(nodes, node);
}

/* Reads the state of the code into `now`. */
static void read_back(void) {
    hr_value x[HR_ARITY];
    for (int variable = 0; variable < HR_SHOWN; variable++)
        for (hr_value slot = first_slot[variable]; slot < first_slot[variable + 1]; slot++) {
            nth_tuple(hr_variables[variable].indices, slot - first_slot[variable], x);
            now[slot] = hr_variables[variable].read(nodes, x);
        }
}
