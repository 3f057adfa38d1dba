//! The ways in which a property could fail, each as a rule system.
//!
//! The negation of the body is split into conjunctions. With existential traces there are more
//! cases: the strategy has no answer, or its trace is not fair. Those may assume the *premise*, the
//! conjuncts of the negation that read universal traces alone. Where the premise is false, the body
//! holds with any witness, such as a copy of the first trace.

use hyperreg_model::logic::{Binary, Formula, Quantifier};
use hyperreg_model::rules::{Binder, Rule, RuleSystem, Term, Terms, Update, Var};

use super::monitor::Monitor;
use super::product::{Move, during, freeze, map_atoms};
use super::strategy::{Player, are_images};
use super::{Checked, Obligation, Product, Stored, Strategy};

/// The most conjunctions into which one conjunction is split.
const MOST_SPLITS: usize = 16;

/// What an infinite run of a case satisfies, for each value of the binders: if `enabled` holds from
/// some time on, or infinitely often for a strong condition, then infinitely many steps satisfy `fires`.
#[derive(Clone)]
pub struct Condition {
    pub name: String,
    /// The place of the fairness group that it stands for, if any.
    pub group: Option<usize>,
    pub binders: Vec<Binder>,
    pub is_strong: bool,
    pub enabled: Term,
    /// By rule.
    pub fires: Vec<Term>,
}

#[derive(Clone)]
pub struct Case {
    /// A run of it may come to an end: it does not stutter unless a rule says so.
    pub system: RuleSystem,
    /// Whether its reachable states are those of the system itself, and its goals are the property.
    pub is_whole: bool,
    /// What every reachable state must satisfy.
    pub goals: Vec<Obligation>,
    /// What every initial state must satisfy.
    pub start: Term,
    /// Whether it must also be shown that no infinite run meets the two fields below.
    pub needs_limit: bool,
    pub conditions: Vec<Condition>,
    /// By rule: what all but finitely many of its firings satisfy.
    pub lasting: Vec<Term>,
    /// Each pointer that has a [closure](Case::add_closure), with that.
    pub closures: Vec<(Var, Var)>,
}

impl Case {
    pub fn plain(system: RuleSystem, goals: Vec<Obligation>) -> Case {
        Case {
            system,
            is_whole: true,
            goals,
            start: Term::TRUE,
            needs_limit: false,
            conditions: Vec::new(),
            lasting: Vec::new(),
            closures: Vec::new(),
        }
    }
}

/// That for some values of the binders, all the formulas hold at the start.
#[derive(Clone, Default)]
struct Conjunction {
    frozen: Vec<Binder>,
    formulas: Vec<Formula<Term>>,
}

/// What goes wrong in a case.
#[derive(Clone, Copy)]
pub enum Failure {
    Violation,
    NoAnswer,
    Unfair { trace: usize, group: usize },
}

/// For `exists i. F p` with a condition `p` on one state, the condition `exists i. p`.
fn awaited_by_some(formula: &Formula<Term>) -> Option<Formula<Term>> {
    match formula {
        Formula::Quantified(Quantifier::Exists, index, body) => Some(awaited_by_some(body)?.exists(*index)),
        Formula::Eventually(state) if !state.has_temporal() => Some((**state).clone()),
        _ => None,
    }
}

