//! The moves of an existential trace under a [`Strategy`].
//!
//! Whatever the strategy says, each move made here is a real step of the system, and is chosen from
//! the past and the present step of the earlier traces alone. That there always is such a move, and
//! that the start is an initial state, are obligations.

use hyperreg_model::rules::{Binder, Kind, Node, Rule, Sort, Term, Terms, Var};

use super::product::{MOST_MOVES, Move, during, map_atoms};
use super::{Answer, Checked, Open, Product, Strategy};

/// A way to give each process the part of another. Each is its own inverse.
#[derive(Clone, Copy, PartialEq)]
pub enum Renaming {
    Identity,
    Exchange([Term; 2]),
    /// With the variable of [`Product::add_mirror`].
    Mirror(Var),
}

impl Renaming {
    /// The term, renamed if it is a process.
    pub fn apply(self, terms: &mut Terms, term: Term) -> Term {
        match self {
            _ if !terms.domain(term).sorts.contains(&Sort::PROCESS) => term,
            Renaming::Identity => term,
            Renaming::Exchange(pair) => terms.exchanged(term, pair),
            Renaming::Mirror(image) if terms.domain(term).as_sort().is_some() => terms.read(image, 0, &[term]),
            Renaming::Mirror(_) => term,
        }
    }
}

impl Strategy {
    /// Does what one trace does, with these kinds of answer.
    pub fn copying(copies: usize, answers: Vec<Answer>) -> Strategy {
        let (exchanged, is_mirrored, unexchanged, start, choices, replies, aims) = Default::default();
        let keeps = Open::closed(Term::TRUE);
        Strategy { copies, exchanged, is_mirrored, unexchanged, start, choices, keeps, replies, aims, answers }
    }

    pub fn renaming(&self, product: &Product) -> Renaming {
        match (&self.exchanged, product.mirror) {
            (_, Some((image, _))) if self.is_mirrored => Renaming::Mirror(image),
            (Some([first, second]), _) => Renaming::Exchange([first.body, second.body]),
            (None, _) => Renaming::Identity,
        }
    }
}

/// Whether every witness is an [`Answer::Image`].
pub fn are_images(strategies: &[Strategy]) -> bool {
    !strategies.is_empty() && strategies.iter().all(|strategy| strategy.answers == [Answer::Image])
}

impl Product {
    /// Whether the renaming turns each run of the system into a run.
    pub fn is_symmetry(&self, renaming: Renaming) -> bool {
        let (system, terms) = (&self.system, &self.system.terms);
        match renaming {
            Renaming::Identity => true,
            Renaming::Exchange(pair) => {
                let enabled = system.rules.iter().flat_map(|rule| [rule.enabled, rule.condition]);
                let is_frozen = |&variable: &Var| terms.reads(self.frozen.iter().map(|it| it.1)).contains(&variable);
                terms.reads(pair).iter().all(is_frozen) && system.symmetric_sorts(enabled)[0]
            }
            Renaming::Mirror(_) => false,
        }
    }

    /// A term of the product, with each witness read as the image of the trace that it copies.
    pub fn through_images(&self, terms: &mut Terms, strategies: &[Strategy], term: Term) -> Term {
        terms.map_reads(term, &mut |terms, variable, time, arguments| match self.origin(variable) {
            Some((original, trace)) if trace >= self.universal => {
                let strategy = &strategies[trace - self.universal];
                let renaming = strategy.renaming(self);
                let arguments: Vec<Term> = arguments.iter().map(|&it| renaming.apply(terms, it)).collect();
                let copied = terms.read(self.copies[strategy.copies][original.0 as usize], time, &arguments);
                renaming.apply(terms, copied)
            }
            _ => terms.read(variable, time, arguments),
        })
    }

    /// Makes the body speak of the universal traces alone, and takes the variables of the others out of the state.
    pub(super) fn remove_images(&mut self, strategies: &[Strategy]) -> Checked<()> {
        for (strategy, trace) in strategies.iter().zip(self.universal..) {
            let renaming = Player::new(self, trace, strategy)?.renaming;
            if !self.is_symmetry(renaming) {
                return Err("the image of a run need not be a run, since the system tells processes apart".to_owned());
            }
        }
        let mut terms = self.system.terms.clone();
        self.body = map_atoms(&self.body, &mut |atom| self.through_images(&mut terms, strategies, atom));
        for variable in self.copies[self.universal..].iter().flatten() {
            terms.variables[variable.0 as usize].kind = Kind::Choice;
        }
        self.system.terms = terms;
        Ok(())
    }
}

