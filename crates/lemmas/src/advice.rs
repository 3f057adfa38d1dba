//! What is known, hinted or guessed about a case before its search.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::closures::{self, Closure};
use super::guesses;
use crate::model::limits;
use crate::model::rules::{Binder, Kind, MONITOR_WORDS, Node, Term, Terms, Value, Var};
use crate::proof::quantified::{Case, Checked, Deduction, Direction, Open, Product, Renaming, Strategy, are_images};
use crate::tuning;

/// What may help with every case of a property, in the terms of its product.
#[derive(Clone, Default)]
pub(super) struct Suggestions {
    /// Candidate lemmas, and the hints for deductions.
    pub lemmas: Vec<Term>,
    pub ranks: Vec<Step>,
    /// Those of them that the user wrote as hints.
    pub hinted: Vec<Term>,
    /// The declared invariants on each trace.
    pub declared: Vec<Term>,
    pub closures: Vec<Closure>,
}

/// A hint for a deduction, with the binders that the hint itself has.
#[derive(Clone)]
pub(super) struct Step {
    pub binders: Vec<Binder>,
    pub body: Term,
    pub kind: StepKind,
}

#[derive(Clone)]
pub(super) enum StepKind {
    Rank(Option<Direction>),
    /// For these fairness groups, or without any for the conditions of the formula.
    Helpful(Vec<usize>),
}

/// Why a suggestion was given up.
#[derive(Clone)]
pub(super) enum Fate {
    /// It is false in a reachable state with so many processes.
    False(usize),
    /// No lemmas were found under which this rule keeps it.
    Broken(String),
    /// It is a rank, and this rule raises it.
    Raised(String),
    /// It is the region of a helpful rule, and this rule leaves it or fires although the ranks stay as they are.
    Left(String),
}

#[derive(Clone, Default)]
pub(super) struct Advice {
    /// Candidate lemmas.
    pub lemmas: Vec<Term>,
    /// The deductions that the hints could mean.
    pub ranks: Vec<Deduction>,
    /// What the user has said. It may read ghost variables, on which nothing else depends.
    pub kept: Vec<Term>,
    /// Each hint, with the lemmas or the bodies of the ranks that it could mean.
    hints: Vec<(Term, Vec<Term>)>,
    /// Deductions to start with.
    pub deductions: Vec<Deduction>,
    /// Pairs of variables that stand for one variable on two traces.
    pub twins: Vec<(Var, Var)>,
    /// Those of the lemmas that go without a hint: that such a pair is equal, and what the bits of the monitor mean.
    pub plain: Vec<Term>,
    /// Those of the lemmas that repeat a [goal](guesses::rich_goals).
    pub goals: Vec<Term>,
    /// Those of the lemmas that define a closure. The prover needs them even where a small instance does not.
    pub pinned: Vec<Term>,
}

/// The term, and the term for each way to read one of its binders but these as a frozen variable of the case, or as a
/// bit of its monitor.
fn readings(product: &Product, terms: &mut Terms, term: Term, own: &[Binder]) -> Vec<Term> {
    let mut readings = vec![term];
    let word = |name: &str| MONITOR_WORDS.into_iter().find(|&word| word == name);
    for variable in terms.state_variables().filter(|&it| product.origin(it).is_none()).collect::<Vec<_>>() {
        let (declared, bit) = (terms.variable(variable).clone(), monitor_word(terms, variable));
        for reading in readings.clone().into_iter().filter(|_| declared.indices.is_empty()) {
            for binder in terms.free(reading).to_vec().into_iter().filter(|binder| !own.contains(binder)) {
                if *terms.binder_domain(binder) == declared.domain && word(terms.binder_name(binder)) == bit {
                    let map = [(binder, terms.read(variable, 0, &[]))];
                    readings.push(terms.substitute(reading, &map));
                }
            }
        }
    }
    readings
}

/// The term with the second variable of each pair in place of the first.
pub(super) fn with_variables(terms: &mut Terms, term: Term, pairs: &[(Var, Var)]) -> Term {
    if pairs.is_empty() {
        return term;
    }
    terms.map_reads(term, &mut |terms, variable, trace, arguments| {
        terms.read(pairs.iter().find(|it| it.0 == variable).map_or(variable, |it| it.1), trace, arguments)
    })
}

