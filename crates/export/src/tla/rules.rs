//! A rule system as a module with one action for each rule, and its runs as behaviours of that module.

use hyperreg_budget::Budget;
use hyperreg_check::witness::{self, Execution};
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::rules::{
    Binder, Fairness, Goal, Instance, Kind, Node, Property, Rule, RuleSystem, Sort, Term, Update, Value, Var,
};

use super::initial::{self, bullets};
use super::terms::Printer;
use super::{files, left_out, statement};
use crate::rules::repeated;
use crate::{File, signature};

/// TLA+ cannot see a step that changes nothing. So where an action can take such a step again and
/// again, the behaviour counts as one in which it does.
const IDLES: &str = "Idles(A) == []<>(ENABLED (A /\\ UNCHANGED vars))\n";

/// The greatest number in the states that TLC explores.
const USUAL_BOUND: i64 = 3;

/// The update as `[f EXCEPT ![i] = v]`, if it changes one entry.
fn except(printer: &mut Printer, Update { variable, value }: Update) -> Outcome<Option<String>> {
    let terms = printer.terms;
    let (&[index], &Node::If(test, then, otherwise)) = (&terms.variable(variable).indices[..], terms.node(value))
    else {
        return Ok(None);
    };
    let is_index = |term: Term| *terms.node(term) == Node::Bound(index);
    let is_kept = matches!(terms.node(otherwise),
        Node::Read { variable: own, arguments, .. } if *own == variable && is_index(arguments[0]));
    match *terms.node(test) {
        Node::Equal(left, place)
            if is_kept
                && is_index(left)
                && terms.domain(place).is_within(terms.binder_domain(index))
                && [place, then].iter().all(|&term| !terms.free(term).contains(&index)) =>
        {
            let (place, value) = (printer.term(place)?, printer.term(then)?);
            Ok(Some(format!("[{} EXCEPT ![{place}] = {value}]", printer.variables[variable.0 as usize])))
        }
        _ => Ok(None),
    }
}

fn action(printer: &mut Printer, name: &str, rule: &Rule, variables: &[Var]) -> Outcome<String> {
    printer.binding(&rule.parameters, |printer, _| {
        let terms = printer.terms;
        let guards = terms.conjuncts(rule.guard).into_iter().filter(|&guard| guard != Term::TRUE);
        let mut lines = guards.map(|guard| printer.term(guard)).collect::<Outcome<Vec<_>>>()?;
        for &update in &rule.updates {
            let value = match except(printer, update)? {
                Some(value) => value,
                None => printer.function(&terms.variable(update.variable).indices, update.value)?,
            };
            let value = if value.starts_with('~') { format!("({value})") } else { value };
            lines.push(format!("{}' = {value}", printer.variables[update.variable.0 as usize]));
        }
        let kept = variables.iter().filter(|&&variable| rule.update(variable).is_none());
        let kept: Vec<&str> = kept.map(|variable| printer.variables[variable.0 as usize].as_str()).collect();
        lines.extend((!kept.is_empty()).then(|| format!("UNCHANGED <<{}>>", kept.join(", "))));
        let choose =
            |&it: &Var| format!("\n  \\E {} \\in {} :", printer.variables[it.0 as usize], printer.variable_type(it));
        let choices: String = rule.choices.iter().map(choose).collect();
        Ok(format!("{} =={choices}\n  {}\n\n", printer.applied(name, &rule.parameters, &[]), bullets("/\\", &lines, 2)))
    })
}

/// That the rule fires for some arguments, of which those at these places have these names.
fn fires(printer: &mut Printer, name: &str, rule: &Rule, given: &[(usize, &String)]) -> String {
    let name_of = |parameter: Binder| given.iter().find(|it| rule.parameters[it.0] == parameter).map(|it| it.1.clone());
    let open: Vec<Binder> = rule.parameters.iter().copied().filter(|&parameter| name_of(parameter).is_none()).collect();
    printer.binding(&open, |printer, bounds| {
        let argument = |&it: &Binder| name_of(it).unwrap_or_else(|| printer.name(it));
        let arguments: Vec<String> = rule.parameters.iter().map(argument).collect();
        match (arguments.is_empty(), bounds.is_empty()) {
            (true, _) => name.to_owned(),
            (_, true) => format!("{name}({})", arguments.join(", ")),
            _ => format!("(\\E {} : {name}({}))", bounds.join(", "), arguments.join(", ")),
        }
    })
}

