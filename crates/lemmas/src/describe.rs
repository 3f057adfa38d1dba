//! Proofs and failed attempts in the user's names.

mod cases;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::advice::{Fate, monitor_word, part};
use super::argue::Setback;
use super::wishes::Wishes;
use super::{Failure, Missing, dictated};
use crate::budget::Budget;
use crate::error::{Error, Outcome};
use crate::formats::first_order;
use crate::formats::language::show::{show, show_domain};
use crate::model::rules::{Binder, Domain, Kind, Node, Part, Property, RuleSystem, Sort, Term, Terms, Value, Var};
use crate::proof::quantified::{
    Answer, Cases, Condition, Deduction, Direction, Open, Product, Proof, Prophecy, Reply, Strategy, frozen_name,
};
use hyperreg_prover::is_inductive;

/// Stands for all parts of a proof that read hidden variables, such as the bits of a monitor.
const UNNAMED: &str = "// the certificate also has parts that no hint can state";

/// Writes terms of a product with the names of the traces.
pub(super) struct Writer<'a> {
    product: &'a Product,
    traces: Vec<String>,
    /// See [`Property::outermost`].
    outermost: Vec<Binder>,
    system: RuleSystem,
    /// For each variable that holds a quantified value of the formula, a binder with that value's name.
    frozen: FxHashMap<Var, Binder>,
    /// The relations that have got a name by [`Writer::declare_closure`].
    closures: Vec<Var>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(product: &'a Product, property: &Property, mut terms: Terms) -> Writer<'a> {
        for declared in product.foretold.iter().map(|it| it.variable.0 as usize) {
            terms.variables[declared].path[0] = Part::Name(terms.variables[declared].name[1..].to_owned());
        }
        let traces = property.formula().prefix.into_iter().map(|trace| trace.name).collect();
        let RuleSystem { is_ring, notation, .. } = product.system;
        let system = RuleSystem { is_ring, notation, ..RuleSystem::new(terms) };
        Writer {
            product,
            traces,
            outermost: property.outermost(),
            system,
            frozen: FxHashMap::default(),
            closures: Vec::new(),
        }
    }

    /// Gives the closure of a pointer a name that nothing else has, and returns the hint that declares it.
    pub(super) fn declare_closure(&mut self, pointer: Var, relation: Var) -> String {
        let terms = &mut self.system.terms;
        let name = terms.unused_name("reaches");
        terms.variables[relation.0 as usize].path = vec![Part::Name(name.clone()), Part::Index, Part::Index];
        self.closures.push(relation);
        let (index, read) = (terms.variable(pointer).indices[0], terms.unchanged(pointer, 0));
        let (declared, text) = self.show_with(&[index], read);
        format!("hint closure {name}[{}] of {text}", declared.concat())
    }

    /// Whether it reads only the system's own variables, and the property has one trace.
    fn is_plain(&self, term: Term) -> bool {
        self.traces.len() == 1 && self.system.terms.reads([term]).iter().all(|&it| self.product.origin(it).is_some())
    }

    /// Whether a hint could say it: it reads no hidden variable that has no name there, and no entry at a missing index.
    fn can_be_hinted(&self, term: Term) -> bool {
        let terms = &self.system.terms;
        let is_own =
            |variable: Var| self.product.origin(variable).is_some() && terms.variable(variable).kind != Kind::Hidden;
        let is_outermost = |name: &str| self.outermost.iter().any(|&binder| terms.binder_name(binder) == name);
        let is_declared = |variable: Var| {
            self.closures.contains(&variable) || self.product.foretold.iter().any(|it| it.variable == variable)
        };
        let (bits, others): (Vec<Var>, Vec<Var>) =
            terms.reads([term]).into_iter().partition(|&it| monitor_word(terms, it).is_some());
        let is_missing = |&it: &Term| terms.value(it) == Some(Value::MISSING);
        let is_nowhere =
            |it: Term| matches!(terms.node(it), Node::Read { arguments, .. } if arguments.iter().any(is_missing));
        bits.into_iter().map(|bit| monitor_word(terms, bit)).all_unique()
            && !terms.subterms([term]).into_iter().any(is_nowhere)
            && others
                .into_iter()
                .all(|it| is_own(it) || is_declared(it) || frozen_name(terms, it).is_some_and(is_outermost))
    }

    /// A term with short names for some of its binders, and their declarations.
    fn show_with(&mut self, binders: &[Binder], body: Term) -> (Vec<String>, String) {
        let terms = &mut self.system.terms;
        let is_free = |name: &&str| {
            self.outermost.iter().all(|&it| terms.binder_name(it) != *name)
                && terms.variables.iter().all(|it| it.path.first() != Some(&Part::Name((*name).to_owned())))
                && terms.find_symbol(name).is_none()
                && !self.traces.iter().any(|trace| trace == name)
        };
        let names =
            ["i", "j", "k", "l", "m", "n", "p", "q", "r", "s", "t", "u"].into_iter().filter(is_free).collect_vec();
        let (mut declared, mut map) = (Vec::new(), Vec::new());
        for (&binder, name) in binders.iter().zip(names) {
            let domain = terms.binder_domain(binder).clone();
            let is_process = domain.as_sort() == Some(Sort::PROCESS);
            declared.push(if is_process {
                name.to_owned()
            } else {
                format!("{name}: {}", show_domain(terms, &domain))
            });
            let own = terms.binder(name, domain);
            map.push((binder, terms.bound(own)));
        }
        let body = terms.substitute(body, &map);
        (declared, self.show(body))
    }

    /// A call of a rule with these declarations for its arguments.
    fn call(&self, rule: usize, declared: &[String]) -> String {
        let names = declared.iter().filter_map(|it| it.split(':').next()).join(", ");
        let rule = &self.product.system.rules[rule].name;
        if names.is_empty() { rule.clone() } else { format!("{rule}({names})") }
    }

    /// A deduction as a hint. One about the monitor alone needs none.
    pub(super) fn deduction(&mut self, conditions: &[Condition], deduction: &Deduction) -> Option<String> {
        let Open { binders, body } = part(deduction);
        let terms = &mut self.system.terms;
        let is_of_monitor = terms.reads([*body]).into_iter().all(|it| monitor_word(terms, it).is_some());
        let group =
            if let Deduction::Neglects { condition, .. } = deduction { conditions[*condition].group } else { None };
        if is_of_monitor && group.is_none() {
            return None;
        } else if !self.can_be_hinted(*body) {
            return Some(UNNAMED.to_owned());
        }
        let (declared, text) = self.show_with(binders, *body);
        Some(match (deduction, group, &declared[..]) {
            (Deduction::Settles { .. }, _, []) => format!("hint rank {text}"),
            (Deduction::Settles { direction: None, .. }, _, [one]) if self.system.terms.is_boolean(*body) => {
                format!("hint rank count({one}. {text})")
            }
            (Deduction::Settles { direction, .. }, ..) => {
                let side = |it| if it == Direction::FromLeft { " from left" } else { " from right" };
                format!("hint rank each {}{}. {text}", declared.join(", "), direction.map_or("", side))
            }
            (_, Some(group), _) => {
                format!(
                    "hint helpful {} when {text}",
                    self.call(self.product.system.fairness[group].rules[0], &declared)
                )
            }
            (_, None, []) => format!("hint helpful when {text}"),
            (_, None, _) => UNNAMED.to_owned(),
        })
    }

    /// A condition on one step, with `X` before each part about the next state. It has no form as a hint if an atom
    /// reads both states, or a hidden variable.
    fn show_step(&mut self, binders: &[Binder], step: Term) -> Option<String> {
        let terms = &mut self.system.terms;
        let (now, next, node) = (terms.on_trace(step, 0), terms.on_trace(step, 1), terms.node(step).clone());
        let mut joined = |parts: &[Term], joint: &str| {
            let parts: Option<Vec<_>> =
                parts.iter().map(|&it| Some(format!("({})", self.show_step(binders, it)?))).collect();
            Some(parts?.join(joint))
        };
        match node {
            _ if step == now => self.can_be_hinted(now).then(|| self.show_with(binders, now).1),
            _ if step == next => Some(format!("X {}", joined(&[now], "")?)),
            Node::Not(part) => Some(format!("!{}", joined(&[part], "")?)),
            Node::And(parts) => joined(&parts, " & "),
            Node::Or(parts) => joined(&parts, " | "),
            Node::Equal(left, right) => joined(&[left, right], " <-> "),
            _ => None,
        }
    }

    /// A prophecy as a hint, unless it needs `fires`, which has become a hidden read by now.
    fn prophecy(&mut self, Prophecy { name, of_type, value, when }: &Prophecy) -> Option<String> {
        let (terms, binder) = (&mut self.system.terms, of_type.binders[0]);
        let domain = terms.binder_domain(binder).clone();
        let written = show_domain(terms, &domain);
        let Some(value) = value else {
            let named = terms.binder(name, domain);
            let fits = of_type.at(terms, &[named]).ok()?;
            let (fits, once) = (self.show_step(&[], fits)?, self.show_step(&[], when.body)?);
            return Some(format!("hint prophecy {name}: {written} where {fits} once {once}"));
        };
        let foretold = terms.on_trace(value.body, 0);
        let ((declared, value), when) =
            (self.show_with(&value.binders, foretold), self.show_step(&when.binders, when.body)?);
        let indices = declared.iter().map(|index| format!("[{index}]")).join("");
        Some(format!("hint prophecy {name}{indices}: {written} = {value} when {when}"))
    }

    /// How a witness starts, its answers to single rules, and its aims.
    fn start_and_replies(&mut self, strategy: &Strategy, trace: usize) -> Vec<String> {
        let (own, mut lines) = (self.traces[trace].clone(), Vec::new());
        for (name, value) in &strategy.start {
            let terms = &mut self.system.terms;
            let Some(at) = terms.variables.iter().position(|it| it.name == *name) else { continue };
            let arguments = value.binders.iter().map(|&binder| terms.bound(binder)).collect_vec();
            let read = terms.read(self.product.copies[trace][at], 0, &arguments);
            let equation = terms.equal(read, value.body);
            let equation = terms.forall(&value.binders, equation);
            lines.extend(
                self.can_be_hinted(equation).then(|| format!("hint witness {own} starts with {}", self.show(equation))),
            );
        }
        for Reply { asked, rule, when, .. } in &strategy.replies {
            let (theirs, answering) = when.binders.split_at(self.product.system.rules[*asked].parameters.len());
            let (terms, mut parts, mut arguments) = (&mut self.system.terms, Vec::new(), Vec::new());
            for part in terms.conjuncts(when.body) {
                let value = |&binder: &Binder| match *terms.node(part) {
                    Node::Equal(one, other) | Node::Equal(other, one) if *terms.node(one) == Node::Bound(binder) => {
                        Some(other)
                    }
                    _ => None,
                };
                match answering.iter().enumerate().find_map(|(at, binder)| Some((at, value(binder)?))) {
                    Some(argument) => arguments.push(argument),
                    None => parts.push(part),
                }
            }
            let condition = terms.and(parts);
            let (declared, text) = self.show_with(theirs, condition);
            let arguments = arguments.into_iter().sorted().map(|(_, it)| self.show_with(theirs, it).1).join(", ");
            let arguments = if arguments.is_empty() { arguments } else { format!("({arguments})") };
            let when = if condition == Term::TRUE { String::new() } else { format!(" when {text}") };
            let (asked, rule) = (self.call(*asked, &declared), &self.product.system.rules[*rule].name);
            lines.push(format!("hint witness {own} answers {asked} with {rule}{arguments}{when}"));
        }
        lines.extend(strategy.aims.iter().map(|aim| format!("hint witness {own} aims at {}", self.show(aim.body))));
        lines
    }

    pub(super) fn show(&mut self, term: Term) -> String {
        if let Some(text) = self.is_plain(term).then(|| first_order::show(&self.system, term)).flatten() {
            return text;
        }
        let term = with_premises(&mut self.system.terms, term);
        let original = self.system.terms.map_reads(term, &mut |terms, variable, _, arguments| {
            if let Some(name) = frozen_name(terms, variable).or(monitor_word(terms, variable)).map(str::to_owned) {
                let binder = *self
                    .frozen
                    .entry(variable)
                    .or_insert_with(|| terms.binder(&name, terms.variable(variable).domain.clone()));
                return terms.bound(binder);
            }
            let (variable, trace) = self.product.origin(variable).unwrap_or((variable, self.traces.len()));
            terms.read(variable, trace, arguments)
        });
        let traces: Vec<&str> = self.traces.iter().map(String::as_str).filter(|_| self.traces.len() > 1).collect();
        show(&self.system, original, &traces)
    }
}

