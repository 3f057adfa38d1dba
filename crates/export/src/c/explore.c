
/* ---- Runs with checks, random or symbolic ---- */

#ifndef HR_SIZE
#define HR_SIZE 3 /* The most processes, and values of each open sort, unless the protocol needs more. */
#endif
#ifndef HR_STEPS
#define HR_STEPS 8 /* The steps of a symbolic run. */
#endif
#ifndef HR_ROUNDS
#define HR_ROUNDS 8 /* The rounds in which a liveness goal must be reached. */
#endif

static unsigned long long seed;
static long steps_taken;
static const struct hr_rule *last_rule;
/* By check, and by tuple of its binders: whether its premise has held and its goal is still due. */
static bool *pending[HR_CHECKS + 1];

static hr_value random_below(hr_value count) {
    seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (hr_value)((seed >> 16) % (unsigned long long)count);
}

#ifdef HR_KLEE
#include <klee/klee.h>

/* Each pick is one object of a .ktest file. `hyperreg replay` relies on their names and order. */
static hr_value pick(const char *name, hr_value least, hr_value most) {
    uint32_t value;
    klee_make_symbolic(&value, sizeof value, name);
    klee_assume((value >= least) & (value <= most));
    return value;
}
#else
static hr_value pick(const char *name, hr_value least, hr_value most) {
    (void)name;
    return least + random_below(most - least + 1);
}
#endif

/* Forks a symbolic run once for each value, so that what follows indexes its tables with a constant. */
static hr_value pick_one(const char *name, hr_value least, hr_value most) {
    hr_value picked = pick(name, least, most);
    while (least < most && least != picked) least++;
    return least;
}

static void fail(const char *before, const char *name, const char *after) {
    printf("FAILED at size %d, step %ld: %s%s%s", sizes[0], steps_taken, before, name, after);
    if (last_rule) printf(". The last rule was %s", last_rule->name);
    printf("\n");
#ifdef HR_KLEE
    /* KLEE reports this as an error and keeps the test. Its replay library has no klee_report_error. */
    fflush(NULL);
    abort();
#else
    end_run();
    exit(1);
#endif
}

/* Checks the state `now`. During the rounds, no new liveness goal arises. */
static void observe(bool in_rounds) {
    hr_value a[HR_ARITY];
    for (int number = 0; number < HR_CHECKS; number++) {
        const struct hr_check *check = &hr_checks[number];
        bool applies = check->is_at_start_only ? steps_taken == 0 : !(in_rounds && check->due == HR_EVENTUALLY);
        for (hr_value tuple = 0; tuple < tuples(check->binders); tuple++) {
            nth_tuple(check->binders, tuple, a);
            bool *is_due = &pending[number][tuple], arises = applies && check->premise(a, NULL);
            bool is_late = (*is_due || (arises && check->due != HR_NEXT)) && !check->goal(a, NULL);
            if (is_late && check->due != HR_EVENTUALLY) fail("the property ", check->name, " is violated");
            *is_due = check->due == HR_NEXT ? arises : is_late;
        }
    }
}

static void compare(void) {
    for (int variable = 0; variable < HR_SHOWN; variable++)
        for (hr_value slot = first_slot[variable]; slot < first_slot[variable + 1]; slot++)
            if (now[slot] != expected[slot])
                fail("the code leaves the model: ", hr_variables[variable].name, " has another value");
}

/* Asks the code to fire a rule, which it must do exactly if the model can. Returns whether it did. */
static bool attempt(const struct hr_rule *rule, const hr_value *a, bool in_rounds) {
    hr_value x[HR_ARITY];
    bool can_fire = rule->guard(a, NULL);
    /* The code need not refuse a bad choice, nor one process in two roles. */
    if (!can_fire && (rule->is_enabled(a, NULL) || !rule->is_distinct(a, NULL))) return false;
    memcpy(expected, now, (size_t)first_slot[HR_SHOWN] * sizeof *now);
    for (const struct hr_update *update = rule->updates; can_fire && update->value; update++)
        for (hr_value slot = first_slot[update->variable]; slot < first_slot[update->variable + 1]; slot++) {
            nth_tuple(hr_variables[update->variable].indices, slot - first_slot[update->variable], x);
            expected[slot] = update->value(a, x);
        }
    bool fired = rule->fire(nodes, a);
    last_rule = rule;
    steps_taken += fired;
    read_back();
    if (fired) observe(in_rounds);
    if (fired != can_fire) fail("the code leaves the model: ", rule->name, fired ? " fires" : " does not fire");
    compare();
    return fired;
}

/* Gives each slot of the variable a value, by a pick of this name or else at random. */
static void choose(int variable, const char *name) {
    int type = hr_variables[variable].type;
    for (hr_value slot = first_slot[variable]; slot < first_slot[variable + 1]; slot++)
        now[slot] = hr_nth(type, name ? pick(name, 0, hr_count(type) - 1) : random_below(hr_count(type)));
}

