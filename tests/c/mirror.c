/* An implementation of any protocol, made of its harness's own tables. Under `conform`, it compares what
 * the C export says with hyperreg's interpreter. The test appends the adapter's table. */
#include "harness.c"

static void *create(const struct hr_sizes *named) {
    (void)named;
    return memcpy(new_state(), now, (size_t)first_slot[HR_SHOWN] * sizeof *now);
}

static void initialize(void *state, int node) { (void)state, (void)node; }

/* The terms read `now`, which has the state that was read back last, and the choices. */
bool mirror_fire(hr_value *state, int number, const hr_value *a) {
    hr_value x[HR_ARITY];
    if (!hr_rules[number].guard(a, NULL)) return false;
    for (const struct hr_update *update = hr_rules[number].updates; update->value; update++)
        for (hr_value slot = first_slot[update->variable]; slot < first_slot[update->variable + 1]; slot++) {
            nth_tuple(hr_variables[update->variable].indices, slot - first_slot[update->variable], x);
            state[slot] = update->value(a, x);
        }
    return true;
}

hr_value mirror_read(hr_value *state, int variable, const hr_value *x) {
    hr_value *own = now;
    now = state;
    hr_value value = hr_get(variable, x);
    now = own;
    return value;
}
