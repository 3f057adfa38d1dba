//! The ranks that are tried as they are, and are not read off the views: distances, sets, and loads that travel.

use itertools::Itertools;

use crate::features::{Features, reads};
use crate::guesses::is_input;
use crate::model::rules::{Arithmetic, Domain, Node, Side, Sort, Term, Terms, Var};
use crate::numbers::is_cut;
use crate::proof::quantified::{Case, Deduction, Open, frozen_name};
use crate::{entries, tuning};

/// How far one number is below another, or else 0.
fn distance(terms: &mut Terms, lower: Term, upper: Term) -> Term {
    let (is_below, difference) = (terms.less(lower, upper), terms.arithmetic(Arithmetic::Subtract, upper, lower));
    let zero = terms.number(0);
    terms.ite(is_below, difference, zero)
}

impl Features {
    /// Ranks that say how far one number is from reaching another, and from passing it: either those whose target is
    /// named by the formula, or the others.
    pub fn distances(&self, terms: &mut Terms, has_named_target: bool) -> Vec<Open> {
        let names = |number: Term| terms.reads([number]).iter().filter(|&&it| frozen_name(terms, it).is_some()).count();
        // What one named process has seen of another may approach what that one has, but not so two numbers of one.
        let is_wanted = |pair: &&(Term, Term)| (names(pair.1) > 0 && names(pair.0) != 1) == has_named_target;
        let pairs = self.numbers.iter().filter(is_wanted).collect_vec();
        let rank = |(&(lower, upper), beyond): (&(Term, Term), bool)| {
            let one = terms.number(1);
            let upper = if beyond { terms.arithmetic(Arithmetic::Add, upper, one) } else { upper };
            let body = distance(terms, lower, upper);
            Open { binders: terms.free(body).to_vec(), body }
        };
        pairs.into_iter().cartesian_product([true, false]).map(rank).collect()
    }

    /// Ranks that say how far a number of the process is below the greatest that any process has.
    pub fn lags(&self, terms: &mut Terms) -> Vec<Open> {
        let numbers = self.numbers(terms);
        let lag = |own: Term| {
            let other = terms.binder_like(self.process);
            let map = [(self.process, terms.bound(other))];
            let theirs = terms.substitute(own, &map);
            let greatest = terms.extreme(Side::Right, other, theirs);
            Open { binders: vec![self.process], body: distance(terms, own, greatest) }
        };
        numbers.into_iter().map(lag).collect()
    }

    /// Adds, for the first few sets of processes that have settled, that the process is the first member and that it is
    /// the last. Says whether there are any.
    pub fn add_ends_of_sets(&mut self, terms: &mut Terms, found: &[Deduction]) -> bool {
        let (me, before) = (terms.bound(self.process), self.own.len());
        let sets =
            found.iter().filter_map(|it| if let Deduction::Settles { rank, .. } = it { Some(rank) } else { None });
        let is_set = |it: &&Open| {
            terms.is_boolean(it.body)
                && matches!(it.binders[..], [only] if terms.binder_domain(only) == terms.domain(me))
        };
        for set in sets.filter(is_set).take(tuning::SETS_WITH_ENDS).collect_vec() {
            let has_me = terms.substitute(set.body, &[(set.binders[0], me)]);
            for is_preceded in self.on_each_side(terms, has_me) {
                let is_end = [has_me, terms.not(is_preceded)];
                self.own.insert(0, terms.and(is_end));
            }
        }
        self.own.len() > before
    }

    /// Ranks that say which elements a pointer has yet to pass on its way along a chain.
    pub fn ahead_of_pointers(&self, terms: &mut Terms, closure: Var) -> Vec<Open> {
        let (index, me) = (terms.variable(closure).indices[0], terms.bound(self.process));
        let (sort, place) = (terms.binder_domain(index).sorts.clone(), terms.binder_like(index));
        let places = terms.state_variables().cartesian_product([None, Some(me)]).collect_vec();
        let mut pointers =
            places.into_iter().flat_map(|(variable, process)| reads(terms, variable, process)).collect_vec();
        pointers.retain(|&it| terms.domain(it).sorts == sort);
        let ahead = |pointer: Term| {
            let there = terms.bound(place);
            let ways = [terms.equal(pointer, there), terms.read(closure, 0, &[pointer, there])];
            let body = terms.or(ways);
            Open { binders: terms.free(body).to_vec(), body }
        };
        pointers.into_iter().map(ahead).collect()
    }

    /// The elements that the formula names.
    pub fn named(terms: &mut Terms) -> Vec<Term> {
        let frozen = terms.state_variables().filter(|&it| frozen_name(terms, it).is_some()).collect_vec();
        frozen.into_iter().map(|variable| terms.read(variable, 0, &[])).collect()
    }