/// One existential trace with its strategy.
pub(super) struct Player<'a> {
    product: &'a mut Product,
    trace: usize,
    strategy: &'a Strategy,
    renaming: Renaming,
}

impl<'a> Player<'a> {
    pub fn new(product: &'a mut Product, trace: usize, strategy: &'a Strategy) -> Checked<Player<'a>> {
        let terms = &product.system.terms;
        let is_process = |it: &Open| it.binders.is_empty() && terms.domain(it.body).as_sort() == Some(Sort::PROCESS);
        if strategy.copies >= product.universal || !strategy.exchanged.iter().flatten().all(is_process) {
            return Err("a witness must copy a universal trace, and can exchange only processes".to_owned());
        }
        if strategy.replies.iter().any(|reply| reply.rule >= product.system.rules.len()) {
            return Err("a witness answers with a rule that the system does not have".to_owned());
        }
        if !strategy.replies.iter().all(|reply| terms.is_boolean(reply.when.body)) {
            return Err("the condition of an answer does not fit its rules".to_owned());
        }
        let pair = strategy.exchanged.as_ref().map(|[first, second]| [first.body, second.body]);
        if terms.subterms(pair.into_iter().flatten()).into_iter().any(|it| terms.node(it).binds().is_some()) {
            return Err("the processes that a witness exchanges must be named without a quantifier".to_owned());
        }
        let reads_next = |term: &Term| terms.subterms([*term]).iter().any(|&it| is_next(terms, it));
        if pair.iter().flatten().chain(strategy.start.iter().map(|(_, value)| &value.body)).any(reads_next) {
            return Err("the start of a witness cannot read the next state".to_owned());
        }
        Ok(Player { renaming: strategy.renaming(product), product, trace, strategy })
    }

    /// The value of a variable or a choice over its own indices: as listed, or else copied.
    fn value(&mut self, listed: &[(String, Open)], variable: Var) -> Checked<Term> {
        let source = self.product.copies[self.strategy.copies][variable.0 as usize];
        let terms = &mut self.product.system.terms;
        let declared = terms.variable(variable).clone();
        let value = match listed.iter().find(|(name, _)| *name == declared.name) {
            Some((_, value)) => value.at(terms, &declared.indices)?,
            None => {
                let indices: Vec<Term> = declared.indices.iter().map(|&index| terms.bound(index)).collect();
                let indices: Vec<Term> = indices.into_iter().map(|index| self.renaming.apply(terms, index)).collect();
                let copied = terms.read(source, 0, &indices);
                self.renaming.apply(terms, copied)
            }
        };
        self.admit(value, variable)
    }

    /// The value, if the variable can have it and the trace can know it.
    fn admit(&mut self, value: Term, variable: Var) -> Checked<Term> {
        let terms = &mut self.product.system.terms;
        let declared = terms.variable(variable).clone();
        // The domain of a read is exact. That of arithmetic may rest on a bound that only stands for the size of a count.
        let fits = match terms.node(value) {
            Node::Read { .. } | Node::Constant(_) => terms.domain(value).is_within(&declared.domain),
            _ => terms.within(value, &declared.domain) == Term::TRUE,
        };
        if fits && self.product.reads_before(value, self.trace) {
            Ok(value)
        } else {
            Err(format!("the witness's value for `{}` is not of its type, or reads a later trace", declared.name))
        }
    }

    /// That the trace starts as the strategy says. Any start of the earlier traces can be extended so.
    pub fn start(&mut self) -> Checked<Term> {
        let mut parts = Vec::new();
        for variable in self.product.copies[0].clone() {
            if self.product.system.terms.variable(variable).kind != Kind::Choice {
                let value = self.value(&self.strategy.start, variable)?;
                let (copy, terms) =
                    (self.product.copies[self.trace][variable.0 as usize], &mut self.product.system.terms);
                let (own, indices) = (terms.unchanged(copy, 0), terms.variable(copy).indices.clone());
                let same = terms.equal(own, value);
                parts.push(terms.forall(&indices, same));
            }
        }
        Ok(self.product.system.terms.and(parts))
    }

    /// The rules that give an answer of this kind to a rule.
    fn rules_for(&self, answer: Answer, asked: usize) -> Vec<usize> {
        let system = &self.product.system;
        let shape = |rule: usize| (system.first_alternative(rule), system.rules[rule].processes(&system.terms).count());
        let is_hidden = |variable: Var| system.terms.variable(variable).kind == Kind::Hidden;
        let fits = |&rule: &usize| match answer {
            Answer::Image => false,
            Answer::Same => rule == asked,
            Answer::SameProcesses | Answer::SameRule => shape(rule) == shape(asked),
            Answer::OtherRule => rule != asked && shape(rule).1 == shape(asked).1,
            Answer::Idle => system.rules[rule].updates.iter().all(|update| is_hidden(update.variable)),
            Answer::Any => true,
        };
        (0..system.rules.len()).filter(fits).collect()
    }

    /// One rule as an answer to a move, and its arguments. What is left open becomes its parameters.
    fn option(
        &mut self,
        asked: &Move,
        answer: Answer,
        rule: usize,
        fixed: &[(String, Open)],
    ) -> Checked<Option<(Rule, Vec<Term>)>> {
        let (asked_rule, asked_arguments) = asked.fired_on(self.strategy.copies)?;
        let (rules, terms) = (&self.product.system.rules, &mut self.product.system.terms);
        let (own, other) = (rules[rule].clone(), &rules[*asked_rule]);
        let given: Vec<(Binder, Binder)> = match answer {
            Answer::Same => own.parameters.iter().map(|&parameter| (parameter, parameter)).collect(),
            Answer::SameProcesses | Answer::OtherRule => own.processes(terms).zip(other.processes(terms)).collect(),
            Answer::Image | Answer::SameRule | Answer::Idle | Answer::Any => Vec::new(),
        };
        let (mut open, mut arguments, mut chosen) = (Vec::new(), Vec::new(), Vec::new());
        for &parameter in &own.parameters {
            let source = given.iter().find(|(mine, _)| *mine == parameter);
            arguments.push(match source.and_then(|(_, theirs)| other.parameters.iter().position(|it| it == theirs)) {
                Some(at) if self.strategy.unexchanged.contains(&(*asked_rule, at)) => asked_arguments[at],
                Some(at) => self.renaming.apply(terms, asked_arguments[at]),
                None => {
                    open.push(terms.binder_like(parameter));
                    terms.bound(open[open.len() - 1])
                }
            });
        }
        for &choice in &own.choices {
            let declared = self.product.system.terms.variable(choice).clone();
            if let Some((_, value)) = fixed.iter().find(|(name, _)| *name == declared.name) {
                let terms = &mut self.product.system.terms;
                let indices: Vec<Term> = declared.indices.iter().map(|&index| terms.bound(index)).collect();
                let value = applied(terms, value, &[asked_arguments, &arguments, &indices])?;
                let value = self.admit(value, choice)?;
                chosen.push((choice, during(&mut self.product.system.terms, &asked.rule, value)));
            } else if answer != Answer::Same && declared.indices.is_empty() {
                open.push(self.product.system.terms.binder("choice", declared.domain));
                chosen.push((choice, self.product.system.terms.bound(open[open.len() - 1])));
            } else if rule == *asked_rule {
                let value = self.value(&self.strategy.choices, choice)?;
                chosen.push((choice, during(&mut self.product.system.terms, &asked.rule, value)));
            } else {
                return Ok(None);
            }
        }
        let part = Rule { parameters: open, ..self.product.rule_on(self.trace, rule, &arguments, &chosen) };
        Ok(Some((part, arguments)))
    }

    /// The moves with this trace's answer, and for each old move the condition that it has an answer.
    pub(crate) fn answer(&mut self, moves: &[Move]) -> Checked<(Vec<Move>, Vec<Term>)> {
        let terms = &mut self.product.system.terms;
        let (keeps, mut aims) = (self.strategy.keeps.condition(terms)?, Vec::new());
        for aim in &self.strategy.aims {
            let reached = [keeps, terms.on_trace(aim.condition(terms)?, 1)];
            aims.push((Answer::Any, terms.and(reached)));
        }
        let (mut longer, mut answerable) = (Vec::new(), Vec::new());
        for asked in moves {
            let mut possible = Vec::new();
            let (asked_rule, asked_arguments) = asked.fired_on(self.strategy.copies)?;
            let replies = self.strategy.replies.iter().filter(|reply| reply.asked == *asked_rule);
            let replies = replies.map(|reply| (Answer::Any, vec![reply.rule], keeps, Some(reply)));
            let kinds = aims.iter().copied().chain(self.strategy.answers.iter().map(|&it| (it, keeps)));
            let kinds = kinds.map(|(answer, keeps)| (answer, self.rules_for(answer, *asked_rule), keeps, None));
            for (answer, rules, keeps, reply) in replies.chain(kinds).collect::<Vec<_>>() {
                let earlier = self.product.system.terms.or(possible.clone());
                for rule in rules {
                    let fixed = reply.map_or(&[][..], |it| &it.choices);
                    let Some((mut part, arguments)) = self.option(asked, answer, rule, fixed)? else { continue };
                    let terms = &mut self.product.system.terms;
                    let is_meant =
                        reply.map_or(Ok(Term::TRUE), |it| applied(terms, &it.when, &[asked_arguments, &arguments]))?;
                    let (trial, wanted) = (asked.with(&part, rule, Vec::new(), terms), terms.and([keeps, is_meant]));
                    let kept = during(terms, &trial.rule, wanted);
                    let fits = terms.and([part.guard, kept]);
                    let solved = named_arguments(terms, &part.parameters, is_meant);
                    let at_those = terms.substitute(fits, &solved);
                    possible.push(terms.exists(&part.parameters, at_those));
                    let is_first = terms.not(earlier);
                    part.guard = terms.and([fits, is_first]);
                    longer.extend(
                        Some(asked.with(&part, rule, arguments, terms)).filter(|it| it.rule.guard != Term::FALSE),
                    );
                }
            }
            answerable.push(self.product.system.terms.or(possible));
            if longer.len() > MOST_MOVES {
                return Err("the traces together have too many rules for quantified lemmas".to_owned());
            }
        }
        Ok((longer, answerable))
    }
}

