
/* ---- Lines of JSON ---- */

/* Requests hold their values in a fixed order, so their brackets can be skipped. */
static char token[HR_LONGEST + 32], key[HR_LONGEST + 32];

/* Reads the next string, with its quotes, or number or word. Returns false at the end of a line. */
static bool next_token(void) {
    for (;;) {
        size_t size = 0;
        int c;
        do c = getchar();
        while (c > 0 && strchr("{}[], \t\r", c));
        if (c == EOF || c == '\n') return false;
        for (bool in_string = false, is_escaped = false; c != EOF && (in_string || !strchr("{}[],: \t\r\n", c)); c = getchar()) {
            if (size + 1 < sizeof token) token[size++] = (char)c;
            if (c == '"' && !is_escaped) in_string = !in_string;
            is_escaped = c == '\\' && !is_escaped;
        }
        token[size] = '\0';
        if (c != ':') return true;
        strcpy(key, token);
    }
}

static void expect(bool fits) {
    hr_require(fits, "a request does not fit the protocol from which this harness was exported");
}

static hr_value parse_number(void) {
    char *end;
    hr_value number = strtoll(token, &end, 10);
    expect(*end == '\0');
    return number;
}

static hr_value parse_value(int type) {
    expect(next_token());
    for (const int *symbol = hr_types[type].symbols; *symbol >= 0; symbol++)
        if (!strcmp(token, hr_symbols[*symbol])) return HR_SYMBOL(*symbol);
    hr_value value = !strcmp(token, "true") ? 1 : !strcmp(token, "false") ? 0 : parse_number();
    expect(hr_place(type, value) >= 0);
    return value;
}

static void parse_variable(int variable) {
    for (hr_value slot = first_slot[variable]; slot < first_slot[variable + 1]; slot++)
        now[slot] = parse_value(hr_variables[variable].type);
}

/* Prints nested lists, one level for each index. Returns the slot after the last that it printed. */
static const hr_value *print_values(int type, const int *indices, const hr_value *slot) {
    if (*indices >= 0) {
        for (hr_value place = 0; place < hr_count(*indices); place++) {
            putchar(place ? ',' : '[');
            slot = print_values(type, indices + 1, slot);
        }
        putchar(']');
        return slot;
    }
    if (*slot >= HR_SYMBOL(0) && *slot < HR_SYMBOL(HR_SYMBOLS) && hr_symbols[*slot - HR_SYMBOL(0)])
        fputs(hr_symbols[*slot - HR_SYMBOL(0)], stdout);
    else if (hr_types[type].booleans && (*slot == 0 || *slot == 1)) fputs(*slot ? "true" : "false", stdout);
    else printf("%lld", *slot);
    return slot + 1;
}

static void reply(const char *opening) {
    read_back();
    printf("{%s\"state\":{", opening);
    for (int variable = 0; variable < HR_SHOWN; variable++) {
        const struct hr_variable *it = &hr_variables[variable];
        printf("%s%s:", variable ? "," : "", it->name);
        print_values(it->type, it->indices, &now[first_slot[variable]]);
    }
    puts("}}");
    fflush(stdout);
}

static int serve(void) {
    while (!feof(stdin) && !ferror(stdin)) {
        if (!next_token()) continue;
        if (!strcmp(token, "\"start\"")) {
            end_run();
            expect(next_token() && parse_number() == HR_ADAPTER_VERSION);
            for (int sort = 0; sort < HR_SORTS; sort++) {
                expect(next_token() && parse_number() >= 1 && parse_number() <= 1000);
                sizes[sort] = (int)parse_number();
            }
            now = new_state();
            for (int variable = 0; variable < HR_SHOWN; variable++) {
                parse_variable(variable);
                expect(!strcmp(key, hr_variables[variable].name));
            }
            expect(!next_token());
            begin_run();
            reply("");
            continue;
        }
        expect(now && !strcmp(token, "\"fire\"") && next_token());
        const struct hr_rule *rule = hr_rules;
        while (rule->name && strcmp(rule->name, token)) rule++;
        expect(rule->name != NULL);
        hr_value a[HR_ARITY];
        for (int at = 0; rule->parameters[at] >= 0; at++) a[at] = parse_value(rule->parameters[at]);
        for (const int *choice = rule->choices; *choice >= 0; choice++) parse_variable(*choice);
        expect(!next_token());
        reply(rule->fire(nodes, a) ? "\"fired\":true," : "\"fired\":false,");
    }
    end_run();
    return 0;
}

int main(int count, char **words) {
    if (count == 1) return serve();
    hr_require(count <= 3 && !strcmp(words[1], "--check"), "the only option is --check [SEED]");
    seed = count == 3 ? strtoull(words[2], NULL, 10) : 0;
    return check_runs();
}
#endif