    /// Ranks that say which elements stand before a named one in a sequence, as in a queue of waiting processes.
    pub fn ahead_in_sequence(terms: &mut Terms, variable: Var) -> Vec<Open> {
        let declared = terms.variable(variable).clone();
        let (Some(&last), Some(sort)) = (declared.indices.last(), declared.domain.as_sort()) else { return Vec::new() };
        let places = declared.indices.iter().chain([&last]).map(|&it| terms.binder_like(it)).collect_vec();
        let (element, mut owners) =
            (terms.binder("j", Domain::sort(sort)), places.iter().map(|&it| terms.bound(it)).collect_vec());
        let ([near, far], there) = ([(); 2].map(|()| owners.pop().unwrap_or(Term::FALSE)), terms.bound(element));
        let [ahead, behind] = [near, far].map(|place| terms.read(variable, 0, &[&owners[..], &[place]].concat()));
        let (mut parts, mut named) = (entries::bounds(terms, behind), Features::named(terms));
        named.retain(|&it| !parts.is_empty() && terms.domain(it).as_sort() == Some(sort));
        parts.extend([terms.less(near, far), terms.equal(ahead, there)]);
        let rank = |name: Term| {
            let is_named = terms.equal(behind, name);
            let body = terms.and(parts.iter().copied().chain([is_named]));
            Open { binders: vec![element], body: terms.exists(&places, body) }
        };
        named.into_iter().map(rank).collect()
    }

    /// The numbers of the process that have no bound.
    fn numbers(&self, terms: &Terms) -> Vec<Term> {
        self.keys
            .iter()
            .copied()
            .filter(|&it| is_cut(terms.domain(it)) && terms.domain(it).as_range().is_some())
            .collect()
    }

    /// Those that are never negative.
    fn amounts(&self, terms: &Terms) -> Vec<Term> {
        self.numbers(terms).into_iter().filter(|&it| terms.domain(it).as_range().is_some_and(|it| it.0 >= 0)).collect()
    }

    /// Ranks that say how far the foremost load is from an end of the line, however many more may follow it.
    pub fn fronts(&self, terms: &mut Terms) -> Vec<Open> {
        let mut ranks = Vec::new();
        for amount in self.amounts(terms).into_iter().filter(|_| !self.near.is_empty()) {
            let zero = terms.number(0);
            let has_load = terms.less(zero, amount);
            for is_beyond in self.on_each_side(terms, has_load) {
                let is_reached = terms.or([has_load, is_beyond]);
                ranks.push(Open { binders: vec![self.process], body: terms.not(is_reached) });
            }
        }
        ranks
    }

    /// Ranks that are the numbers of a named process alone. Those of the others may rise and fall for ever.
    pub fn of_named(&self, terms: &mut Terms) -> Vec<Open> {
        let (mut named, numbers) = (Features::named(terms), self.amounts(terms));
        named.retain(|&it| terms.domain(it).as_sort() == Some(Sort::PROCESS));
        let pairs = named.into_iter().cartesian_product(numbers);
        pairs.map(|(name, number)| Open::closed(terms.substitute(number, &[(self.process, name)]))).collect()
    }

    /// Ranks that say which entries of a sequence have some value, or agree with a shared flag.
    pub fn sets_of_entries(&self, terms: &mut Terms, variable: Var) -> Vec<Open> {
        let binders =
            terms.variable(variable).indices.clone().into_iter().map(|it| terms.binder_like(it)).collect_vec();
        let arguments = binders.iter().map(|&binder| terms.bound(binder)).collect_vec();
        let entry = terms.read(variable, 0, &arguments);
        let (bounds, domain) = (entries::bounds(terms, entry), terms.domain(entry).clone());
        if bounds.is_empty() || !domain.sorts.is_empty() || is_cut(&domain) {
            return Vec::new();
        }
        let mut values = domain.constants().take(tuning::MOST_SPELT_VALUES).map(|it| terms.constant(it)).collect_vec();
        let is_flag = |it: &&Term| matches!(terms.node(**it), Node::Read { arguments, .. } if arguments.is_empty());
        values.extend(self.shared.iter().filter(is_flag).filter(|&&it| *terms.domain(it) == domain));
        let set = |(value, sign): (Term, bool)| {
            let is_equal = terms.equal(entry, value);
            let is_member = terms.signed(is_equal, sign);
            Open { binders: binders.clone(), body: terms.and(bounds.iter().copied().chain([is_member])) }
        };
        values.into_iter().cartesian_product([false, true]).map(set).collect()
    }

