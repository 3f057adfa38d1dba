//! One size of a rule system.
//!
//! The variable `fired` numbers the firing that led to a state, so that fairness can speak of it.
//! Its value 0 stands for the start, and for the steps of a run that is stuck.

use std::collections::BTreeMap;
use std::rc::Rc;

use hyperreg_budget::Budget;
use hyperreg_circuit::{Circuit, Compiler};
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::logic::{Formula, Quantifier, Trace};
use hyperreg_model::rules::duties;
use hyperreg_model::rules::{
    Binder, Domain, Instance, Kind, Property, RuleSystem, Sort, Step, Term, Terms, Value, Var,
};

use super::gates::{Gates, Slot, Wire};
use super::{RESERVED, SMV, TEMPORAL, trace_name};
use crate::syntax::{Identifiers, Syntax, Writer, quantifier};
use crate::{File, signature};

struct Spelling<'a> {
    terms: &'a Terms,
    instance: &'a Instance,
    identifiers: Identifiers,
    constants: BTreeMap<Value, String>,
}

impl Spelling<'_> {
    fn plain(&self, value: Value) -> String {
        match value {
            Value::Bool(truth) => truth.to_string(),
            Value::Number(number) => number.to_string(),
            Value::Symbol(symbol) => self.terms.symbol_name(symbol).to_owned(),
            Value::Element(Sort::PROCESS, at) => format!("p{at}"),
            Value::Element(sort, at) => format!("{}_{at}", self.terms.sorts[sort.0 as usize].name),
        }
    }

    /// The type, and its values. In an enumeration, a Boolean is a name like any other.
    fn domain(&mut self, domain: &Domain) -> (String, Rc<[(Value, String)]>) {
        let values = domain.values(&self.instance.sizes).map(|value| {
            let plain = self.plain(value);
            match value {
                Value::Bool(truth) if domain.is_boolean() => (value, SMV.constant(truth)),
                Value::Number(_) => (value, plain),
                _ => (value, self.constants.entry(value).or_insert_with(|| self.identifiers.fresh(&plain)).clone()),
            }
        });
        let values: Rc<[(Value, String)]> = values.collect();
        let kind = match domain.as_range() {
            Some((least, greatest)) => format!("{least}..{greatest}"),
            None if domain.is_boolean() => "boolean".to_owned(),
            None => format!("{{{}}}", values.iter().map(|value| value.1.as_str()).collect::<Vec<_>>().join(", ")),
        };
        (kind, values)
    }

    /// A slot for each of the instance's, and their declarations.
    fn slots(&mut self, system: &RuleSystem, budget: &Budget) -> Outcome<(Vec<Slot>, String)> {
        let (terms, instance) = (self.terms, self.instance);
        let mut variables: Vec<Var> = (0..terms.variables.len() as u32).map(Var).collect();
        variables.sort_by_key(|&variable| instance.slots(variable).start);
        let (mut slots, mut text) = (Vec::new(), String::new());
        for variable in variables {
            let declared = terms.variable(variable);
            let room = declared.domain.count(&instance.sizes).saturating_add(instance.slots(variable).len());
            budget.reserve(room.min(1 << 30).saturating_mul(64))?;
            let ((kind, values), is_choice) = (self.domain(&declared.domain), declared.kind == Kind::Choice);
            let is_used = !is_choice || system.rules.iter().any(|rule| rule.choices.contains(&variable));
            for tuple in instance.tuples(terms, &declared.indices) {
                let index = |&value: &Value| match value {
                    Value::Element(Sort::PROCESS, at) => format!("_{at}"),
                    _ => format!("_{}", self.plain(value)),
                };
                let wanted =
                    declared.name.trim_start_matches('#').to_owned() + &tuple.iter().map(index).collect::<String>();
                let name = self.identifiers.fresh(&wanted);
                text.extend(is_used.then(|| format!("  {name} : {kind};\n")));
                slots.push(Slot { name, values: values.clone(), is_choice });
            }
        }
        Ok((slots, text))
    }
}

struct Model<'a> {
    system: &'a RuleSystem,
    compiler: Compiler<Gates>,
    budget: &'a Budget,
    /// The values of the formula's quantifiers that enclose the part being written.
    bindings: Vec<(Binder, Value)>,
}

