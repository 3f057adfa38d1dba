//! The search for deductions that leave a fair run no step to take for ever, on the graphs of a few
//! small sizes. Simple ranks and regions are tried before those that need more of the state.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::advice::{Fate, monitor_word, part};
use super::features::Features;
use super::graphs::Instance;
use super::samples::small_sizes;
use super::views::{Views, is_viewed};
use crate::budget::{Budget, Stop};
use crate::explicit::Edge;
use crate::model::rules::{Binder, Domain, Kind, Node, Sort, State, Term, Terms, Value};
use crate::numbers::is_cut;
use crate::proof::quantified::{Case, Deduction, Direction, Limit, Open};
use crate::tuning;

pub(super) struct Ranking<'a> {
    case: &'a mut Case,
    instances: Vec<Instance>,
    /// By instance: the edges at the start, and those that are left.
    all: Vec<Vec<Edge>>,
    left: Vec<Vec<Edge>>,
    found: Vec<Deduction>,
    /// Whether the views give regions only when nothing else helps.
    pub ranks_first: bool,
    /// If the numbers of the case have been cut, its guards without the cut.
    pub guards: Option<&'a [Term]>,
    budget: &'a Budget,
}

/// Why no deductions were found.
pub(super) struct Endless {
    /// A rule that they cannot stop from firing for ever.
    pub rule: String,
    /// By the body of a hinted rank.
    pub raised: FxHashMap<Term, Fate>,
}

fn is_about_state(terms: &Terms, term: Term) -> bool {
    terms.reads([term]).iter().all(|&it| terms.variable(it).kind != Kind::Choice)
}

/// What could be deduced about the monitor alone. It goes without a hint.
pub(super) fn of_monitor(case: &mut Case) -> Vec<Deduction> {
    let (terms, mut deductions) = (&mut case.system.terms, Vec::new());
    for bit in terms.state_variables().filter(|&it| monitor_word(terms, it).is_some()).collect_vec() {
        let is_set = terms.read(bit, 0, &[]);
        let ranks = [is_set, terms.not(is_set)];
        deductions.extend(ranks.map(|it| Deduction::Settles { rank: Open::closed(it), direction: None }));
    }
    for (condition, own) in
        case.conditions.iter().enumerate().filter(|it| it.1.group.is_none() && it.1.binders.is_empty())
    {
        let is_met = own.fires.iter().all_equal_value().ok();
        let is_met = is_met.filter(|&&it| terms.reads([it]).iter().all(|&read| monitor_word(terms, read).is_some()));
        let is_met = is_met.filter(|&&it| terms.free(it).is_empty());
        let regions = [Term::TRUE].into_iter().chain(is_met.map(|&it| terms.not(it)));
        deductions.extend(regions.map(|it| Deduction::Neglects { condition, region: Open::closed(it) }));
    }
    deductions
}

/// For each way to give all the binders values that the formula names: that they have those.
fn named(terms: &mut Terms, binders: &[Binder]) -> Vec<Term> {
    let (frozen, mut ways) = (Features::named(terms), vec![Term::TRUE]);
    for &binder in binders {
        let own = terms.bound(binder);
        let names = frozen.iter().copied().filter(|&it| terms.domain(it) == terms.domain(own)).collect_vec();
        let equations = names.into_iter().map(|name| terms.equal(own, name)).collect_vec();
        ways = ways.into_iter().cartesian_product(equations).map(|(way, next)| terms.and([way, next])).collect();
    }
    ways
}

/// The conditions that lack one technical part of a region, or that say of its own process what it says of some or all.
fn shorter(terms: &mut Terms, region: &Open) -> Vec<Term> {
    let mut changes = Vec::new();
    for part in terms.conjuncts(region.body) {
        changes.push((part, Term::TRUE));
        if let Node::Or(ways) = terms.node(part) {
            changes.extend(ways.iter().map(|&way| (way, Term::FALSE)));
        }
    }
    // A part about a missing value mostly says that a step makes no error, which is shown elsewhere.
    let is_technical = |&it: &Term| {
        terms.value(it) == Some(Value::MISSING)
            || matches!(terms.node(it), Node::In(_, all) if all.is_open_ended || !all.sorts.is_empty())
    };
    changes.retain(|&(part, _)| terms.subterms([part]).iter().any(is_technical));
    for (part, &own) in terms.subterms([region.body]).into_iter().cartesian_product(&region.binders) {
        if let Node::Forall(binder, body) | Node::Exists(binder, body) = *terms.node(part)
            && terms.binder_domain(binder) == terms.binder_domain(own)
            && terms.size(body) > tuning::SMALL_PART_OF_A_REGION
        {
            let map = [(binder, terms.bound(own))];
            changes.push((part, terms.substitute(body, &map)));
        }
    }
    let changed = |change| terms.rewrite(region.body, &mut FxHashMap::from_iter([change]), &mut Terms::with_operands);
    let mut found = changes.into_iter().map(changed).collect_vec();
    found.retain(|&it| terms.size(it) < terms.size(region.body));
    found
}

