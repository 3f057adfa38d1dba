//! The literals from which a new cube is chosen. All hold in the state that the cube must contain.

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::{Binder, Node, Side, Sort, Term, Terms, Value, Var};
use itertools::Itertools;

use super::cube::{BOUND, Literal, Plain, Tuple, Variable};
use super::gates::{Bit, TRUE};
use super::implicant::{Implicant, Set, Threshold};
use super::lightest::LARGEST_POOL;
use super::samples::{self, Samples};
use super::tuning;
use super::weights::Weights;
use super::world::Time;
use crate::kinds::Kinds;
use crate::numbers::is_cut;

#[derive(Clone)]
pub(super) struct Entry {
    pub literal: Literal,
    pub weight: u32,
    pub support: u64,
    pub is_quantified: bool,
}

/// It has one variable for each element of the state.
#[derive(Clone)]
pub(super) struct Pool {
    /// By variable.
    pub sorts: Vec<Sort>,
    /// The lightest first.
    pub entries: Vec<Entry>,
    /// For each sort: the bits of its variables, and how many of them a cube may have.
    pub room: Vec<(u64, u32)>,
}

/// Makes pools for one state.
pub(super) struct Gatherer<'a> {
    pub implicant: Implicant<'a>,
    pub weights: &'a mut Weights,
    kinds: &'a Kinds,
    /// By variable.
    elements: Vec<Value>,
    pub sorts: Vec<Sort>,
    pub binders: Vec<Binder>,
    pub tuple: Tuple,
    /// Each with what it weighs more than its atoms.
    pub literals: indexmap::IndexMap<Literal, u32, rustc_hash::FxBuildHasher>,
    /// How many of the implicant's literals are among them.
    taken: usize,
    /// Those of the literals that are of no use in a cube.
    idle: Set<Literal>,
    /// Those that the cube has which the step enters.
    inherited: Set<Literal>,
}