impl Model<'_> {
    fn wire(&mut self, term: Term, binders: &[Binder], values: &[Value]) -> Outcome<Wire> {
        Ok(self.compiler.with(binders, values, |compiler| compiler.bit(&self.system.terms, term))?)
    }

    fn any(&mut self, wires: &[Wire]) -> Outcome<String> {
        let gates = &mut self.compiler.circuit;
        let some = gates.or(wires);
        Ok(gates.text(some)?)
    }

    /// The constraints on a step, and each firing, in the order of its number, with where it is enabled.
    fn steps(&mut self, spelling: &Spelling) -> Outcome<(String, Vec<(Step, Wire)>)> {
        let (terms, instance) = (&self.system.terms, spelling.instance);
        let (mut text, mut firings) = (String::new(), Vec::new());
        let mut changes = vec![String::new(); instance.state_slots];
        for (number, rule) in self.system.rules.iter().enumerate() {
            for arguments in instance.tuples(terms, &rule.parameters) {
                let Some(firing) = self.compiler.firing(terms, rule, &arguments)? else { continue };
                let shown: Vec<String> = arguments.iter().map(|&argument| spelling.plain(argument)).collect();
                let label = format!("{}({})", rule.name, shown.join(", ")).replace(char::is_control, " ");
                let enabled = self.wire(rule.enabled, &rule.parameters, &arguments)?;
                firings.push((Step { rule: number, arguments }, enabled));
                let (gates, fires) = (&mut self.compiler.circuit, format!("next(fired) = {}", firings.len()));
                text += &format!("TRANS {fires} -> {} -- {label}\n", gates.text(firing.guard)?);
                for (slot, cases) in firing.changes {
                    let mut ways = Vec::new();
                    for (value, condition) in cases {
                        let Some(takes) = gates.slots[slot].is(&format!("next({})", gates.slots[slot].name), value)
                        else {
                            continue;
                        };
                        ways.push(SMV.join(true, [gates.text(condition)?, takes]));
                    }
                    changes[slot] += &format!("  {fires} : {};\n", SMV.join(false, ways));
                }
            }
        }
        let can_fire = self.any(&firings.iter().map(|firing| firing.1).collect::<Vec<_>>())?;
        text += &format!("TRANS next(fired) = 0 -> {} -- stuck\n", SMV.negate(&can_fire));
        for (Slot { name, .. }, cases) in self.compiler.circuit.slots.iter().zip(changes) {
            let stays = format!("next({name}) = {name}");
            text += &if cases.is_empty() {
                format!("TRANS {stays}\n")
            } else {
                format!("TRANS case\n{cases}  TRUE : {stays};\nesac\n")
            };
        }
        Ok((text, firings))
    }

    fn fairness(&mut self, instance: &Instance, firings: &[(Step, Wire)]) -> Outcome<String> {
        let mut text = String::new();
        for duty in duties(self.system, instance) {
            let members = firings.iter().zip(1..).filter(|((step, _), _)| duty.is_met_by(self.system, step));
            let (wires, fired): (Vec<Wire>, Vec<String>) =
                members.map(|((_, enabled), number)| (*enabled, format!("fired = {number}"))).unzip();
            let (enabled, fired) = (self.any(&wires)?, SMV.join(false, fired));
            text += &match self.system.fairness[duty.group].is_strong {
                true => format!("COMPASSION ({enabled}, {fired})\n"),
                false => format!("FAIRNESS {}\n", SMV.join(false, [SMV.negate(&enabled), fired])),
            };
        }
        Ok(text)
    }

    /// That no run-time error is reachable, unless the types exclude each. A firing with an error is no step.
    fn absence_of_errors(&mut self) -> Outcome<String> {
        if self.system.errors.is_empty() {
            return Ok(String::new());
        }
        let occurs = self.system.errors.iter().map(|error| self.wire(error.occurs, &[], &[]));
        let occurs: Vec<Wire> = occurs.collect::<Outcome<_>>()?;
        Ok(format!("INVARSPEC {} -- no run-time error\n", SMV.negate(&self.any(&occurs)?)))
    }

    /// The body under each value of the frozen binders, which the first trace holds in these variables.
    fn frozen(&mut self, body: &Formula<Term>, frozen: &[(Binder, Slot)]) -> Outcome<String> {
        let Some(((binder, slot), rest)) = frozen.split_first() else { return self.text(body) };
        let mut cases = Vec::new();
        for &(value, _) in slot.values.iter() {
            self.bindings.push((*binder, value));
            let is_chosen = slot.is(&format!("{}[{}]", slot.name, trace_name(0)), value).unwrap_or_default();
            cases.push(SMV.join(false, [SMV.negate(&is_chosen), self.frozen(body, rest)?]));
            self.bindings.pop();
        }
        Ok(SMV.join(true, cases))
    }
}