/// The parameters that the condition of a reply equates with a term of their type. An answer can have no other value
/// there, so a prover need not guess it.
fn named_arguments(terms: &Terms, parameters: &[Binder], condition: Term) -> Vec<(Binder, Term)> {
    let solve = |(one, other): (Term, Term)| match *terms.node(one) {
        Node::Bound(it) if parameters.contains(&it) && terms.domain(other).is_within(terms.binder_domain(it)) => {
            let is_known =
                |part: &Term| !is_next(terms, *part) && terms.free(*part).iter().all(|it| !parameters.contains(it));
            terms.subterms([other]).iter().all(is_known).then_some((it, other))
        }
        _ => None,
    };
    let equation = |part: Term| match *terms.node(part) {
        Node::Equal(left, right) => solve((left, right)).or(solve((right, left))),
        _ => None,
    };
    terms.conjuncts(condition).into_iter().filter_map(equation).collect()
}

/// A part of a reply, at the arguments of both its rules and at any indices.
fn applied(terms: &mut Terms, part: &Open, arguments: &[&[Term]]) -> Checked<Term> {
    let arguments = arguments.concat();
    let fits = |(&binder, &it): (&Binder, &Term)| terms.domain(it).is_within(terms.binder_domain(binder));
    if part.binders.len() != arguments.len() || !part.binders.iter().zip(&arguments).all(fits) {
        return Err("a part of an answer does not fit its rules".to_owned());
    }
    Ok(terms.substitute(part.body, &part.binders.iter().copied().zip(arguments).collect::<Vec<_>>()))
}

fn is_next(terms: &Terms, term: Term) -> bool {
    matches!(terms.node(term), Node::Read { trace: 1, .. })
}