fn fairness(printer: &mut Printer, system: &RuleSystem, names: &[String], group: &Fairness) -> String {
    let domains = system.owner_domains(group);
    let owners: Vec<String> = (0..domains.len()).map(|at| format!("_{}", "p".repeat(at + 1))).collect();
    let each =
        owners.iter().zip(&domains).map(|(owner, domain)| format!("\\A {owner} \\in {} : ", printer.domain(domain)));
    let (each, kind) = (each.collect::<String>(), if group.is_strong { 'S' } else { 'W' });
    let member = |&rule: &usize| {
        let given: Vec<(usize, &String)> = system.owners(group, rule).into_iter().zip(&owners).collect();
        fires(printer, &names[rule], &system.rules[rule], &given)
    };
    let action = super::TLA.join(false, group.rules.iter().map(member));
    format!("{each}{kind}F_vars({action}) \\/ Idles({action})")
}

/// The definition of a property, and the keyword under which TLC checks it; `None` if TLA+ cannot state it.
fn claim(printer: &mut Printer, property: &Property) -> Outcome<Option<(String, &'static str)>> {
    let terms = printer.terms;
    if terms.reads(property.atoms()).iter().any(|&variable| terms.variable(variable).kind != Kind::State) {
        return Ok(None);
    }
    if let Goal::Safety(checks) = &property.goal {
        let checks = checks.iter().map(|check| printer.term(check.holds)).collect::<Outcome<Vec<_>>>()?;
        let text = if checks.is_empty() { "TRUE".to_owned() } else { bullets("/\\", &checks, 2) };
        return Ok(Some((text, "INVARIANT")));
    }
    let formula = witness::closed_formula(terms, property);
    Ok(statement(printer, &formula)?.map(|text| (text, "PROPERTY")))
}

/// The definitions with which the configuration makes a system with unbounded numbers finite.
fn bounds_for_tlc(printer: &mut Printer, variables: &[Var]) -> String {
    let terms = printer.terms;
    let is_unbounded = |variable: &&Var| terms.variable(**variable).domain.is_unbounded();
    let limit = |&variable: &Var| {
        let declared = terms.variable(variable);
        printer.binding(&declared.indices, |printer, bounds| {
            let entry: String = declared.indices.iter().map(|&index| format!("[{}]", printer.name(index))).collect();
            let values = printer.set_of(&declared.domain, ["(0..Bound)", "((-Bound)..Bound)"]);
            let each = if bounds.is_empty() { String::new() } else { format!("\\A {} : ", bounds.join(", ")) };
            format!("{each}{}{entry} \\in {values}", printer.variables[variable.0 as usize])
        })
    };
    let mut limits: Vec<String> = variables.iter().filter(is_unbounded).map(limit).collect();
    limits.extend(limits.is_empty().then(|| "TRUE".to_owned()));
    format!(
        "\n\\* For TLC alone. What it finds within this bound need not be true of all numbers.\nBound == {USUAL_BOUND}\n\
         SomeNat == 0..(Bound + 1)\nSomeInt == (-Bound - 1)..(Bound + 1)\nInBound ==\n  {}\n",
        bullets("/\\", &limits, 2)
    )
}