/// Turns "`x` has one of these symbols, or …" into "if `x` has one of the others, then …", where those are no more.
fn with_premises(terms: &mut Terms, term: Term) -> Term {
    terms.rewrite(term, &mut FxHashMap::default(), &mut |terms, term, operands| {
        if !matches!(terms.node(term), Node::Or(_)) {
            return terms.with_operands(term, operands);
        }
        let test = |terms: &Terms, operand: Term| match *terms.node(operand) {
            Node::Equal(read, value) if let Some(Value::Symbol(symbol)) = terms.value(value) => Some((read, symbol)),
            _ => None,
        };
        let mut ways = operands.to_vec();
        for (read, _) in operands.iter().filter_map(|&it| test(terms, it)).collect::<Vec<_>>() {
            let listed: Vec<_> = ways.iter().filter_map(|&it| test(terms, it)).filter(|it| it.0 == read).collect();
            let domain = terms.domain(read).clone();
            let others: Vec<_> = domain.symbols.iter().copied().filter(|&it| !listed.contains(&(read, it))).collect();
            let is_enumeration = domain == Domain::enumeration(domain.symbols.iter().copied());
            if is_enumeration && !domain.contains(Value::MISSING) && listed.len() >= others.len().max(2) {
                ways.retain(|&it| test(terms, it).is_none_or(|it| it.0 != read));
                let premise = match others[..] {
                    [only] => terms.is(read, Value::Symbol(only)),
                    _ => terms.within(read, &Domain::enumeration(others)),
                };
                ways.push(terms.not(premise));
            }
        }
        terms.or(ways)
    })
}

