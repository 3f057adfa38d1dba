//! A C adapter for a rule system: a header, a skeleton of its table, and a harness.
//!
//! The harness is `types.c`, the tables that this module writes, and the other C files of this folder.

mod checks;
mod interface;
mod terms;

use hyperreg_budget::Budget;
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Binder, Property, RuleSystem, Sort, Term, Terms};

use super::rules::{json_string, repeated, rule_labels};
use super::signature;
use crate::File;
use checks::{Watch, watches};
use interface::{Interface, comment};
use terms::{Printer, entries, number};

const RUNTIME: [&str; 3] = [include_str!("state.c"), include_str!("explore.c"), include_str!("serve.c")];

fn list(numbers: impl IntoIterator<Item = usize>) -> String {
    format!("HR_LIST({}-1)", numbers.into_iter().map(|number| format!("{number}, ")).collect::<String>())
}

/// A table ends with an entry of zeros, so that none is empty.
fn table(declaration: &str, rows: &[String]) -> String {
    format!(
        "static const {declaration}[] = {{\n{}    {{0}},\n}};\n",
        rows.iter().map(|row| format!("    {{{row}}},\n")).collect::<String>()
    )
}

struct Harness<'a> {
    system: &'a RuleSystem,
    interface: &'a Interface,
    printer: Printer<'a>,
    /// The functions that pass arguments between the tables and the adapter.
    glue: String,
    /// The most values of a tuple, and bytes of a name.
    arity: usize,
    longest: usize,
}

impl Harness<'_> {
    /// A literal of C for the name as a string of JSON.
    fn name(&mut self, name: &str) -> String {
        let json = json_string(name);
        self.longest = self.longest.max(json.len());
        let byte = |byte: u8| match byte {
            b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
            b' '..=b'~' => (byte as char).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        format!("\"{}\"", json.bytes().map(byte).collect::<String>())
    }

    fn types(&mut self, binders: &[Binder]) -> String {
        self.arity = self.arity.max(binders.len());
        list(binders.iter().map(|&binder| self.printer.type_of(self.system.terms.binder_domain(binder))))
    }

    /// A function that calls the adapter's with the values of an array.
    fn spread(&mut self, result: &str, function: &interface::Function) -> String {
        let arguments: String = (0..function.parameters.len()).map(|at| format!(", a[{at}]")).collect();
        let name = &function.name;
        self.glue += &format!(
            "static {result} call_{name}(void *nodes, const hr_value *a) {{\n    (void)a;\n    \
             return HR_CALL({name})(nodes{arguments});\n}}\n"
        );
        format!("call_{name}")
    }

    fn variables(&mut self) -> String {
        let (system, interface, mut rows) = (self.system, self.interface, Vec::new());
        for (place, (variable, given)) in interface.given.iter().enumerate() {
            let declared = system.terms.variable(*variable);
            let indices: String = given.parameters.iter().map(|parameter| format!("{parameter}, ")).collect();
            self.glue += &format!(
                "hr_value {} {{ return hr_get({place}, HR_TUPLE({indices}0)); }}\n",
                given.head(&given.name, &[])
            );
            let (name, read) = match interface.reads.get(place) {
                Some(read) => (self.name(&declared.name), self.spread("hr_value", read)),
                None => ("NULL".to_owned(), "NULL".to_owned()),
            };
            rows.push(format!(
                "{name}, {}, {}, {read}",
                self.printer.type_of(&declared.domain),
                self.types(&declared.indices)
            ));
        }
        table("struct hr_variable hr_variables", &rows)
    }

    /// `distinct` says for each rule that its processes differ.
    fn rules(&mut self, distinct: &[Term]) -> Outcome<String> {
        let (system, interface, mut rows) = (self.system, self.interface, Vec::new());
        for (number, (rule, label)) in system.rules.iter().zip(rule_labels(system)).enumerate() {
            let scope = entries("a", &rule.parameters);
            let mut updates = String::new();
            for update in &rule.updates {
                let scope = [scope.clone(), entries("x", &system.terms.variable(update.variable).indices)].concat();
                updates += &format!(
                    "{{{}, {}}}, ",
                    self.printer.place(update.variable),
                    self.printer.entry(update.value, &scope)?
                );
            }
            let tests = [rule.guard, rule.enabled, distinct[number]].map(|test| self.printer.entry(test, &scope));
            rows.push(format!(
                "{}, {}, {}, {},\n     (const struct hr_update[]){{{updates}{{0, NULL}}}}, {}",
                self.name(&label),
                self.types(&rule.parameters),
                list(rule.choices.iter().map(|&choice| self.printer.place(choice))),
                tests.into_iter().collect::<Outcome<Vec<_>>>()?.join(", "),
                self.spread("bool", &interface.fires[number]),
            ));
        }
        Ok(table("struct hr_rule hr_rules", &rows))
    }

    fn checks(&mut self, watches: &[(&str, Watch)]) -> Outcome<String> {
        let mut rows = Vec::new();
        for (name, Watch { binders, is_at_start_only, due, premise, goal }) in watches {
            let scope = entries("a", binders);
            let (premise, goal) = (self.printer.entry(*premise, &scope)?, self.printer.entry(*goal, &scope)?);
            rows.push(format!(
                "{}, {}, {is_at_start_only}, {due}, {premise}, {goal}",
                self.name(name),
                self.types(binders)
            ));
        }
        Ok(table("struct hr_check hr_checks", &rows))
    }

    /// The sorts, the symbols, and the types that the other tables have named.
    fn values(&mut self, terms: &Terms) -> Outcome<String> {
        let sorts = terms.sorts.iter().zip((0..).map(Sort)).map(|(info, sort)| {
            format!(
                "{}, {}, {}",
                self.printer.numbering.first(sort),
                info.fixed.unwrap_or(info.least),
                info.fixed.is_some()
            )
        });
        let mut text = table("struct hr_sort hr_sorts", &sorts.collect::<Vec<_>>());
        let mut rows = Vec::new();
        for domain in &self.printer.types {
            let (least, greatest) = domain.numbers.unwrap_or((0, -1));
            let (symbols, sorts) =
                (domain.symbols.iter().map(|it| it.0 as usize), domain.sorts.iter().map(|it| it.0 as usize));
            let numbers = format!("{}, {}", number(least)?, number(greatest.saturating_sub(least).saturating_add(1))?);
            rows.push(format!("{}, {numbers}, {}, {}", domain.booleans, list(symbols), list(sorts)));
        }
        text += &table("struct hr_type hr_types", &rows);
        let interface = self.interface;
        let symbols = interface
            .symbols
            .keys()
            .map(|&symbol| format!(", [{}] = {}", symbol.0, self.name(terms.symbol_name(symbol))));
        text += &format!("const char *const hr_symbols[] = {{\"null\"{}}};\n", symbols.collect::<String>());
        let sizes: Vec<String> = (0..terms.sorts.len()).map(|sort| format!("(int)hr_size({sort})")).collect();
        Ok(text
            + &format!(
                "static struct hr_sizes hr_named_sizes(void) {{ return (struct hr_sizes){{{}}}; }}\n",
                sizes.join(", ")
            ))
    }
}