/// Conjunctions of which one holds if the formula does.
fn split(terms: &mut Terms, formula: &Formula<Term>) -> Vec<Conjunction> {
    let whole = || vec![Conjunction { frozen: Vec::new(), formulas: vec![formula.clone()] }];
    match formula {
        _ if !formula.has_temporal() => whole(),
        Formula::Or(operands) => operands.iter().flat_map(|operand| split(terms, operand)).collect(),
        Formula::And(operands) => operands.iter().fold(vec![Conjunction::default()], |so_far, operand| {
            let mut parts = split(terms, operand);
            if parts.len() > 1 && so_far.len() * parts.len() > MOST_SPLITS {
                parts = vec![Conjunction { frozen: Vec::new(), formulas: vec![operand.clone()] }];
            }
            let join = |left: &Conjunction, right: &Conjunction| Conjunction {
                frozen: [&left.frozen[..], &right.frozen].concat(),
                formulas: [&left.formulas[..], &right.formulas].concat(),
            };
            so_far.iter().flat_map(|left| parts.iter().map(|right| join(left, right))).collect()
        }),
        Formula::Quantified(Quantifier::Exists, ..) if let Some(state) = awaited_by_some(formula) => {
            split(terms, &state.eventually())
        }
        Formula::Quantified(Quantifier::Exists, index, body) => {
            let fresh = terms.binder_like((*index).into());
            let map = [(Binder::from(*index), terms.bound(fresh))];
            let body = map_atoms(body, &mut |atom| terms.substitute(atom, &map));
            let mut parts = split(terms, &body);
            parts.iter_mut().for_each(|part| part.frozen.push(fresh));
            parts
        }
        Formula::Eventually(inner) if inner.has_temporal() => match &**inner {
            Formula::Or(_) | Formula::Quantified(Quantifier::Exists, ..) => {
                split(terms, &inner.map_operands(|operand| operand.clone().eventually()))
            }
            _ => whole(),
        },
        _ => whole(),
    }
}

/// For a formula that awaits a state: what holds until then, and the state.
fn awaited(formula: &Formula<Term>) -> Option<(Option<&Formula<Term>>, &Formula<Term>)> {
    match formula {
        Formula::Eventually(state) if !state.has_temporal() => Some((None, state)),
        Formula::Binary(Binary::Until, meanwhile, state) if !state.has_temporal() => Some((Some(meanwhile), state)),
        _ => None,
    }
}

pub struct Cases {
    pub(super) product: Product,
    initial: Term,
    /// That the existential traces start in initial states.
    start: Term,
    /// See [`Product::moving`].
    pub moving: Vec<usize>,
    moves: Vec<Move>,
    /// Each move of the traces before an existential one, with the condition that it has an answer.
    asked: Vec<(Rule, Term)>,
    list: Vec<(Failure, Conjunction)>,
}

impl Cases {
    pub fn new(mut product: Product, strategies: &Stored<Vec<Strategy>>) -> Checked<Cases> {
        let strategies = product.import(strategies)?;
        let mut existential = product.universal..product.copies.len();
        if strategies.len() != existential.len() {
            return Err("each existential trace needs one strategy".to_owned());
        }
        if are_images(&strategies) {
            product.remove_images(&strategies)?;
            existential = 0..0;
        }
        let (initial, mut moves, mut asked) = (product.system.initial, Vec::new(), Vec::new());
        let moving = product.moving(&strategies);
        if product.checks.is_some() {
            let list = vec![(Failure::Violation, Conjunction::default())];
            return Ok(Cases { product, initial, start: Term::TRUE, moving, moves, asked, list });
        }
        product.add_stutter();
        moves = product.universal_moves(&moving)?;
        moves.iter_mut().for_each(|joint| product.foretell(&mut joint.rule));
        let mut initials: Vec<Term> = (0..product.universal).map(|trace| product.on(trace, initial)).collect();
        initials.extend(product.mirror.map(|(_, facts)| facts));
        for (trace, strategy) in existential.clone().zip(&strategies) {
            let mut player = Player::new(&mut product, trace, strategy)?;
            initials.push(player.start()?);
            let (longer, answerable) = player.answer(&moves)?;
            asked.extend(std::mem::replace(&mut moves, longer).into_iter().map(|it| it.rule).zip(answerable));
        }
        let starts: Vec<Term> = existential.clone().map(|trace| product.on(trace, initial)).collect();

        let negation = product.body.normal(false);
        let violations = split(&mut product.system.terms, &negation);
        let mut list: Vec<_> = violations.into_iter().map(|part| (Failure::Violation, part)).collect();
        if !existential.is_empty() {
            let conjuncts =
                if let Formula::And(operands) = &negation { &operands[..] } else { std::slice::from_ref(&negation) };
            let reads_witness = |part: &Formula<Term>| matches!(part, Formula::Atom(atom) if !product.reads_before(*atom, product.universal));
            let premise = Formula::all(conjuncts.iter().filter(|part| !part.contains(&reads_witness)).cloned());
            let groups = if product.is_fair { product.system.fairness.len() } else { 0 };
            for part in split(&mut product.system.terms, &premise) {
                list.insert(0, (Failure::NoAnswer, part.clone()));
                for trace in existential.clone() {
                    list.extend((0..groups).map(|group| (Failure::Unfair { trace, group }, part.clone())));
                }
            }
        }
        let terms = &mut product.system.terms;
        Ok(Cases { initial: terms.and(initials), start: terms.and(starts), product, moving, moves, asked, list })
    }

