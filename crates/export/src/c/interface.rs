//! What the user of the C adapter sees: the header, and a skeleton of its table.
//!
//! Every name from the protocol gets a prefix, so none is a keyword or a name of the C library.

use std::collections::{BTreeMap, BTreeSet};

use hyperreg_model::rules::{Binder, Domain, Rule, RuleSystem, Sort, Symbol, Terms, Value, Var};

use crate::rules::{ADAPTER_VERSION, Numbering, domains, rule_labels};
use crate::signature;
use crate::syntax::Identifiers;

/// A function of the interface, whose parameters are values.
pub(super) struct Function {
    pub name: String,
    pub parameters: Vec<String>,
    /// For people.
    comment: String,
}

impl Function {
    /// Its parameters after those that are given.
    pub fn head(&self, name: &str, given: &[&str]) -> String {
        let own = self.parameters.iter().map(|parameter| format!("hr_value {parameter}"));
        let all: Vec<String> = given.iter().map(|&given| given.to_owned()).chain(own).collect();
        format!("{name}({})", if all.is_empty() { "void".to_owned() } else { all.join(", ") })
    }

    fn stub(&self, result: &str, value: &str) -> String {
        let unused: String = self.parameters.iter().map(|parameter| format!(", (void){parameter}")).collect();
        let head = self.head(&self.name, &["void *nodes"]);
        format!("{}static {result} {head} {{\n    (void)nodes{unused};\n    return {value};\n}}\n\n", self.comment)
    }
}

pub(super) struct Interface {
    /// The fields of `struct hr_sizes`.
    pub sizes: Vec<String>,
    /// The macro of each symbol that some type holds.
    pub symbols: BTreeMap<Symbol, String>,
    /// By rule, and by variable of the state.
    pub fires: Vec<Function>,
    pub reads: Vec<Function>,
    /// What the harness tells the code: the start of each variable of the state, and then each choice.
    pub given: Vec<(Var, Function)>,
}

/// Text of the user's that can neither end a comment nor be taken for a trigraph.
pub(super) fn comment(text: &str) -> String {
    format!("/* {} */\n", text.replace(|c: char| !c.is_ascii() || c.is_control() || "*?\\".contains(c), "_"))
}

struct Namer<'a> {
    terms: &'a Terms,
    numbering: &'a Numbering,
    identifiers: Identifiers,
    symbols: BTreeMap<Symbol, String>,
}

impl Namer<'_> {
    fn values(&self, domain: &Domain) -> String {
        let mut parts = Vec::from_iter(domain.booleans.then(|| "false, true".to_owned()));
        parts.extend(domain.numbers.map(|(least, greatest)| format!("{least} to {greatest}")));
        let elements = |&sort: &Sort| {
            format!("a {} counted from {}", self.terms.sorts[sort.0 as usize].name, self.numbering.first(sort))
        };
        parts.extend(domain.sorts.iter().map(elements));
        parts.extend(domain.symbols.iter().filter_map(|symbol| self.symbols.get(symbol).cloned()));
        parts.join(", ")
    }

    fn function(&mut self, name: &str, binders: &[Binder], about: &str) -> Function {
        let (terms, mut own) = (self.terms, Identifiers::new(""));
        let parameters: Vec<String> =
            binders.iter().map(|&it| own.fresh(&format!("arg_{}", terms.binder_name(it)))).collect();
        let described = |(name, &binder)| format!(" {name}: {}.", self.values(terms.binder_domain(binder)));
        let about = about.to_owned() + &parameters.iter().zip(binders).map(described).collect::<String>();
        Function { name: self.identifiers.fresh(name), parameters, comment: comment(&about) }
    }

    fn reader(&mut self, name: &str, variable: Var, about: &str) -> Function {
        let declared = self.terms.variable(variable);
        self.function(name, &declared.indices, &format!("{about}: {}.", self.values(&declared.domain)))
    }
}