    /// Conditions on the process: that an own feature has some value or not, and that a rule can fire.
    pub fn conditions(&self, case: &mut Case) -> Vec<Term> {
        let (terms, mut conditions) = (&mut case.system.terms, Vec::new());
        for &feature in &self.own {
            for value in terms.domain(feature).clone().constants().take(tuning::MOST_SPELT_VALUES) {
                let has_value = terms.is(feature, value);
                conditions.extend([has_value, terms.not(has_value)]);
            }
        }
        let me = terms.bound(self.process);
        for rule in &case.system.rules {
            let &[parameter] = &rule.parameters[..] else { continue };
            let is_choice =
                |terms: &Terms, part: Term| terms.reads([part]).iter().any(|read| rule.choices.contains(read));
            let parts = terms.conjuncts(rule.guard).into_iter();
            let own: Vec<Term> =
                parts.filter(|&part| terms.free(part) == [parameter] && !is_choice(terms, part)).collect();
            let guard = terms.and(own);
            let is_process = rule.processes(terms).next().is_some();
            conditions.extend(is_process.then(|| terms.substitute(guard, &[(parameter, me)])));
        }
        let mut seen = rustc_hash::FxHashSet::default();
        conditions.retain(|&it| terms.value(it).is_none() && seen.insert(it));
        conditions
    }

    /// Further conditions that could travel: that a process has either of two flags, and that a fair group can fire.
    pub fn tokens(&self, case: &mut Case) -> Vec<Term> {
        let (terms, mut tokens) = (&mut case.system.terms, Vec::new());
        let is_flag = |&&it: &&Term| terms.is_boolean(it) && matches!(terms.node(it), Node::Read { .. });
        let flags: Vec<Term> = self.own.iter().filter(is_flag).take(tuning::MOST_SPELT_VALUES / 2).copied().collect();
        for (at, &flag) in flags.iter().enumerate() {
            tokens.extend(flags[..at].iter().map(|&other| terms.or([other, flag])));
        }
        for condition in case.conditions.iter().filter(|it| it.binders.len() == 1) {
            let enabled = Open { binders: condition.binders.clone(), body: condition.enabled };
            tokens.extend(enabled.at(terms, &[self.process]).ok().filter(|&it| terms.value(it).is_none()));
        }
        tokens
    }

    /// Numbers that could travel: how many values of a sort the process holds in a table, and how many of those belong to
    /// a process on one side of it. That cuts a ring open for each value.
    pub fn loads(&self, case: &mut Case) -> Vec<Term> {
        let is_owner = |variable: &Var| is_input(&case.system, *variable);
        let (owners, tables): (Vec<Var>, Vec<Var>) = case.system.terms.state_variables().partition(is_owner);
        let (terms, mut loads) = (&mut case.system.terms, Vec::new());
        let (me, other) = (terms.bound(self.process), terms.binder_like(self.process));
        let (there, process) = (terms.bound(other), Domain::sort(Sort::PROCESS));
        for table in tables {
            let &[row, column] = &terms.variable(table).indices[..] else { continue };
            let values = terms.binder_domain(column).clone();
            if *terms.binder_domain(row) != process
                || values.sorts.is_empty()
                || !terms.variable(table).domain.is_boolean()
            {
                continue;
            }
            let binder = terms.binder_like(column);
            let value = terms.bound(binder);
            let mut names = Vec::from_iter((values == process).then_some(there));
            for &owner in &owners {
                let declared = terms.variable(owner);
                let is_name = declared.domain == values
                    && matches!(declared.indices[..], [it] if *terms.binder_domain(it) == process);
                names.extend(is_name.then(|| terms.read(owner, 0, &[there])));
            }
            let holds = terms.read(table, 0, &[me, value]);
            for (name, side) in names.into_iter().cartesian_product([terms.less(there, me), terms.less(me, there)]) {
                let both = [side, terms.equal(name, value)];
                let both = terms.and(both);
                let is_load = [holds, terms.exists(&[other], both)];
                let is_load = terms.and(is_load);
                loads.push(terms.count(binder, is_load));
            }
            loads.push(terms.count(binder, holds));
        }
        loads
    }

    /// That some process before this one meets a condition on it, and that some process after it does.
    fn on_each_side(&self, terms: &mut Terms, condition: Term) -> [Term; 2] {
        let other = terms.binder_like(self.process);
        let (me, there) = (terms.bound(self.process), terms.bound(other));
        let meets = terms.substitute(condition, &[(self.process, there)]);
        [terms.less(there, me), terms.less(me, there)].map(|precedes| {
            let both = terms.and([meets, precedes]);
            terms.exists(&[other], both)
        })
    }

    /// Stretches of the line: all of it, and what lies on one side of a mark. They cut a ring open.
    pub fn stretches(&self, terms: &mut Terms) -> Vec<Term> {
        let mut stretches = vec![Term::TRUE];
        for &mark in &self.marks {
            for beyond in self.on_each_side(terms, mark) {
                stretches.extend([beyond, terms.not(beyond)]);
            }
        }
        stretches
    }
}