/// The word by which a hint names the variable, if it is a single bit of a monitor.
pub fn monitor_word(terms: &Terms, variable: Var) -> Option<&'static str> {
    let declared = terms.variable(variable);
    let stem = declared.name.strip_prefix('#')?.strip_suffix(&variable.0.to_string())?;
    MONITOR_WORDS.into_iter().find(|&word| word == stem && declared.indices.is_empty())
}

/// The clauses about two bits of the monitor.
pub(super) fn about_monitor(terms: &mut Terms) -> Vec<Term> {
    let bits = terms.state_variables().filter(|&it| monitor_word(terms, it).is_some()).collect_vec();
    let bits = bits.into_iter().map(|bit| terms.read(bit, 0, &[])).collect_vec();
    let literals = bits.into_iter().flat_map(|bit| [bit, terms.not(bit)]).collect_vec();
    literals.into_iter().tuple_combinations().map(|(one, other)| terms.or([one, other])).collect()
}

/// That a part of the formula stays true, or false, once the monitor has begun to keep something. In `p ~> q`, `p` often
/// lasts until `q` comes.
fn while_owed(terms: &mut Terms, atoms: &[Term]) -> Vec<Term> {
    let bits = terms.state_variables().filter(|&it| monitor_word(terms, it) == Some("keeping")).collect_vec();
    let atoms = atoms.iter().copied().filter(|&it| terms.free(it).is_empty()).unique().collect_vec();
    let guess = |((bit, atom), sign)| {
        let (is_owed, part) = (terms.read(bit, 0, &[]), terms.signed(atom, sign));
        terms.implies(is_owed, part)
    };
    bits.into_iter().cartesian_product(atoms).cartesian_product([true, false]).map(guess).collect()
}

/// The term of a deduction.
pub(super) fn part(deduction: &Deduction) -> &Open {
    let (Deduction::Settles { rank: part, .. } | Deduction::Neglects { region: part, .. }) = deduction;
    part
}

/// A rank must have a value in every state. One that may be missing is tried with "missing" above all its numbers,
/// and below them.
fn total_ranks(terms: &mut Terms, rank: Term) -> Vec<Term> {
    let domain = terms.domain(rank);
    if domain.is_boolean() || domain.as_range().is_some() {
        return vec![rank];
    }
    let Some((least, greatest)) = domain.numbers.filter(|_| !domain.is_unbounded()) else { return Vec::new() };
    // Each number is spelt out, since a conditional has the types of both its branches.
    let spelt_out = |missing: i64| {
        (least..=greatest).fold(terms.number(missing), |otherwise, number| {
            let (test, then) = (terms.is(rank, Value::Number(number)), terms.number(number));
            terms.ite(test, then, otherwise)
        })
    };
    let is_small = greatest.abs_diff(least) < limits::NESTING as u64;
    [greatest.checked_add(1), least.checked_sub(1)].into_iter().flatten().filter(|_| is_small).map(spelt_out).collect()
}