/// The module and its configuration for these sizes. The system must not record its steps.
pub fn write(system: &RuleSystem, properties: &[&Property], sizes: &[usize], budget: &Budget) -> Outcome<Vec<File>> {
    let (terms, variables) = (&system.terms, Vec::from_iter(system.shown_variables()));
    if variables.is_empty() {
        return Err(Error::usage("TLA+ cannot hold a system without variables").into());
    }
    let printer = &mut Printer::new(terms, budget)?;
    printer.repeated = repeated(system, properties.iter().flat_map(|property| property.atoms()));
    let rules: Vec<String> = system.rules.iter().map(|rule| printer.identifiers.fresh(&rule.name)).collect();
    let wanted = properties.iter().map(|property| if property.name.is_empty() { "property" } else { &property.name });
    let names: Vec<String> = wanted.map(|name| printer.identifiers.fresh(name)).collect();

    let mut body = format!("Init ==\n  {}\n\n", initial::text(printer, &variables, system.initial, 2)?);
    let mut moves = Vec::new();
    for (name, rule) in rules.iter().zip(&system.rules) {
        body += &action(printer, name, rule, &variables)?;
        moves.push(fires(printer, name, rule, &[]));
    }
    moves.extend(moves.is_empty().then(|| "FALSE /\\ UNCHANGED vars".to_owned()));
    body += &format!("Next ==\n  {}\n\n{IDLES}", bullets("\\/", &moves, 2));
    let groups: Vec<String> = system.fairness.iter().map(|group| fairness(printer, system, &rules, group)).collect();
    if !groups.is_empty() {
        body += &format!("Fairness ==\n  {}\n", bullets("/\\", &groups, 2));
    }
    // With a property that leaves fairness out, it is a premise of the others.
    let is_common = properties.iter().all(|property| property.is_fair);
    let common = if is_common && !groups.is_empty() { " /\\ Fairness" } else { "" };
    body += &format!("Spec == Init /\\ [][Next]_vars /\\ (WF_vars(Next) \\/ Idles(Next)){common}\n\n");

    let mut checks = String::new();
    for (name, property) in names.iter().zip(properties) {
        let Some((text, keyword)) = claim(printer, property)? else {
            body += &left_out(name);
            continue;
        };
        let needs_premise = keyword == "PROPERTY" && property.is_fair && !is_common && !groups.is_empty();
        body += &format!("{name} ==\n  {}{text}\n", if needs_premise { "Fairness => " } else { "" });
        checks += &format!("{keyword} {name}\n");
    }

    let (mut constants, mut sets, mut values) = (Vec::new(), String::new(), String::new());
    if system.is_unbounded() {
        sets += "AllNat == Nat\nAllInt == Int\n";
        body += &bounds_for_tlc(printer, &variables);
        values += "CONSTANT AllNat <- SomeNat\nCONSTANT AllInt <- SomeInt\n";
        checks += "CONSTRAINT InBound\n";
    }
    for (sort, size) in (0..).map(Sort).zip(sizes) {
        let ((count, set), first) = (printer.sort(sort), printer.numbering.first(sort));
        sets += &if first == 0 {
            format!("{set} == 1..{count}\n")
        } else {
            format!("{set} == {}..({first} + {count})\n", first + 1)
        };
        values += &format!("CONSTANT {count} = {size}\n");
        constants.push(count);
    }
    values.extend(printer.model_values.values().map(|name| format!("CONSTANT {name} = {name}\n")));
    constants.extend(printer.model_values.values().cloned());
    let all =
        variables.iter().map(|variable| printer.variables[variable.0 as usize].as_str()).collect::<Vec<_>>().join(", ");
    let module = format!(
        "EXTENDS Integers, FiniteSets\nCONSTANTS {}\nVARIABLES {all}\n\nvars == <<{all}>>\n{sets}{}",
        constants.join(", "),
        printer.with_definitions(&body)
    );
    Ok(files(&module, &values, &checks))
}

/// The value of a variable whose slots hold these values.
fn table(printer: &Printer, instance: &Instance, indices: &[Binder], values: &[Value]) -> String {
    let Some((&index, rest)) = indices.split_first() else { return printer.value(values[0]) };
    let keys: Vec<Value> = instance.values(printer.terms, index).collect();
    let entry = |(&key, part)| format!("{} :> {}", printer.value(key), table(printer, instance, rest, part));
    format!(
        "({})",
        keys.iter().zip(values.chunks(values.len() / keys.len())).map(entry).collect::<Vec<_>>().join(" @@ ")
    )
}

/// A module that extends the system's, with a predicate for each state, as Apalache writes counterexamples.
pub fn behaviour(system: &RuleSystem, instance: &Instance, execution: &Execution, budget: &Budget) -> Outcome<String> {
    let (printer, Execution { runs, firings }) = (Printer::new(&system.terms, budget)?, execution);
    let sizes = (0..).map(Sort).zip(&instance.sizes).map(|(sort, size)| format!("{} = {size}", printer.sort(sort).0));
    let mut text = format!(
        "---- MODULE Behaviour ----\n\\* {}\nEXTENDS System, TLC\n\nSizes == {}\n",
        signature(),
        sizes.collect::<Vec<_>>().join(" /\\ ")
    );
    for (trace, (run, firings)) in runs.traces.iter().zip(firings).enumerate() {
        let prefix = if runs.traces.len() == 1 { String::new() } else { format!("Trace{}", trace + 1) };
        for (step, (state, firing)) in run.iter().zip(firings).enumerate() {
            budget.spend(state.len() as u64)?;
            let value = |variable: Var| {
                let value = table(
                    &printer,
                    instance,
                    &system.terms.variable(variable).indices,
                    &state[instance.slots(variable)],
                );
                format!("{} = {value}", printer.variables[variable.0 as usize])
            };
            let values: Vec<String> = system.shown_variables().map(value).collect();
            text += &format!("\n{prefix}State{step} ==\n  {}\n", bullets("/\\", &values, 2));
            let Some(next) = runs.after(step) else { continue };
            let cause = firing.as_ref().map_or("No rule can fire, which".to_owned(), |firing| {
                let arguments: Vec<String> = firing.step.arguments.iter().map(|&it| printer.value(it)).collect();
                format!("{}({})", system.rules[firing.step.rule].name, arguments.join(", "))
                    .replace(char::is_control, " ")
            });
            text += &format!("\\* {cause} leads to {prefix}State{next}.\n");
        }
    }
    Ok(text + "====\n")
}