    #[allow(clippy::len_without_is_empty, reason = "callers only number the cases")]
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether the case can be argued without a limit, and whether with one.
    pub fn ways(&self, at: usize) -> [bool; 2] {
        match &self.list[at] {
            _ if self.product.checks.is_some() => [true, false],
            (Failure::NoAnswer, _) => [true, false],
            (Failure::Violation, part) => [part.formulas.iter().any(|formula| awaited(formula).is_some()), true],
            (Failure::Unfair { .. }, _) => [false, true],
        }
    }

    /// Whether the case is about the strategy, and not about the formula.
    pub fn is_about_witness(&self, at: usize) -> bool {
        !matches!(self.list[at].0, Failure::Violation)
    }

    /// What goes wrong in the case, and the formulas that it takes to hold at the start.
    pub fn supposition(&self, at: usize) -> (Failure, &[Formula<Term>]) {
        (self.list[at].0, &self.list[at].1.formulas)
    }

    /// The fairness condition of one group on one trace.
    fn fairness(product: &mut Product, moves: &[Move], trace: usize, group: usize) -> Checked<Condition> {
        let members = product.system.fairness[group].clone();
        let (domains, terms) = (product.system.owner_domains(&members), &mut product.system.terms);
        let binders: Vec<Binder> = domains.into_iter().map(|domain| terms.binder("i", domain)).collect();
        let owners: Vec<Term> = binders.iter().map(|&binder| terms.bound(binder)).collect();
        let enabled = product.system.group_enabled(group, &owners);
        let enabled = product.on(trace, enabled);
        let (system, mut fires) = (&mut product.system, Vec::new());
        for joint in moves {
            let (rule, arguments) = joint.fired_on(trace)?;
            let mut parts = vec![Terms::truth(members.rules.contains(rule))];
            for (at, &owner) in system.owners(&members, *rule).into_iter().zip(&owners) {
                parts.push(system.terms.equal(arguments[at], owner));
            }
            fires.push(system.terms.and(parts));
        }
        let name = format!("fairness to `{}`", members.name);
        Ok(Condition { name, group: Some(group), binders, is_strong: members.is_strong, enabled, fires })
    }