impl Advice {
    pub fn new(
        case: &mut Case,
        product: &Product,
        strategies: &[Strategy],
        suggestions: &Suggestions,
    ) -> Checked<Advice> {
        let mut advice = Advice { lemmas: guesses::lasting_start(&case.system), ..Advice::default() };
        let real = closures::add(case, &mut advice, &suggestions.closures)?;
        let read = |terms: &mut Terms, term: Term| {
            let term = if are_images(strategies) { product.through_images(terms, strategies, term) } else { term };
            with_variables(terms, term, &real)
        };
        let kept = suggestions.hinted.iter().chain(&suggestions.declared);
        advice.kept.extend(kept.map(|&term| read(&mut case.system.terms, term)));
        advice.lemmas.extend(product.mirror.map(|(_, facts)| facts));
        let terms = &mut case.system.terms;
        for &lemma in &suggestions.lemmas {
            let meaning = read(terms, lemma);
            let mut meanings = readings(product, terms, meaning, &[]);
            for meaning in &mut meanings {
                *meaning = terms.closure(*meaning);
            }
            advice.lemmas.extend(&meanings);
            let is_written = suggestions.hinted.contains(&lemma) || suggestions.declared.contains(&lemma);
            advice.hints.extend(is_written.then_some((lemma, meanings)));
        }
        for Step { binders, body: written, kind } in &suggestions.ranks {
            let (meaning, mut meanings) = (read(terms, *written), Vec::new());
            for reading in readings(product, terms, meaning, binders) {
                let set = if let Node::Count(_, body) = *terms.node(reading) { Some(body) } else { None };
                meanings.extend(total_ranks(terms, reading).into_iter().chain(set.filter(|_| binders.is_empty())));
            }
            // The narrowest reading is the likeliest.
            for &body in meanings.iter().rev() {
                let binders = binders.iter().chain(terms.free(body)).copied().unique().collect_vec();
                let part = Open { binders, body };
                match kind {
                    &StepKind::Rank(direction) if direction.is_none() || part.binders.len() == 1 => {
                        advice.ranks.push(Deduction::Settles { rank: part, direction });
                    }
                    StepKind::Rank(_) => {}
                    StepKind::Helpful(groups) => {
                        let fits =
                            |(own, its): (&Binder, &Binder)| terms.binder_domain(*own) == terms.binder_domain(*its);
                        let conditions = case.conditions.iter().positions(|it| {
                            it.group.map_or(groups.is_empty(), |group| groups.contains(&group))
                                && it.binders.len() <= part.binders.len()
                                && part.binders.iter().zip(&it.binders).all(fits)
                        });
                        advice.ranks.extend(
                            conditions.map(|condition| Deduction::Neglects { condition, region: part.clone() }),
                        );
                    }
                }
            }
            advice.hints.push((*written, meanings));
        }
        if case.needs_limit || !advice.ranks.is_empty() {
            let mut atoms = Vec::new();
            product.body.visit_atoms(&mut |&atom| atoms.push(atom));
            let atoms = atoms.into_iter().map(|atom| read(terms, atom)).collect_vec();
            let atoms = atoms.into_iter().filter_map(|atom| readings(product, terms, atom, &[]).pop()).collect_vec();
            let mut guesses = [while_owed(terms, &atoms), about_monitor(terms)].concat();
            guesses.retain(|&it| it != Term::TRUE);
            advice.lemmas.extend(&guesses);
            if advice.has_statements() {
                advice.plain = guesses;
            }
        }
        advice.relate_traces(terms, product, strategies);
        Ok(advice)
    }