/// Lines that tell a person why the property holds. Those that start with `invariant` or `hint` can
/// be pasted into a protocol, and the others are comments.
pub struct Description {
    /// How the existential traces are built.
    pub strategies: Vec<String>,
    pub cases: Vec<DescribedCase>,
}

pub struct DescribedCase {
    /// A clause that says what would go wrong.
    pub failure: String,
    /// Why the lines rule that out.
    pub reason: String,
    pub lines: Vec<String>,
}

pub fn describe(system: &RuleSystem, property: &Property, proof: &Proof) -> Outcome<Description> {
    let mut product = proof.product(system, property).map_err(Error::internal)?;
    let strategies = product.import(&proof.strategies).map_err(Error::internal)?;
    let (mut lines, mut count, asked) = (Vec::new(), 0, Wishes::new(&mut product).always);
    let asked = asked.into_iter().flat_map(|wish| product.system.terms.conjuncts(wish)).collect_vec();
    let mut writer = Writer::new(&product, property, product.system.terms.clone());
    // What the formula asks goes without a hint. A stored term has binders of its own, so only its text is the same.
    let asked = asked.into_iter().filter(|_| !strategies.is_empty()).map(|wish| writer.show(wish)).collect_vec();
    if let Some(stored) = &proof.prophecies {
        for prophecy in stored.import(&mut writer.system.terms, 1).map_err(Error::internal)? {
            let declared = || format!("// `{}` is the prophecy that the hints declare", prophecy.name);
            lines.push(writer.prophecy(&prophecy).unwrap_or_else(declared));
        }
    }
    for (strategy, trace) in strategies.iter().zip(product.universal..) {
        let (own, copied) = (writer.traces[trace].clone(), writer.traces[strategy.copies].clone());
        let frozen = |read: Term| {
            product
                .frozen
                .iter()
                .find(|(_, it)| *it == read)
                .map(|(binder, _)| system.terms.binder_name(*binder).to_owned())
        };
        lines.push(match &strategy.exchanged {
            _ if strategy.is_mirrored => format!("// {own} is the mirror image of {copied}"),
            Some([first, second]) => match frozen(first.body).zip(frozen(second.body)) {
                Some((first, second)) => format!("hint witness {own} = {copied} with {first}, {second} exchanged"),
                None => format!(
                    "// {own} copies {copied} with {} and {} exchanged",
                    writer.show(first.body),
                    writer.show(second.body)
                ),
            },
            None => format!("hint witness {own} = {copied}"),
        });
        lines.extend(writer.start_and_replies(strategy, trace));
        let mut kept = dictated::kept(&mut writer.system.terms, std::slice::from_ref(strategy));
        kept.retain(|&it| writer.can_be_hinted(it));
        let kept = kept.into_iter().map(|it| writer.show(it)).filter(|text| !asked.contains(text));
        lines.extend(kept.map(|text| format!("hint witness {own} keeps {text}")));
        for &(rule, at) in &strategy.unexchanged {
            let rule = &system.rules[rule];
            lines.push(format!(
                "// the exchange leaves `{}` of `{}` alone",
                system.terms.binder_name(rule.parameters[at]),
                rule.name
            ));
        }
        if strategy.answers.contains(&Answer::Idle) {
            lines.push(format!(
                "// where a copied step would break the formula, {own} chooses otherwise, idles or fires another rule"
            ));
        }
    }
    let mut description = Description { strategies: lines, cases: Vec::new() };
    let all =
        proof.product(system, property).and_then(|it| Cases::new(it, &proof.strategies)).map_err(Error::internal)?;
    for (at, stored) in proof.arguments.iter().enumerate() {
        let (case, mut argument) = all.open(at, stored).map_err(Error::internal)?;
        let (reason, mut lines) = (cases::reason(&case, &argument, all.supposition(at).0), Vec::new());
        if cases::is_void(&argument) {
            argument = Default::default();
        }
        let mut writer = Writer::new(&product, property, case.system.terms);
        lines.extend(case.closures.iter().map(|&(pointer, relation)| writer.declare_closure(pointer, relation)));
        for lemma in argument.lemmas.iter().filter(|lemma| lemma.body != Term::TRUE) {
            let text = writer.show(lemma.body);
            let line = if writer.is_plain(lemma.body) && case.is_whole && case.closures.is_empty() {
                count += 1;
                format!("invariant lemma{count}: {text}")
            } else if writer.can_be_hinted(lemma.body) {
                format!("hint invariant {text}")
            } else {
                UNNAMED.to_owned()
            };
            lines.extend((!lines.contains(&line)).then_some(line));
        }
        for deduction in argument.limit.iter().flatten() {
            lines.extend(writer.deduction(&case.conditions, deduction).filter(|line| !lines.contains(line)));
        }
        lines.sort_by_key(|line| line == UNNAMED);
        description.cases.push(DescribedCase { failure: writer.failure(system, &all, at), reason, lines });
    }
    Ok(description)
}