/* The name of a liveness property whose goal is still due, if there is one. */
static const char *awaited(void) {
    for (int check = 0; check < HR_CHECKS; check++)
        for (hr_value tuple = 0; tuple < tuples(hr_checks[check].binders); tuple++)
            if (hr_checks[check].due == HR_EVENTUALLY && pending[check][tuple]) return hr_checks[check].name;
    return NULL;
}

/* Always fires the enabled rule that has waited longest, which is fair to every rule and process. A
 * round has a step for each rule with each tuple of arguments. */
static void run_rounds(void) {
    hr_value firings = 0, a[HR_ARITY];
    for (int rule = 0; rule < HR_RULES; rule++) firings += tuples(hr_rules[rule].parameters);
    hr_value *last_turn = zeroed(firings, sizeof *last_turn);
    for (hr_value turn = 1; turn <= HR_ROUNDS * firings && awaited(); turn++) {
        const struct hr_rule *next = NULL;
        hr_value firing = 0, oldest = 0, arguments = 0;
        for (const struct hr_rule *rule = hr_rules; rule->name; rule++)
            for (hr_value tuple = 0; tuple < tuples(rule->parameters); tuple++, firing++) {
                nth_tuple(rule->parameters, tuple, a);
                if ((!next || last_turn[firing] < last_turn[oldest]) && rule->is_enabled(a, NULL))
                    next = rule, oldest = firing, arguments = tuple;
            }
        if (!next) break;
        last_turn[oldest] = turn;
        nth_tuple(next->parameters, arguments, a);
        for (int tries = 0; tries < 1000; tries++) {
            for (const int *choice = next->choices; *choice >= 0; choice++) choose(*choice, NULL);
            if (attempt(next, a, true)) break;
        }
    }
    free(last_turn);
    if (awaited()) fail("the goal of ", awaited(), " is not reached within the rounds");
}

/* Puts an initial state into `now`, or returns false. */
static bool start(void) {
    for (int variable = 0; variable < HR_SHOWN; variable++) choose(variable, "hr_start");
    hr_value distance = hr_distance();
#ifndef HR_KLEE
    /* Changes one slot at a time, and keeps the change unless more of the initial condition fails. */
    for (long tries = 0; distance > 0 && tries < 100000 && HR_SHOWN > 0; tries++) {
        int variable = (int)random_below(HR_SHOWN), type = hr_variables[variable].type;
        hr_value *slot = &now[first_slot[variable] + random_below(tuples(hr_variables[variable].indices))];
        hr_value before = *slot;
        *slot = hr_nth(type, random_below(hr_count(type)));
        hr_value after = hr_distance();
        if (after <= distance) distance = after;
        else *slot = before;
    }
#endif
    return distance == 0;
}

/* One run of at most so many attempts, and then the rounds. Returns false if it found no start. */
static bool explore(long attempts, int most_values, bool may_end_early) {
    hr_value a[HR_ARITY];
    pick("hr_version", HR_ADAPTER_VERSION, HR_ADAPTER_VERSION);
    for (int sort = 0; sort < HR_SORTS; sort++) {
        const struct hr_sort *it = &hr_sorts[sort];
        int most = most_values;
        if (it->is_fixed || most < it->least) most = it->least;
        sizes[sort] = (int)pick_one("hr_size", it->least, most);
    }
    now = new_state();
    if (!start()) {
        free(now);
        now = NULL;
        return false;
    }
    begin_run();
    for (int check = 0; check < HR_CHECKS; check++) pending[check] = zeroed(tuples(hr_checks[check].binders), sizeof(bool));
    steps_taken = 0;
    last_rule = NULL;
    memcpy(expected, now, (size_t)first_slot[HR_SHOWN] * sizeof *now);
    read_back();
    compare();
    observe(false);
    for (long taken = 0; taken < attempts && (HR_RULES > 0 || may_end_early); taken++) {
        /* The rule after the last one ends the schedule. */
        const struct hr_rule *rule = &hr_rules[pick_one("hr_rule", 0, HR_RULES - !may_end_early)];
        if (!rule->name) break;
        for (int at = 0; rule->parameters[at] >= 0; at++)
            a[at] = hr_nth(rule->parameters[at], pick_one("hr_argument", 0, hr_count(rule->parameters[at]) - 1));
        for (const int *choice = rule->choices; *choice >= 0; choice++) choose(*choice, "hr_choice");
        attempt(rule, a, false);
    }
    run_rounds();
    for (int check = 0; check < HR_CHECKS; check++) free(pending[check]);
    end_run();
    return true;
}

#ifdef HR_KLEE
int main(void) {
    /* A stored run may be longer and larger than those that are explored. */
    bool is_replay = klee_is_replay();
    if (!explore(is_replay ? 1000000 : HR_STEPS, is_replay ? 1000 : HR_SIZE, true)) klee_silent_exit(0);
    return 0;
}
#else
static int check_runs(void) {
    int runs = 0;
    for (int tries = 0; tries < 200; tries++) runs += explore(2 * tries, HR_SIZE, false);
    hr_require(runs > 0, "no initial state was found");
    printf("%d runs passed\n", runs);
    return 0;
}