impl Interface {
    pub fn new(system: &RuleSystem, numbering: &Numbering) -> Interface {
        let (terms, mut identifiers) = (&system.terms, Identifiers::new(""));
        let mut used: BTreeSet<Symbol> = domains(terms).flat_map(|domain| domain.symbols.iter().copied()).collect();
        used.retain(|&symbol| Value::Symbol(symbol) != Value::MISSING);
        let named = |symbol| {
            (symbol, identifiers.fresh(&format!("sym_{}", terms.symbol_name(symbol))).replacen("sym", "SYM", 1))
        };
        let symbols = used.into_iter().map(named).collect();
        let sizes = terms.sorts.iter().map(|sort| identifiers.fresh(&format!("n_{}", sort.name))).collect();
        let mut namer = Namer { terms, numbering, identifiers, symbols };
        let (mut fires, mut reads, mut given) = (Vec::new(), Vec::new(), Vec::new());
        for variable in system.shown_variables() {
            let name = &terms.variable(variable).name;
            reads.push(namer.reader(&format!("read_{name}"), variable, &format!("The value of {name}")));
            given.push((
                variable,
                namer.reader(&format!("hr_start_{name}"), variable, &format!("The first value of {name}")),
            ));
        }
        for (Rule { parameters, choices, .. }, label) in system.rules.iter().zip(rule_labels(system)) {
            for (&choice, number) in choices.iter().zip(1..) {
                if given.iter().all(|(known, _)| *known != choice) {
                    let about = format!("Free choice {number} of the rule {label}");
                    given.push((choice, namer.reader(&format!("hr_choice_{label}_{number}"), choice, &about)));
                }
            }
            fires.push(namer.function(&format!("fire_{label}"), parameters, &format!("The rule {label}.")));
        }
        Interface { sizes, symbols: namer.symbols, fires, reads, given }
    }

    pub fn header(&self) -> String {
        let symbols: String =
            self.symbols.iter().map(|(symbol, name)| format!("#define {name} HR_SYMBOL({})\n", symbol.0)).collect();
        let sizes: String = self.sizes.iter().map(|name| format!("    int {name};\n")).collect();
        let member = |result: &str, it: &Function| {
            format!("    {}    {result} {};\n", it.comment, it.head(&format!("(*{})", it.name), &["void *nodes"]))
        };
        let fires: String = self.fires.iter().map(|fire| member("bool", fire)).collect();
        let reads: String = self.reads.iter().map(|read| member("hr_value", read)).collect();
        let given: String =
            self.given.iter().map(|(_, it)| format!("{}hr_value {};\n", it.comment, it.head(&it.name, &[]))).collect();
        let signature = signature();
        format!(
            "/* {signature} */
#ifndef HR_ADAPTER_H
#define HR_ADAPTER_H

#include <stdbool.h>

#define HR_ADAPTER_VERSION {ADAPTER_VERSION}

/* A Boolean, a number, the index of a process or of a value of an open sort, or one of these symbols. */
typedef long long hr_value;
#define HR_SYMBOL(number) (-(1LL << 62) + (number))
{symbols}
struct hr_sizes {{
{sizes}}};

/* What your code provides. `nodes` is what `create` returned. */
struct hr_adapter {{
    /* Makes all the nodes, and sets what they share. */
    void *(*create)(const struct hr_sizes *sizes);
    /* Called once for each node, after `create`. */
    void (*initialize)(void *nodes, int node);
    void (*destroy)(void *nodes);

    /* Each takes its step and returns true, or changes nothing and returns false if it is not enabled. */
{fires}
{reads}}};

extern const struct hr_adapter hr_adapter;

/* What the harness provides. `create` and `initialize` ask for the first values that the protocol leaves
 * open, and a rule asks for its free choices, which are numbered in the order of its text. */
{given}
#endif
"
        )
    }

    pub fn skeleton(&self) -> String {
        let fires: String = self.fires.iter().map(|fire| fire.stub("bool", "false")).collect();
        let reads: String = self.reads.iter().map(|read| read.stub("hr_value", "0")).collect();
        let table: String =
            self.fires.iter().chain(&self.reads).map(|it| format!("    .{0} = {0},\n", it.name)).collect();
        format!(
            "/* Copy this file, and make each function call your code. */
#include <stddef.h>

#include \"adapter.h\"

static void *create(const struct hr_sizes *sizes) {{
    (void)sizes;
    return NULL;
}}

static void initialize(void *nodes, int node) {{ (void)nodes, (void)node; }}

static void destroy(void *nodes) {{ (void)nodes; }}

{fires}{reads}const struct hr_adapter hr_adapter = {{
    .create = create,
    .initialize = initialize,
    .destroy = destroy,
{table}}};
"
        )
    }
}