impl Writer<Term> for Model<'_> {
    const SYNTAX: Syntax = SMV;
    const TEMPORAL: [&'static str; 4] = TEMPORAL;

    fn budget(&self) -> &Budget {
        self.budget
    }

    fn special(&mut self, formula: &Formula<Term>) -> Outcome<Option<String>> {
        Ok(match formula {
            Formula::Atom(term) => {
                let (binders, values): (Vec<Binder>, Vec<Value>) = self.bindings.iter().copied().unzip();
                let wire = self.wire(*term, &binders, &values)?;
                Some(self.compiler.circuit.formula(wire)?)
            }
            Formula::Quantified(quantifier, index, body) => {
                let (instance, binder, mut cases) = (self.compiler.instance.clone(), Binder::from(*index), Vec::new());
                for value in instance.values(&self.system.terms, binder) {
                    self.budget.check()?;
                    self.bindings.push((binder, value));
                    cases.push(self.text(body)?);
                    self.bindings.pop();
                }
                cases.dedup();
                Some(SMV.join(*quantifier == Quantifier::Forall, cases))
            }
            _ => None,
        })
    }
}

pub fn write(system: &RuleSystem, property: &Property, instance: &Instance, budget: &Budget) -> Outcome<Vec<File>> {
    let (terms, formula) = (&system.terms, property.formula());
    let identifiers = Identifiers::new(&format!("{RESERVED} fired"));
    let mut spelling = Spelling { terms, instance, identifiers, constants: BTreeMap::new() };
    let (slots, mut variables) = spelling.slots(system, budget)?;
    let mut frozen = Vec::new();
    for &binder in &property.frozen {
        if terms.is_set(binder) || formula.prefix[0].quantifier == Quantifier::Exists {
            let name = terms.binder_name(binder);
            return Err(Error::usage(format!("`{name}` is bound before a trace, which this format cannot say")).into());
        }
        let name = spelling.identifiers.fresh(&format!("chosen_{}", terms.binder_name(binder)));
        let (kind, values) = spelling.domain(terms.binder_domain(binder));
        variables += &format!("FROZENVAR {name} : {kind};\n");
        frozen.push((binder, Slot { name, values, is_choice: false }));
    }
    let compiler = Compiler::new(Gates::new(slots, budget), instance.clone(), budget);
    let mut model = Model { system, compiler, budget, bindings: Vec::new() };
    let initial = model.wire(system.initial, &[], &[])?;
    let initial = model.any(&[initial])?;
    let (steps, firings) = model.steps(&spelling)?;
    let is_fair = property.is_fair && formula.fair_traces() > 0;
    let fairness = if is_fair { model.fairness(instance, &firings)? } else { String::new() };
    let no_error = model.absence_of_errors()?;
    let bound = |(number, trace): (usize, &Trace)| format!("{} {}. ", quantifier(trace.quantifier), trace_name(number));
    let claim =
        formula.prefix.iter().enumerate().map(bound).collect::<String>() + &model.frozen(&formula.body, &frozen)?;
    let definitions = model.compiler.circuit.definitions;
    let text = format!(
        "-- {}\n-- The system with {} processes.\nMODULE main\nVAR\n  fired : 0..{};\n{variables}{}{definitions}\
         INIT fired = 0 & {initial}\n{steps}{fairness}{no_error}",
        signature(),
        instance.size(Sort::PROCESS),
        firings.len(),
        if definitions.is_empty() { "" } else { "DEFINE\n" },
    );
    Ok(vec![File::new("model.smv", text), File::new("formula.hltl", claim + "\n")])
}