    pub fn case(&self, at: usize, needs_limit: bool) -> Checked<Case> {
        if !self.ways(at)[usize::from(needs_limit)] {
            return Err("a case is argued in a way that does not fit it".to_owned());
        }
        let goal = |name: String, holds: Term| Obligation::new(name, Vec::new(), Term::TRUE, holds);
        if let Some(checks) = &self.product.checks {
            let goals = checks.iter().map(|(name, holds)| goal(format!("the lemmas imply `{name}`"), *holds));
            return Ok(Case::plain(self.product.system.clone(), goals.collect()));
        }
        let (mut product, (failure, part)) = (self.product.clone(), &self.list[at]);
        let (mut monitor, mut goals, mut conditions) = (Monitor::default(), Vec::new(), Vec::new());
        let terms = &mut product.system.terms;
        let frozen: Vec<_> = part.frozen.iter().map(|&binder| (binder, freeze(terms, binder))).collect();
        // Without a limit, the last formula that awaits a state gives the goal. The run is followed
        // only up to that state, so what holds until then holds at every step.
        let is_direct = !needs_limit && matches!(failure, Failure::Violation);
        let direct = part.formulas.iter().rposition(|formula| is_direct && awaited(formula).is_some());
        for (place, formula) in part.formulas.iter().enumerate() {
            let formula = map_atoms(formula, &mut |atom| terms.substitute(atom, &frozen));
            match awaited(&formula).filter(|_| Some(place) == direct) {
                Some((meanwhile, state)) => {
                    monitor.guards.extend(meanwhile.and_then(|formula| super::monitor::step_term(terms, formula)));
                    let holds = terms.of_formula(&!state.clone()).ok_or("a state is expected")?;
                    goals.push(goal("the lemmas imply the property".to_owned(), holds));
                }
                None => monitor.start(terms, &formula)?,
            }
        }
        let guard = terms.and(monitor.guards.clone());
        let watched = |terms: &mut Terms, rule: &Rule| {
            let mut rule = rule.clone();
            let kept = during(terms, &rule, guard);
            rule.guard = terms.and([rule.guard, kept]);
            if rule.guard != Term::FALSE {
                let bits: Vec<_> =
                    monitor.updates.iter().map(|it| Update { value: during(terms, &rule, it.value), ..*it }).collect();
                rule.updates.extend(bits);
                rule.choices.extend(&monitor.choices);
            }
            rule
        };
        let moves =
            self.moves.iter().map(|joint| Move { rule: watched(terms, &joint.rule), fired: joint.fired.clone() });
        let moves: Vec<Move> = moves.filter(|joint| joint.rule.guard != Term::FALSE).collect();
        let is_no_answer = matches!(failure, Failure::NoAnswer);
        for (rule, answerable) in self.asked.iter().filter(|_| is_no_answer) {
            let name = format!("the witness has an answer to `{}`", rule.name);
            goals.push(Obligation::new(name, rule.parameters.clone(), watched(terms, rule).guard, *answerable));
        }
        let by_rule =
            |terms: &mut Terms, term: Term| moves.iter().map(|it| during(terms, &it.rule, term)).collect::<Vec<_>>();
        let recurring = |terms: &mut Terms, binders: &[Binder], term: Term| {
            let (name, binders) = ("what the formula awaits".to_owned(), binders.to_vec());
            Condition { name, group: None, binders, is_strong: false, enabled: Term::TRUE, fires: by_rule(terms, term) }
        };
        let lasting = terms.and(monitor.lasting.clone());
        let mut lasting = by_rule(terms, lasting);
        if needs_limit {
            conditions.extend(monitor.recurring.iter().map(|(binders, term)| recurring(terms, binders, *term)));
            let groups = if product.is_fair { product.system.fairness.len() } else { 0 };
            for &trace in &self.moving {
                for group in 0..groups {
                    conditions.push(Cases::fairness(&mut product, &moves, trace, group)?);
                }
            }
        }
        if let Failure::Unfair { trace, group } = *failure {
            // For some process, the group stops firing although it is enabled for ever, or again and again.
            let neglected = Cases::fairness(&mut product, &moves, trace, group)?;
            let terms = &mut product.system.terms;
            let frozen = |&binder: &Binder| {
                let named = terms.binder("the neglected process", terms.binder_domain(binder).clone());
                (binder, freeze(terms, named))
            };
            let victim: Vec<_> = neglected.binders.iter().map(frozen).collect();
            let enabled = terms.substitute(neglected.enabled, &victim);
            conditions.extend(neglected.is_strong.then(|| recurring(terms, &[], enabled)));
            for (lasts, &fires) in lasting.iter_mut().zip(&neglected.fires) {
                let fires = terms.substitute(fires, &victim);
                let rests = terms.not(fires);
                *lasts = terms.and([*lasts, rests, if neglected.is_strong { Term::TRUE } else { enabled }]);
            }
        }
        let mut system = RuleSystem { is_ring: product.system.is_ring, ..RuleSystem::new(product.system.terms) };
        system.initial = system.terms.and([self.initial].into_iter().chain(monitor.initial));
        system.rules = moves.into_iter().map(|joint| joint.rule).collect();
        let start = if is_no_answer { self.start } else { Term::TRUE };
        let is_bare = part.frozen.is_empty() && part.formulas.len() == 1 && guard == Term::TRUE;
        let is_whole = is_direct && is_bare && product.copies.len() == 1 && product.frozen.is_empty();
        Ok(Case { system, is_whole, goals, start, needs_limit, conditions, lasting, closures: Vec::new() })
    }
}