/// The system must not record its steps.
pub fn write(system: &RuleSystem, properties: &[&Property], budget: &Budget) -> Outcome<Vec<File>> {
    let mut system = system.clone();
    let (terms, mut notes) = (&mut system.terms, String::new());
    let claimed = system.invariants.iter().filter(|invariant| invariant.is_claimed);
    let mut watched: Vec<(&str, Watch)> =
        claimed.map(|it| (it.check.name.as_str(), Watch::invariant(it.check.holds))).collect();
    for property in properties {
        match watches(terms, property) {
            Some(own) => watched.extend(own.into_iter().map(|watch| (property.name.as_str(), watch))),
            None => {
                notes +=
                    &comment(&format!("The property {} cannot be watched on one run, and is left out.", property.name))
            }
        }
    }
    let processes: Vec<Vec<Binder>> = system.rules.iter().map(|rule| rule.processes(terms).collect()).collect();
    let distinct: Vec<Term> = processes.iter().map(|own| terms.distinct(own)).collect();

    let (system, terms) = (&system, &system.terms);
    let others = watched
        .iter()
        .flat_map(|(_, watch)| [watch.premise, watch.goal])
        .chain(system.rules.iter().map(|rule| rule.enabled));
    let mut printer = Printer::new(terms, Vec::new(), repeated(system, others), budget)?;
    let interface = &Interface::new(system, &printer.numbering);
    printer.variables = interface.given.iter().map(|(variable, _)| *variable).collect();
    let mut harness = Harness { system, interface, printer, glue: String::new(), arity: 1, longest: 0 };
    let distance = harness.printer.distance(system.initial, &[])?;
    let tables =
        [harness.variables(), harness.rules(&distinct)?, harness.checks(&watched)?, harness.values(terms)?].concat();
    let counts = [
        ("SORTS", terms.sorts.len()),
        ("SYMBOLS", interface.symbols.keys().last().map_or(1, |symbol| symbol.0 as usize + 1)),
        ("SHOWN", interface.reads.len()),
        ("VARIABLES", interface.given.len()),
        ("RULES", system.rules.len()),
        ("CHECKS", watched.len()),
        ("ARITY", harness.arity),
        ("LONGEST", harness.longest),
    ];
    let text = format!(
        "/* {} */\n{}{}\n{}static hr_value hr_distance(void) {{ return {distance}; }}\n\n{}\n{tables}{notes}{}",
        signature(),
        include_str!("types.c"),
        counts.map(|(name, count)| format!("#define HR_{name} {count}\n")).concat(),
        harness.printer.functions,
        harness.glue,
        RUNTIME.concat(),
    );
    Ok(vec![
        File::new("adapter.h", interface.header()),
        File::new("harness.c", text),
        File::new("skeleton.c", interface.skeleton()),
    ])
}