impl<'a> Gatherer<'a> {
    pub fn new(implicant: Implicant<'a>, weights: &'a mut Weights, kinds: &'a Kinds) -> Gatherer<'a> {
        let sorts = (0..implicant.world.sizes().len() as u32).map(Sort);
        let all = sorts.flat_map(|sort| (0..implicant.world.size(sort) as u32).map(move |at| (sort, at)));
        let all = all.sorted_by_key(|&(sort, at)| !implicant.found.named.contains(&Value::Element(sort, at)));
        let (mut elements, mut sorts, mut binders, mut tuple) = (Vec::new(), Vec::new(), Vec::new(), [0; 64]);
        for (sort, at) in all.take(BOUND as usize - 1) {
            tuple[elements.len()] = at as u8;
            elements.push(Value::Element(sort, at));
            sorts.push(sort);
            let problem = &mut *implicant.problem;
            binders.push(problem.atoms.placeholder(&mut problem.terms, sort, at));
        }
        Gatherer {
            implicant,
            weights,
            kinds,
            elements,
            sorts,
            binders,
            tuple,
            literals: <_>::default(),
            taken: 0,
            idle: Set::default(),
            inherited: Set::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.literals.len()
    }

    /// The variables of the elements that the step singles out come first.
    pub fn named(&self) -> usize {
        self.implicant.found.named.len().min(self.elements.len())
    }

    /// A condition on placeholders. Any other binder in it is the bound one.
    pub fn plain(&mut self, condition: Term) -> Option<Plain> {
        let problem = &mut *self.implicant.problem;
        let is_known = |it: &Binder| self.binders.contains(it) || problem.atoms.element(*it).is_none();
        if !problem.terms.free(condition).iter().all(is_known) || problem.terms.value(condition).is_some() {
            return None;
        }
        let variable = |binder| self.binders.iter().position(|&it| it == binder).map_or(BOUND, |at| at as Variable);
        Some(problem.atoms.plain(&mut problem.terms, condition, variable))
    }

    /// Takes in the literals that the implicant has found since the last call.
    pub fn take_literals(&mut self, surcharge: u32) {
        while let Some(&literal) = self.implicant.found.literals.get_index(self.taken) {
            self.taken += 1;
            if let Some(plain) = self.plain(literal) {
                let is_instance = self.implicant.found.instances.contains(&(self.taken - 1));
                self.literals.entry(Literal::Plain(plain)).or_insert(if is_instance {
                    tuning::SURCHARGE_OF_INSTANCE
                } else {
                    surcharge
                });
            }
        }
    }

    /// Takes in a literal of another cube if it holds with these elements for that cube's variables.
    pub fn take_over(&mut self, literal: &Literal, elements: &[Value]) -> Result<(), Stop> {
        let mut literal = literal.clone();
        let variable = |old: Variable| self.elements.iter().position(|&it| it == elements[old as usize]);
        literal.rename(|old| variable(old).unwrap_or(0) as Variable);
        let bit = self.implicant.world.literal(self.implicant.problem, &literal, &self.tuple, Time::Now)?;
        if bit > TRUE && self.implicant.world.holds(bit) {
            self.inherited.insert(literal.clone());
            self.literals.insert(literal, 0);
        }
        Ok(())
    }

    /// The pairs of variables of one sort among these, each as a condition on the earlier element and the later one.
    fn pairs(
        &mut self,
        support: u64,
        mut relate: impl FnMut(&mut Terms, Sort, [Term; 2]) -> Option<Term>,
    ) -> Vec<Literal> {
        let mut literals = Vec::new();
        for (one, other) in (0..self.elements.len()).filter(|at| support >> at & 1 == 1).tuple_combinations() {
            let (sort, terms) = (self.sorts[one], &mut self.implicant.problem.terms);
            if sort == self.sorts[other] {
                let pair = if self.tuple[one] < self.tuple[other] { [one, other] } else { [other, one] };
                let pair = pair.map(|at| terms.bound(self.binders[at]));
                literals.extend(relate(terms, sort, pair).and_then(|it| self.plain(it)).map(Literal::Plain));
            }
        }
        literals
    }

    /// That these variables differ.
    pub fn differences(&mut self, support: u64) -> Vec<Literal> {
        self.pairs(support, |terms, _, [one, other]| Some(terms.differ(one, other)))
    }

    /// Adds the order of the elements, in each sort that is not symmetric.
    pub fn order_elements(&mut self, is_symmetric: &[bool]) {
        let less = |terms: &mut Terms, sort: Sort, [one, other]: [Term; 2]| {
            (!is_symmetric[sort.0 as usize]).then(|| terms.less(one, other))
        };
        let order = self.pairs(u64::MAX, less);
        self.literals.extend(order.into_iter().map(|literal| (literal, 0)));
    }

    /// What the state says of the named elements, whether or not the step depends on it.
    pub fn describe_state(
        &mut self,
        is_wanted: impl Fn(&Weights, Var) -> bool,
        surcharge: u32,
        twins: &[(Var, Var)],
        has_ends: bool,
    ) -> Result<(), Stop> {
        // An element that a quantifier has met may matter too, such as one in two quorums.
        let met = self.literals.keys().fold(0, |all, literal| all | literal.support());
        let wanted = (0..self.elements.len()).filter(|&at| at < self.named() || met >> at & 1 == 1);
        let binders: Vec<Binder> = wanted.map(|at| self.binders[at]).collect();
        let strangers = self.binders[self.named()..].to_vec();
        let terms = &mut self.implicant.problem.terms;
        let names: Vec<Term> = binders.into_iter().map(|binder| terms.bound(binder)).collect();
        let (mut atoms, mut numbers) = (Vec::new(), Vec::new());
        for variable in terms
            .state_variables()
            .filter(|&it| is_wanted(self.weights, it) && !self.weights.is_unused(it))
            .collect_vec()
        {
            let terms = &mut self.implicant.problem.terms;
            let indices = terms.variable(variable).indices.clone();
            let mut of_index = |index: Binder| {
                let domain = terms.binder_domain(index).clone();
                let fits = |&name: &Term| match terms.domain(name) {
                    own if is_cut(own) => {
                        is_cut(&domain) && self.kinds.fits(terms, name, index, &self.implicant.found.kinds)
                    }
                    own => own.is_within(&domain),
                };
                let mut own = names.iter().copied().filter(fits).collect_vec();
                let spelt = if is_cut(&domain) { domain.without_numbers() } else { domain };
                own.extend(spelt.constants().take(tuning::MOST_SPELT_VALUES).map(|it| terms.constant(it)));
                own
            };
            let tuples =
                indices.iter().map(|&index| of_index(index)).collect_vec().into_iter().multi_cartesian_product();
            for arguments in tuples.take(LARGEST_POOL) {
                let read = self.implicant.problem.terms.read(variable, 0, &arguments);
                let free = self.implicant.problem.terms.free(read);
                if free.iter().filter(|it| strangers.contains(it)).count()
                    > usize::from(free.len() == 1 || surcharge > 0)
                {
                    continue;
                }
                let (value, terms) = (self.implicant.evaluate(read)?, &mut self.implicant.problem.terms);
                let domain = terms.domain(read).clone();
                if is_cut(&domain) {
                    numbers.push(read);
                    atoms.extend(domain.without_numbers().constants().take(2).map(|constant| terms.is(read, constant)));
                } else if domain.sorts.is_empty() {
                    atoms.push(terms.is(read, value));
                } else {
                    atoms.extend(names.iter().map(|&name| terms.equal(read, name)));
                    atoms.extend(domain.constants().take(2).map(|constant| terms.is(read, constant)));
                }
                for &(_, twin) in twins.iter().filter(|(first, _)| *first == variable) {
                    let twin = terms.read(twin, 0, &arguments);
                    atoms.push(terms.equal(read, twin));
                }
            }
        }
        let terms = &mut self.implicant.problem.terms;
        for (&name, side) in names.iter().cartesian_product([Side::Left, Side::Right]).filter(|_| has_ends) {
            let end = terms.end(side, Sort::PROCESS);
            atoms.push(terms.equal(end, name));
        }
        for atom in atoms {
            let atom = if let Node::Not(it) = *self.implicant.problem.terms.node(atom) { it } else { atom };
            self.implicant.add(atom)?;
        }
        if !numbers.is_empty() {
            self.implicant.compare_numbers(numbers, self.kinds)?;
        }
        self.take_literals(surcharge);
        self.take_absences(surcharge)
    }

    /// For each quantified condition of the step over this sort, what it says of its element.
    fn sources(&mut self, sort: Sort) -> Vec<Vec<Plain>> {
        let anyone = self.implicant.problem.atoms.anyone(&mut self.implicant.problem.terms, sort);
        let mut sources = Vec::new();
        for mut leaves in self.implicant.found.about_anyone.clone() {
            leaves.retain(|&leaf| self.implicant.problem.terms.free(leaf).contains(&anyone));
            sources.push(leaves.into_iter().filter_map(|leaf| self.plain(leaf)).collect());
        }
        sources
    }

    /// The atoms that could join a clause, because a quantified condition of the step has them beside one of its own.
    pub fn companions(&mut self, sort: Sort, clause: &[Plain]) -> Vec<Plain> {
        let sources = self.sources(sort).into_iter().filter(|source| source.iter().any(|it| clause.contains(it)));
        let (problem, weights) = (&*self.implicant.problem, &mut *self.weights);
        let symbols = clause.iter().map(|plain| weights.symbol(problem, plain)).collect_vec();
        let is_wanted =
            |it: &Plain| !symbols.contains(&weights.symbol(problem, it)) && weights.reads_state(problem, it);
        sources
            .filter(|source| source.len() <= tuning::LONGEST_CLAUSE + 1)
            .flatten()
            .unique()
            .filter(is_wanted)
            .collect()
    }

    /// What may be said of anyone of a sort, each with the elements of which it is true, as a bit for each.
    /// With `implied`, it counts as true only where it is one of those bits.
    fn material(&mut self, sort: Sort, implied: Option<&Set<Bit>>) -> Result<Vec<(Plain, u64)>, Stop> {
        let mut plains: Set<Plain> = self.sources(sort).into_iter().flatten().collect();
        for literal in self.literals.keys() {
            match literal {
                Literal::All(own, clause) => plains.extend(clause.iter().filter(|_| *own == sort).cloned()),
                Literal::Plain(plain) if self.weights.is_simple(self.implicant.problem, plain) => {
                    for &variable in plain.arguments.iter().filter(|&&at| self.sorts[at as usize] == sort) {
                        let arguments =
                            plain.arguments.iter().map(|&at| if at == variable { BOUND } else { at }).collect();
                        plains.insert(Plain { arguments, ..plain.clone() });
                    }
                }
                Literal::Plain(_) => {}
            }
        }
        let (mut material, mut tuple, named) = (Vec::new(), self.tuple, self.named());
        let is_near = |plain: &Plain| plain.arguments.iter().all(|&at| at == BOUND || (at as usize) < named);
        for plain in plains
            .into_iter()
            .filter(is_near)
            .filter(|it| !self.weights.only_names(self.implicant.problem, it))
            .collect_vec()
            .into_iter()
            .take(tuning::MOST_MATERIAL)
        {
            let mut members = 0;
            for element in 0..self.implicant.world.size(sort).min(64) {
                tuple[BOUND as usize] = element as u8;
                let bit = self.implicant.world.plain(self.implicant.problem, &plain, &tuple, Time::Now)?;
                members |= u64::from(implied.map_or_else(|| self.implicant.world.holds(bit), |it| it.contains(&bit)))
                    << element;
            }
            material.extend((members != 0).then_some((plain, members)));
        }
        Ok(material)
    }

    /// The least clauses of up to three atoms on different symbols that are true of enough elements.
    fn clauses(&mut self, material: &[(Plain, u64)], is_enough: &dyn Fn(u64) -> bool) -> Vec<Vec<Plain>> {
        let symbols =
            material.iter().map(|(plain, _)| self.weights.symbol(self.implicant.problem, plain)).collect_vec();
        let (mut found, mut open) = (Vec::new(), vec![(Vec::<usize>::new(), 0)]);
        while let Some((clause, members)) = open.pop() {
            for next in clause.last().map_or(0, |last| last + 1)..material.len() {
                if clause.iter().any(|&at| symbols[at] == symbols[next]) || material[next].1 & !members == 0 {
                    continue;
                }
                let all = members | material[next].1;
                let without = |skipped: usize| {
                    clause.iter().filter(|&&at| at != skipped).fold(material[next].1, |all, &at| all | material[at].1)
                };
                if is_enough(all) && clause.iter().all(|&at| !is_enough(without(at))) {
                    found.push(clause.iter().chain([&next]).map(|&at| material[at].0.clone()).sorted().collect());
                } else if !is_enough(all) && clause.len() + 1 < tuning::LONGEST_CLAUSE {
                    open.push(([&clause[..], &[next]].concat(), all));
                }
            }
        }
        found
    }

    /// Adds the literals that say something of all elements of a sort, or of enough of them to reach a threshold.
    /// With `is_implied`, only those that the other literals imply. The rest are true by chance.
    pub fn quantify(&mut self, is_implied: bool) -> Result<(), Stop> {
        let (mut found, mut implied) = (Vec::new(), Set::from_iter([TRUE]));
        for literal in self.literals.keys().filter(|literal| matches!(literal, Literal::Plain(_))) {
            implied.insert(self.implicant.world.literal(self.implicant.problem, literal, &self.tuple, Time::Now)?);
        }
        let (implied, surcharge) = if is_implied { (Some(&implied), 0) } else { (None, tuning::SURCHARGE_OF_CHANCE) };
        for sort in (0..self.implicant.world.sizes().len() as u32).map(Sort) {
            let (material, size) = (self.material(sort, implied)?, self.implicant.world.size(sort));
            let clauses = self.clauses(&material, &|members| members.count_ones() as usize == size);
            let said = self.sources(sort).concat();
            let has_stranger = self.sorts[self.named()..].contains(&sort);
            for clause in clauses {
                // Where the step names every element, what it says of each seems to be said of all.
                let own = clause.iter().filter(|plain| said.contains(plain)).count();
                let is_doubtful = own == 0 || (own < clause.len() && !has_stranger);
                if own > 0 || !is_implied {
                    found.push((
                        Literal::All(sort, clause),
                        if is_doubtful { tuning::SURCHARGE_OF_CHANCE } else { surcharge },
                    ));
                }
            }
            for threshold in self.implicant.found.thresholds.clone().into_iter().filter(|it| it.sort == sort) {
                found.extend(self.reach(threshold, &material)?.into_iter().map(|literal| (literal, surcharge)));
            }
        }
        found.extend(self.about_pairs(implied)?.into_iter().map(|literal| (literal, surcharge)));
        found.into_iter().for_each(|(literal, surcharge)| _ = self.literals.entry(literal).or_insert(surcharge));
        Ok(())
    }

    /// The atoms that are true of all elements in two of their places.
    fn about_pairs(&mut self, implied: Option<&Set<Bit>>) -> Result<Vec<Literal>, Stop> {
        let (mut patterns, named) = (Set::default(), self.named() as Variable);
        for literal in self.literals.keys() {
            let Literal::Plain(plain) = literal else { continue };
            for (one, other) in (0..plain.arguments.len()).tuple_combinations() {
                let mut pattern = plain.clone();
                (pattern.arguments[one], pattern.arguments[other]) = (BOUND - 1, BOUND);
                let sorts = [one, other].map(|at| self.sorts[plain.arguments[at] as usize]);
                let is_near = pattern.arguments.iter().all(|&at| at < named || at >= BOUND - 1);
                patterns.extend(
                    (is_near && self.weights.is_relation(self.implicant.problem, plain)).then_some((pattern, sorts)),
                );
            }
        }
        let mut literals = Vec::new();
        'patterns: for (pattern, sorts) in patterns {
            let (Implicant { problem, world, .. }, mut tuple) = (&mut self.implicant, self.tuple);
            for (one, other) in (0..world.size(sorts[0])).cartesian_product(0..world.size(sorts[1])) {
                tuple[BOUND as usize - 1..].copy_from_slice(&[one as u8, other as u8]);
                let bit = world.plain(problem, &pattern, &tuple, Time::Now)?;
                if !implied.map_or_else(|| world.holds(bit), |it| it.contains(&bit)) {
                    continue 'patterns;
                }
            }
            let (terms, mut binders) = (&mut problem.terms, self.binders.clone());
            let pair = [problem.atoms.anyone_else(terms, sorts[0]), problem.atoms.anyone(terms, sorts[1])];
            binders.resize(BOUND as usize, pair[0]);
            let body = problem.atoms.plain_term(terms, &pattern, &binders, Some(pair[1]));
            let condition = terms.forall(&pair, body);
            literals.extend(self.plain(condition).map(Literal::Plain));
        }
        Ok(literals)
    }

    /// The least clauses whose counts make a comparison true. If it bounds its count from above, that is the count of
    /// the elements that fail the clause.
    fn reach(&mut self, threshold: Threshold, material: &[(Plain, u64)]) -> Result<Vec<Literal>, Stop> {
        let Threshold { comparison, hole, sort } = threshold;
        let mut holds_with = Vec::new();
        for count in 0..=self.implicant.world.size(sort) {
            let terms = &mut self.implicant.problem.terms;
            let map = [(hole, terms.number(count as i64))];
            let instance = terms.substitute(comparison, &map);
            holds_with.push(self.implicant.evaluate(instance)?.is_true());
        }
        let is_upper_bound = holds_with[0];
        if is_upper_bound {
            holds_with.reverse();
        }
        let mut clauses = self.clauses(material, &|members| holds_with[members.count_ones() as usize]);
        clauses.sort_by_cached_key(|it| (it.len(), Literal::All(sort, it.clone()).support().count_ones()));
        let mut literals = Vec::new();
        for clause in clauses.into_iter().take(tuning::CLAUSES_PER_THRESHOLD) {
            let problem = &mut *self.implicant.problem;
            let terms = &mut problem.terms;
            let anyone = problem.atoms.anyone(terms, sort);
            let ways =
                clause.iter().map(|it| problem.atoms.plain_term(terms, it, &self.binders, Some(anyone))).collect_vec();
            let body = terms.or(ways);
            let body = terms.signed(body, !is_upper_bound);
            let map = [(hole, terms.count(anyone, body))];
            let literal = terms.substitute(comparison, &map);
            if self.implicant.evaluate(literal)?.is_true() {
                literals.extend(self.plain(literal).map(Literal::Plain));
            }
        }
        Ok(literals)
    }

    /// Leaves out each atom that has its truth value in all samples, and so rules none of them out.
    pub fn drop_idle(&mut self, samples: &mut Samples, budget: &Budget) -> Result<(), Stop> {
        let Implicant { problem, world, .. } = &mut self.implicant;
        let mut idle = Vec::new();
        for literal in self.literals.keys() {
            let Literal::Plain(plain) = literal else { continue };
            if !self.weights.can_change(problem, plain) && !samples.telling.contains(&(plain.atom, plain.is_negated)) {
                let opposite = Literal::Plain(Plain { is_negated: !plain.is_negated, ..plain.clone() });
                match samples.hit(problem, world, &samples::order(&self.sorts, [&opposite]), true, budget)? {
                    Some(_) => _ = samples.telling.insert((plain.atom, plain.is_negated)),
                    None => idle.push(literal.clone()),
                }
            }
        }
        self.idle.extend(idle);
        Ok(())
    }

    /// The most promising of the literals so far that read no hidden variable. A cube may have so many variables of each
    /// sort.
    pub fn pool(&mut self, most: &[usize], hidden: &[Var]) -> Pool {
        let (problem, strangers) = (&*self.implicant.problem, u64::MAX << self.named());
        self.literals.retain(|literal, _| {
            hidden.is_empty() || !literal.parts().iter().any(|it| self.weights.reads_any(problem, it, hidden))
        });
        let mut entry = |(literal, surcharge): (&Literal, &u32)| {
            let weight = self.weights.of(problem, literal, &self.sorts) + surcharge;
            let weight =
                if self.inherited.contains(literal) { weight * tuning::PERCENT_OF_INHERITED / 100 } else { weight };
            let is_quantified = !matches!(literal, Literal::Plain(plain) if self.weights.stands_alone(problem, plain));
            Entry { literal: literal.clone(), is_quantified, weight, support: literal.support() }
        };
        let mut entries = self.literals.iter().filter(|it| !self.idle.contains(it.0)).map(&mut entry).collect_vec();
        let promise = |it: &Entry| {
            it.weight
                + tuning::WEIGHT_OF_ELEMENT * (it.support.count_ones() + 2 * (it.support & strangers).count_ones())
        };
        entries.sort_by_key(promise);
        entries.truncate(LARGEST_POOL);
        entries.sort_by_key(|entry| entry.weight);
        let own = |sort: usize| self.sorts.iter().rev().fold(0, |bits, it| 2 * bits + u64::from(it.0 as usize == sort));
        let room = most.iter().enumerate().map(|(sort, &most)| (own(sort), most as u32)).collect();
        Pool { sorts: self.sorts.clone(), entries, room }
    }
}