/// What a failed search can tell. Its lemmas are listed only if the checker proves them within the budget.
pub(super) fn failure(
    product: &Product,
    property: &Property,
    mut setback: Setback,
    is_witness: bool,
    budget: &Budget,
) -> Failure {
    setback.uncut();
    let is_about_rank = setback.rank_fails_with().is_some();
    let mut writer = Writer::new(product, property, setback.terms);
    let own: Vec<Term> = setback.settled.into_iter().filter(|&lemma| writer.is_plain(lemma)).collect();
    let whole = RuleSystem { terms: writer.system.terms.clone(), ..product.system.clone() };
    let is_proved = !own.is_empty() && matches!(is_inductive(&whole, &own, budget), Ok(true));
    let proved =
        own.into_iter().filter(|&lemma| is_proved && lemma != Term::TRUE).map(|lemma| writer.show(lemma)).collect();
    let mut fate = |(hint, fate): &(Term, Fate)| {
        let hint = writer.show(*hint);
        match fate {
            Fate::False(1) => format!("{hint} is false with one process"),
            Fate::False(processes) => format!("{hint} is false with {processes} processes"),
            Fate::Broken(rule) => format!("{hint} is not shown to survive `{rule}`"),
            Fate::Raised(rule) => format!("{hint} rises with `{rule}`"),
            Fate::Left(rule) => format!("{hint} does not keep its rule helpful across `{rule}`"),
        }
    };
    let hints = setback.hints.iter().map(&mut fate).collect();
    let missing = match &setback.endless {
        _ if is_witness => Missing::Witness,
        _ if is_about_rank => Missing::Rank,
        Some(_) => Missing::Rank,
        None => Missing::Invariant,
    };
    let step = match (setback.endless, setback.obstacle) {
        (Some(rule), _) => {
            Some(format!("no rank rules out a fair run on which `{rule}` fires for ever and the property fails"))
        }
        (None, Some(obstacle)) if is_about_rank => Some(format!(
            "a rank that works at the smallest sizes fails with {} processes",
            obstacle.violated.map_or(0, |sizes| sizes[0])
        )),
        (None, Some(obstacle)) => {
            let shown: Vec<Term> =
                obstacle.state.into_iter().filter(|&literal| writer.can_be_hinted(literal)).collect();
            let state = writer.system.terms.and(shown);
            let from = if state == Term::TRUE {
                "in a reachable state".to_owned()
            } else {
                format!("where {}", writer.show(state))
            };
            Some(match obstacle.step {
                Some((rule, lemma)) if !writer.can_be_hinted(lemma) => format!("`{rule}` breaks a candidate {from}"),
                Some((rule, lemma)) => format!("`{rule}` breaks the candidate {} {from}", writer.show(lemma)),
                None => format!("it is not shown that {} {from}", obstacle.goal),
            })
        }
        (None, None) => None,
    };
    Failure { missing, proved, step, hints }
}