fn count(edges: &[Vec<Edge>]) -> usize {
    edges.iter().map(Vec::len).sum()
}

impl<'a> Ranking<'a> {
    /// With graphs of up to so many processes, each with about `effort` states, and with graphs around some states.
    pub fn new(
        case: &'a mut Case,
        (most, effort): (usize, usize),
        sources: &[(Vec<usize>, State)],
        budget: &'a Budget,
    ) -> Result<Ranking<'a>, Stop> {
        let least = case.system.terms.sorts[0].least;
        let mut sizes: Vec<Vec<usize>> = (least..=most.max(least + 1))
            .map(|processes| {
                small_sizes(&case.system.terms, processes, processes.clamp(tuning::FEW_VALUES, tuning::VALUES_AHEAD))
            })
            .collect();
        sizes.dedup();
        let graphs = sizes.iter().flat_map(|sizes| Instance::new(case, sizes, effort, budget).transpose());
        let groups = sources.iter().map(|(sizes, state)| (sizes, state)).into_group_map().into_iter();
        let groups = groups.sorted_by_key(|(sizes, states)| (**sizes != sources[0].0, Reverse(states.len()), *sizes));
        let around =
            groups.take(tuning::GRAPHS_OF_SOURCES).map(|(sizes, it)| Instance::around(case, sizes, &it, budget));
        let (instances, all): (Vec<Instance>, Vec<Vec<Edge>>) = graphs.chain(around).collect::<Result<_, _>>()?;
        Ok(Ranking {
            case,
            instances,
            left: all.clone(),
            all,
            found: Vec::new(),
            ranks_first: false,
            guards: None,
            budget,
        })
    }

    fn deduce(&mut self, deduction: &Deduction, edges: &[Vec<Edge>]) -> Result<Option<Vec<Vec<Edge>>>, Stop> {
        let each = self
            .instances
            .iter_mut()
            .zip(edges)
            .map(|(instance, edges)| instance.deduce(self.case, deduction, edges).transpose());
        each.collect::<Option<Result<_, _>>>().transpose()
    }

    /// Keeps the deduction if it is right in all graphs and removes an edge.
    fn attempt(&mut self, deduction: Deduction) -> Result<bool, Stop> {
        let before = std::mem::take(&mut self.left);
        let after = self.deduce(&deduction, &before)?.filter(|after| count(after) < count(&before));
        self.found.extend(after.is_some().then_some(deduction));
        let is_progress = after.is_some();
        self.left = after.unwrap_or(before);
        Ok(is_progress)
    }

    /// The ranks that need no table, such as each variable rising or falling, and the regions that need none.
    fn plain(&mut self, features: &Features, is_ordered: bool) -> Vec<Deduction> {
        let terms = &mut self.case.system.terms;
        let mut ranks = Vec::new();
        for atom in crate::scans::atoms(terms, self.case.system.rules.iter()) {
            let binders = terms.free(atom).to_vec();
            ranks.extend([terms.not(atom), atom].map(|body| Open { binders: binders.clone(), body }));
        }
        for &(_, closure) in &self.case.closures {
            ranks.extend(features.ahead_of_pointers(terms, closure));
        }
        for variable in terms.state_variables().collect::<Vec<_>>() {
            let indices = terms.variable(variable).indices.clone();
            // A table with an entry for each number can change one after another for ever.
            if indices.iter().any(|&index| is_cut(terms.binder_domain(index))) {
                ranks.extend(features.sets_of_entries(terms, variable));
                ranks.extend(Features::ahead_in_sequence(terms, variable));
                continue;
            }
            let binders: Vec<_> = indices.iter().map(|&index| terms.binder_like(index)).collect();
            let arguments: Vec<Term> = binders.iter().map(|&binder| terms.bound(binder)).collect();
            let read = terms.read(variable, 0, &arguments);
            // The views order the symbols of such a variable better than one test at a time.
            let is_own = binders.len() <= 1
                && binders.iter().all(|&it| terms.binder_domain(it).as_sort() == Some(Sort::PROCESS));
            let opposite = match terms.domain(read).as_range() {
                _ if terms.is_boolean(read) => terms.not(read),
                Some((least, _)) if is_cut(terms.domain(read)) => {
                    let bodies = [read, terms.is(read, Value::Number(0))].into_iter().filter(|_| least >= 0);
                    ranks.extend(bodies.map(|body| Open { binders: binders.clone(), body }));
                    continue;
                }
                Some((_, greatest)) => {
                    let greatest = terms.number(greatest);
                    terms.arithmetic(crate::model::rules::Arithmetic::Subtract, greatest, read)
                }
                // A pointer of each process that moves one way, as the index of a loop does.
                None if is_ordered && !binders.is_empty() && terms.domain(read).as_sort() == Some(Sort::PROCESS) => {
                    let place = terms.binder("p", Domain::sort(Sort::PROCESS));
                    let (there, binders) = (terms.bound(place), [&binders[..], &[place]].concat());
                    let sides = [terms.less(read, there), terms.less(there, read)];
                    ranks.extend(sides.map(|body| Open { binders: binders.clone(), body }));
                    continue;
                }
                // An element of an ordered sort that moves one way, as a version does.
                None if let [sort] = terms.domain(read).sorts[..]
                    && sort != Sort::PROCESS
                    && terms.sorts[sort.0 as usize].is_ordered =>
                {
                    let place = terms.binder("v", Domain::sort(sort));
                    let there = terms.bound(place);
                    let sides = [terms.less(read, there), terms.less(there, read)];
                    let is_missing = terms.is(read, Value::NONE);
                    let sides = [terms.or([is_missing, sides[0]]), sides[1], is_missing, terms.not(is_missing)];
                    let open = |body| Open { binders: terms.free(body).to_vec(), body };
                    ranks.extend(sides.map(open));
                    continue;
                }
                None => {
                    let symbols = terms.domain(read).symbols.clone();
                    for &symbol in
                        symbols.iter().filter(|_| !terms.domain(read).sorts.is_empty() || !is_own).collect::<Vec<_>>()
                    {
                        let has_it = terms.is(read, Value::Symbol(symbol));
                        ranks.extend([has_it, terms.not(has_it)].map(|body| Open { binders: binders.clone(), body }));
                    }
                    continue;
                }
            };
            ranks.extend([read, opposite].map(|body| Open { binders: binders.clone(), body }));
        }
        ranks.extend([features.of_named(terms), features.fronts(terms), features.lags(terms)].concat());
        let ranks = ranks.into_iter().map(|rank| Deduction::Settles { rank, direction: None });
        ranks.chain(self.plain_regions(features, false)).collect()
    }

    /// For each fairness condition: everywhere, and wherever it is enabled. The same at the elements that the formula
    /// names, but at such a process only if it is `for_a_process`, since the views tell that one from the others.
    fn plain_regions(&mut self, features: &Features, for_a_process: bool) -> Vec<Deduction> {
        let (terms, mut deductions) = (&mut self.case.system.terms, Vec::new());
        for (at, condition) in self.case.conditions.iter().enumerate() {
            let binders: Vec<_> = condition.binders.iter().map(|&binder| terms.binder_like(binder)).collect();
            let enabled = Open { binders: condition.binders.clone(), body: condition.enabled }.at(terms, &binders);
            let mut regions = [Term::TRUE].into_iter().chain(enabled.ok().filter(|&it| it != Term::TRUE)).collect_vec();
            if for_a_process || !is_viewed(terms, &binders, features.process) {
                let pairs = named(terms, &binders).into_iter().cartesian_product(regions.clone());
                regions.extend(pairs.map(|(is_named, region)| terms.and([is_named, region])));
            }
            deductions.extend(
                regions
                    .into_iter()
                    .map(|body| Deduction::Neglects { condition: at, region: Open { binders: binders.clone(), body } }),
            );
        }
        deductions
    }

    /// Ranks that let something travel along the line, or along a part of the ring.
    fn travelling(&mut self, features: &Features) -> Vec<Deduction> {
        let (conditions, mut deductions) =
            ([features.conditions(self.case), features.tokens(self.case)].concat(), Vec::new());
        let (loads, terms) = (features.loads(self.case), &mut self.case.system.terms);
        let numbers =
            features.own.iter().copied().filter(|&it| terms.domain(it).as_range().is_some()).collect::<Vec<_>>();
        let stretches = features.stretches(terms);
        // The checker follows a rank with quantifiers less easily, so it is tried on no stretch before the others.
        let (plain, rich): (Vec<Term>, Vec<Term>) =
            conditions.iter().chain(&numbers).partition(|&&it| terms.size(it) < 1 << 4);
        for (parts, &stretch) in [plain, rich].iter().flat_map(|parts| stretches.iter().map(move |it| (parts, it))) {
            for &part in parts {
                let nothing = if terms.is_boolean(part) { Term::FALSE } else { terms.number(0) };
                let rank = Open { binders: vec![features.process], body: terms.ite(stretch, part, nothing) };
                let directions = [Direction::FromLeft, Direction::FromRight];
                deductions.extend(
                    directions.map(|direction| Deduction::Settles { rank: rank.clone(), direction: Some(direction) }),
                );
            }
        }
        for (body, direction) in loads.into_iter().cartesian_product([Direction::FromLeft, Direction::FromRight]) {
            deductions.push(Deduction::Settles {
                rank: Open { binders: vec![features.process], body },
                direction: Some(direction),
            });
        }
        deductions
    }

    /// For each fairness condition, the region in which it is enabled but each of its steps would change a rank
    /// that has settled.
    fn stalled(&mut self) -> Vec<Deduction> {
        let (limit, case, mut steps) = (Limit::new(self.case), &mut *self.case, Vec::new());
        for rule in 0..case.system.rules.len() {
            let ranks = self.found.iter().filter(|it| matches!(it, Deduction::Settles { .. }));
            let mut parts: Vec<Term> = ranks.flat_map(|it| limit.meaning(case, it, rule)).map(|it| it.1).collect();
            let guard = self.guards.map_or(case.system.rules[rule].guard, |guards| guards[rule]);
            let (terms, rule) = (&mut case.system.terms, &case.system.rules[rule]);
            parts.extend(terms.conjuncts(guard));
            parts.retain(|&part| terms.reads([part]).iter().all(|read| !rule.choices.contains(read)));
            steps.push(terms.and(parts));
        }
        let (terms, mut deductions) = (&mut case.system.terms, Vec::new());
        for (at, condition) in case.conditions.iter().enumerate() {
            let (mut ways, enabling) = (Vec::new(), terms.conjuncts(condition.enabled));
            for ((rule, &fires), &step) in case.system.rules.iter().zip(&condition.fires).zip(&steps) {
                let mut body = terms.and([fires, step]);
                // The process that the condition is about needs no quantifier.
                if let (&Node::Equal(owner, process), [_]) = (terms.node(fires), &condition.binders[..])
                    && let Node::Bound(owner) = *terms.node(owner)
                {
                    body = terms.substitute(body, &[(owner, process)]);
                }
                let mut parts = terms.conjuncts(body);
                parts.retain(|part| !enabling.contains(part));
                let way = Open { binders: rule.parameters.clone(), body: terms.and(parts) };
                let own: Vec<_> = rule.parameters.iter().map(|&parameter| terms.binder_like(parameter)).collect();
                ways.extend(way.at(terms, &own).map(|way| terms.exists(&own, way)));
            }
            let can_fire = terms.or(ways);
            let is_blocked = terms.not(can_fire);
            let region = Open { binders: condition.binders.clone(), body: terms.and([condition.enabled, is_blocked]) };
            let binders: Vec<_> = condition.binders.iter().map(|&binder| terms.binder_like(binder)).collect();
            if is_about_state(terms, region.body)
                && (!self.ranks_first || condition.enabled != Term::TRUE)
                && let Ok(body) = region.at(terms, &binders)
            {
                deductions.push(Deduction::Neglects { condition: at, region: Open { binders, body } });
            }
        }
        deductions
    }

    fn attempt_all(&mut self, deductions: &[Deduction]) -> Result<bool, Stop> {
        deductions.iter().try_fold(false, |is_progress, deduction| Ok(self.attempt(deduction.clone())? | is_progress))
    }

    /// Follows each of some ranks with all the regions that it allows. Between a few numbers, the later ranks would
    /// mostly hold by accident, and hide the need for those regions.
    fn attempt_each(&mut self, ranks: &[Deduction], regions: &[Deduction]) -> Result<bool, Stop> {
        let before = self.found.len();
        for rank in ranks {
            if self.attempt(rank.clone())? {
                while count(&self.left) > 0 && (self.attempt_all(regions)? || self.attempt_stalled()?) {}
            }
        }
        Ok(self.found.len() > before)
    }

    /// The formula's own conditions come first in the list, and need no such region once the groups have one.
    fn attempt_stalled(&mut self) -> Result<bool, Stop> {
        let left = self.left.clone();
        for deduction in self.stalled().into_iter().rev() {
            if let Some(after) = self.deduce(&deduction, &left)?.filter(|after| count(after) < count(&left)) {
                let deduction = self.simplified(deduction, &left, count(&after))?;
                return self.attempt(deduction);
            }
        }
        Ok(false)
    }

    /// A deduction with a shorter region that leaves as few edges. Much of what a guard asks always holds, and most
    /// ranks can change only at the process that moves.
    fn simplified(&mut self, mut deduction: Deduction, left: &[Vec<Edge>], edges: usize) -> Result<Deduction, Stop> {
        'shorter: while let Deduction::Neglects { condition, region } = deduction.clone() {
            for body in shorter(&mut self.case.system.terms, &region) {
                let trial = Deduction::Neglects { condition, region: Open { body, ..region.clone() } };
                if self.deduce(&trial, left)?.is_some_and(|after| count(&after) == edges) {
                    deduction = trial;
                    continue 'shorter;
                }
            }
            break;
        }
        Ok(deduction)
    }

    /// Reads one rank off the views with these features, or before that a region.
    fn attempt_views(&mut self, chosen: &[Term], features: &Features, has_regions: bool) -> Result<bool, Stop> {
        let process = features.process;
        let views = Views::new(self.case, &mut self.instances, &self.left, chosen, process, self.budget)?;
        for condition in (0..self.case.conditions.len()).filter(|_| has_regions) {
            let (terms, binders) = (&mut self.case.system.terms, &self.case.conditions[condition].binders);
            if is_viewed(terms, binders, process)
                && let Some(body) = views.simplest(terms, |views| views.neglected(condition), self.budget)?
            {
                let binders = if binders.is_empty() { terms.free(body).to_vec() } else { vec![process] };
                if self.attempt(Deduction::Neglects { condition, region: Open { binders, body } })? {
                    return Ok(true);
                }
            }
        }
        let Some(body) = views.simplest(&mut self.case.system.terms, Views::heights, self.budget)? else {
            return Ok(false);
        };
        let rank = Open { binders: self.case.system.terms.free(body).to_vec(), body };
        self.attempt(Deduction::Settles { rank, direction: None })
    }

    /// Drops each deduction without which the later ones still remove as many edges.
    fn prune(&mut self) -> Result<(), Stop> {
        let mut stages = vec![self.all.clone()];
        for deduction in self.found.clone() {
            let next = self.deduce(&deduction, &stages[stages.len() - 1])?;
            stages.push(next.unwrap_or_default());
        }
        for at in (0..self.found.len()).rev() {
            let mut edges = stages.drain(at..).next();
            for later in &self.found.clone()[at + 1..] {
                edges = edges.map_or(Ok(None), |edges| self.deduce(later, &edges))?;
            }
            if edges.is_some_and(|edges| count(&edges) == count(&self.left)) {
                self.found.remove(at);
            }
        }
        Ok(())
    }

    /// Deductions that remove all the edges that any can. Where processes have priorities, the one that must move is
    /// often the first of a set that has settled, such as the oldest transaction that is still open.
    fn exhaust(&mut self, hints: &[Deduction]) -> Result<(), Stop> {
        let is_ordered = !self.case.system.symmetric_sorts(self.case.lasting.iter().copied())[0];
        let mut features = Features::new(self.case, is_ordered);
        self.exhaust_with(hints, &features, is_ordered)?;
        if is_ordered && count(&self.left) > 0 && features.add_ends_of_sets(&mut self.case.system.terms, &self.found) {
            self.exhaust_with(hints, &features, is_ordered)?;
        }
        Ok(())
    }

    fn exhaust_with(&mut self, hints: &[Deduction], features: &Features, is_ordered: bool) -> Result<(), Stop> {
        let (plain, travelling) =
            (self.plain(features, is_ordered), if is_ordered { self.travelling(features) } else { Vec::new() });
        let [to_named, distances] = [true, false].map(|has_named_target| {
            let ranks = features.distances(&mut self.case.system.terms, has_named_target);
            ranks.into_iter().map(|rank| Deduction::Settles { rank, direction: None }).collect_vec()
        });
        let regions = if to_named.is_empty() { Vec::new() } else { self.plain_regions(features, true) };
        let Features { shared, own, reached, related, phases, near, .. } = features;
        let is_table = |feature: &&Term| *self.case.system.terms.domain(**feature) != Domain::boolean();
        let mut narrow: Vec<Vec<Term>> =
            shared.iter().chain(own).filter(is_table).map(|&feature| vec![feature]).collect();
        narrow.push([&shared[..], own].concat());
        let (mut wide, mut so_far) = (Vec::new(), [&shared[..], own].concat());
        for more in [&related[..], &[&phases[..], reached].concat(), near].into_iter().filter(|it| !it.is_empty()) {
            so_far.extend(more);
            wide.push(so_far.clone());
        }
        let stated =
            if hints.is_empty() && !self.ranks_first { Vec::new() } else { [&of_monitor(self.case), hints].concat() };
        'progress: while count(&self.left) > 0 {
            // The plain deductions are tried even after progress towards a named number, before any further such rank.
            if self.attempt_all(&stated)? || self.attempt_each(&to_named, &regions)? | self.attempt_all(&plain)? {
                continue;
            }
            // Regions that follow from the ranks are seldom accidents of the samples, unlike those of the views.
            for has_regions in [false, true].into_iter().skip(usize::from(!self.ranks_first)) {
                for (level, chosen) in narrow.iter().chain(&wide).enumerate() {
                    let is_last_narrow = level + 1 == narrow.len();
                    if (is_last_narrow
                        && if has_regions { self.attempt_all(&travelling)? } else { self.attempt_stalled()? })
                        || self.attempt_views(chosen, features, has_regions)?
                        || (is_last_narrow && has_regions && self.attempt_all(&distances)?)
                    {
                        continue 'progress;
                    }
                }
            }
            if self.ranks_first || !self.attempt_stalled()? {
                break;
            }
        }
        Ok(())
    }

    /// What can be deduced, although some steps may still go on for ever, and which of the conditions hold before
    /// each of those steps.
    pub fn partial(mut self, conditions: &[Term]) -> Result<(Vec<Deduction>, Vec<Term>), Stop> {
        self.exhaust(&[])?;
        self.prune()?;
        let mut lasting = conditions.to_vec();
        for (instance, edges) in self.instances.iter_mut().zip(&self.left) {
            for condition in std::mem::take(&mut lasting) {
                let truths = instance.codes(&self.case.system.terms, condition, &[], &[])?;
                lasting.extend(edges.iter().all(|edge| truths[edge.from as usize] == 1).then_some(condition));
            }
        }
        Ok((self.found, lasting))
    }

    /// A rule with a step that contradicts the deduction, and that no deduction so far rules out.
    fn raiser(&mut self, deduction: &Deduction) -> Result<Option<String>, Stop> {
        for (instance, edges) in self.instances.iter_mut().zip(&self.left) {
            for (at, rule) in self.case.system.rules.iter().enumerate() {
                let own: Vec<Edge> = edges.iter().copied().filter(|&edge| instance.rule(edge) == at).collect();
                if instance.deduce(self.case, deduction, &own)?.is_none() {
                    return Ok(Some(rule.name.clone()));
                }
            }
        }
        Ok(None)
    }

    /// Deductions that leave no step. Those of `start` are all kept, since they may be needed only at sizes beyond
    /// the graphs.
    pub fn search(mut self, start: &[Deduction], hints: &[Deduction]) -> Result<Result<Vec<Deduction>, Endless>, Stop> {
        for deduction in start {
            self.attempt(deduction.clone())?;
        }
        (self.all, self.found) = (self.left.clone(), Vec::new());
        self.exhaust(hints)?;
        if let Some((instance, edges)) = self.instances.iter().zip(&self.left).find(|(_, edges)| !edges.is_empty()) {
            let (rule, mut raised) =
                (self.case.system.rules[instance.rule(edges[0])].name.clone(), FxHashMap::default());
            for hint in hints {
                let fate = if matches!(hint, Deduction::Settles { .. }) { Fate::Raised } else { Fate::Left };
                raised.extend(self.raiser(hint)?.map(|rule| (part(hint).body, fate(rule))));
            }
            return Ok(Err(Endless { rule, raised }));
        }
        self.prune()?;
        Ok(Ok([start, &self.found].concat()))
    }
}