    /// Guesses that each variable is the same on two traces, perhaps with the processes renamed.
    fn relate_traces(&mut self, terms: &mut Terms, product: &Product, strategies: &[Strategy]) {
        let traces = if are_images(strategies) { product.universal } else { product.copies.len() };
        let (copies, mut weaker) = (&product.copies[..traces], Vec::new());
        let (variables, monitor): (Vec<Var>, Vec<Var>) = terms
            .state_variables()
            .filter(|&it| product.origin(it).is_none_or(|it| it.1 == 0))
            .partition(|&it| product.origin(it).is_some());
        let is_bit = |terms: &Terms, variable: Var| {
            let declared = terms.variable(variable);
            declared.kind == Kind::Hidden && declared.indices.is_empty() && declared.domain.is_boolean()
        };
        let mut owed = vec![Term::TRUE];
        for &bit in &monitor {
            owed.extend(is_bit(terms, bit).then(|| terms.read(bit, 0, &[])));
        }
        for (first, second) in (0..copies.len()).flat_map(|second| (0..second).map(move |first| (first, second))) {
            // Runs that may pause are often alike only while they change in the same steps, and the formula is owed.
            let mut conditions = Vec::new();
            for &bit in &variables {
                if is_bit(terms, bit) {
                    let [left, right] = [first, second].map(|trace| terms.read(copies[trace][bit.0 as usize], 0, &[]));
                    let in_step = terms.equal(left, right);
                    conditions.extend(owed.iter().map(|&owed| terms.and([owed, in_step])));
                }
            }
            let mut renamings = vec![Renaming::Identity];
            renamings.extend(second.checked_sub(product.universal).map(|at| strategies[at].renaming(product)));
            renamings.dedup();
            for (variable, &renaming) in variables.iter().flat_map(|it| renamings.iter().map(move |own| (it, own))) {
                let (left, right) = (copies[first][variable.0 as usize], copies[second][variable.0 as usize]);
                let indices = terms.variable(left).indices.clone();
                let arguments: Vec<Term> = indices.iter().map(|&index| terms.bound(index)).collect();
                let arguments: Vec<Term> = arguments.into_iter().map(|index| renaming.apply(terms, index)).collect();
                let (copied, own) = (terms.read(left, 0, &arguments), terms.unchanged(right, 0));
                let copied = renaming.apply(terms, copied);
                let same = terms.equal(copied, own);
                let everywhere = terms.forall(&indices, same);
                self.lemmas.push(everywhere);
                self.plain.push(everywhere);
                weaker.extend(conditions.iter().map(|&condition| terms.implies(condition, everywhere)));
                let values = terms.domain(own).clone();
                let is_small = values.sorts.is_empty() && (3..=tuning::MOST_SPELT_VALUES).contains(&values.count(&[]));
                for value in values.constants().take_while(|_| is_small) {
                    let (there, here) = (terms.is(copied, value), terms.is(own, value));
                    let same = terms.equal(there, here);
                    weaker.push(terms.forall(&indices, same));
                }
                self.twins.extend((renaming == Renaming::Identity).then_some((left, right)));
            }
        }
        // Or a variable of a witness stays as it starts.
        for (strategy, copies) in strategies.iter().zip(&copies[product.universal..]) {
            for (name, value) in strategy.start.iter().filter(|_| !strategy.unexchanged.is_empty()) {
                let Some(variable) = variables.iter().find(|&&it| terms.variable(it).name == *name) else { continue };
                let own = terms.unchanged(copies[variable.0 as usize], 0);
                let same = terms.equal(own, value.body);
                self.lemmas.push(terms.forall(&value.binders, same));
            }
        }
        // Or the traces agree on where it has one value.
        self.lemmas.extend(weaker);
    }

    /// All that it says of the case.
    pub fn terms(&mut self) -> impl Iterator<Item = &mut Term> {
        let parts = self.deductions.iter_mut().chain(&mut self.ranks).map(|deduction| {
            let (Deduction::Settles { rank: part, .. } | Deduction::Neglects { region: part, .. }) = deduction;
            part
        });
        let meanings = self.hints.iter_mut().flat_map(|(_, meanings)| meanings);
        let bodies = parts.map(|part| &mut part.body);
        bodies
            .chain(&mut self.lemmas)
            .chain(&mut self.plain)
            .chain(&mut self.goals)
            .chain(&mut self.kept)
            .chain(meanings)
    }

    /// The reading of a hint or an invariant that names the most of what the formula has chosen.
    pub fn narrowest(&self, written: Term) -> Option<Term> {
        self.hints.iter().find(|(hint, _)| *hint == written)?.1.last().copied()
    }

    /// Whether the user has written any invariant or hint.
    pub fn has_statements(&self) -> bool {
        !self.hints.is_empty()
    }

    /// Whether the user has written this candidate lemma.
    pub fn is_stated(&self, lemma: Term) -> bool {
        self.kept.contains(&lemma) || self.hints.iter().any(|(_, meanings)| meanings.contains(&lemma))
    }

    /// The hints that have been given up however they are read, each with the fate of its narrowest reading.
    pub fn useless_hints(&self, fates: &FxHashMap<Term, Fate>) -> Vec<(Term, Fate)> {
        let fate = |meanings: &[Term]| meanings.iter().map(|it| fates.get(it)).collect::<Option<Vec<_>>>()?.pop();
        self.hints.iter().filter_map(|(hint, meanings)| Some((*hint, fate(meanings)?.clone()))).collect()
    }
}
