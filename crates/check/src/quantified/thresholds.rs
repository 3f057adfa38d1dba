//! Takes counts over open sorts out of obligations.
//!
//! Each comparison with a count becomes a *threshold*: a new predicate which says that a sum of
//! sizes of sets reaches a bound. All that is known about it are the true facts of
//! [`Thresholds::facts`].

use rustc_hash::FxHashMap;

use super::{Checked, Renaming};
use crate::model::rules::{Arithmetic, Binder, Domain, Kind, Node, Sort, Term, Terms, Value, Var};
use crate::source::Span;

/// A set of at most so many members is spelt out with quantifiers.
const SPELT_OUT: i64 = 3;
/// The most cases into which the finite values in one sum split it.
const MOST_CASES: usize = 4096;

/// Counts, each with a factor, and a constant. A count whose body is true is the size of the sort.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Sum {
    /// Sorted, and no factor is 0.
    counts: Vec<(Term, i64)>,
    constant: i64,
}

impl Sum {
    /// This sum, plus a multiple of another.
    fn plus(&self, factor: i64, other: &Sum) -> Checked<Sum> {
        let add = |own: i64, theirs: i64| {
            let sum = theirs.checked_mul(factor).and_then(|scaled| scaled.checked_add(own));
            sum.filter(|sum| sum.unsigned_abs() < 1 << 24).ok_or("a count is compared with too large a number")
        };
        let mut sum = Sum { counts: self.counts.clone(), constant: add(self.constant, other.constant)? };
        for &(count, theirs) in &other.counts {
            match sum.counts.binary_search_by_key(&count, |(count, _)| *count) {
                Ok(at) => sum.counts[at].1 = add(sum.counts[at].1, theirs)?,
                Err(at) => sum.counts.insert(at, (count, add(0, theirs)?)),
            }
        }
        sum.counts.retain(|(_, factor)| *factor != 0);
        Ok(sum)
    }

    /// Its free binders, sorted.
    fn binders(&self, terms: &Terms) -> Vec<Binder> {
        let mut binders: Vec<Binder> = self.counts.iter().flat_map(|(count, _)| terms.free(*count)).copied().collect();
        binders.sort_unstable();
        binders.dedup();
        binders
    }

    fn constant(constant: i64) -> Sum {
        Sum { counts: Vec::new(), constant }
    }
}

/// A number as sums, each with the condition under which it is that sum.
type Sums = Vec<(Term, Sum)>;

/// That `times` the size of a set is at least `share` times the size of its sort, plus `more`.
struct Bound {
    holds: Term,
    binder: Binder,
    body: Term,
    times: i64,
    share: i64,
    more: i64,
}

#[derive(Default)]
pub(super) struct Thresholds {
    /// Each predicate says that its sum is not negative. Its indices are the sum's free binders.
    predicates: Vec<(Sum, Var, Vec<Binder>)>,
    /// The binder of all counts over a sort, so that equal sets are equal terms.
    members: FxHashMap<Sort, Binder>,
    /// The free binders of those sums, by place and domain.
    indices: FxHashMap<(usize, Domain), Binder>,
    done: FxHashMap<Term, Term>,
}

/// Whether it counts over a sort of any size.
pub(super) fn is_open_count(terms: &Terms, term: Term) -> bool {
    let is_open = |sort: &Sort| terms.sorts[sort.0 as usize].fixed.is_none();
    matches!(terms.node(term), Node::Count(binder, _) if terms.binder_domain(*binder).sorts.iter().any(is_open))
}

/// Whether a number depends on such a count, other than through a condition.
fn has_count(terms: &Terms, term: Term) -> bool {
    let (mut open, mut seen) = (vec![term], rustc_hash::FxHashSet::default());
    while let Some(term) = open.pop() {
        if is_open_count(terms, term) {
            return true;
        }
        open.extend(terms.node(term).operands().into_iter().filter(|&it| !terms.is_boolean(it) && seen.insert(it)));
    }
    false
}

impl Thresholds {
    pub fn eliminate(&mut self, terms: &mut Terms, term: Term) -> Checked<Term> {
        let (mut done, mut failure) = (std::mem::take(&mut self.done), None);
        let result = terms.rewrite(term, &mut done, &mut |terms, term, operands| {
            let term = terms.with_operands(term, operands);
            self.comparison(terms, term).unwrap_or_else(|reason| {
                failure = Some(reason);
                term
            })
        });
        self.done = done;
        failure.map_or(Ok(result), Err)
    }

    fn comparison(&mut self, terms: &mut Terms, term: Term) -> Checked<Term> {
        let node = terms.node(term).clone();
        if !terms.is_boolean(term) || !node.operands().iter().any(|&it| !terms.is_boolean(it) && has_count(terms, it)) {
            return Ok(term);
        }
        let outside = match node {
            Node::Less(left, right) => return self.less(terms, left, right),
            Node::Equal(left, right) => [self.less(terms, left, right)?, self.less(terms, right, left)?],
            Node::In(number, domain) if domain.numbers.is_some() => {
                let [least, greatest] =
                    domain.numbers.map_or([0; 2], <[i64; 2]>::from).map(|bound| terms.number(bound));
                [self.less(terms, number, least)?, self.less(terms, greatest, number)?]
            }
            _ => return Err("a count is used where quantified lemmas cannot follow it".to_owned()),
        };
        let outside = terms.or(outside);
        Ok(terms.not(outside))
    }

    fn less(&mut self, terms: &mut Terms, left: Term, right: Term) -> Checked<Term> {
        // A quotient of naturals is moved to the other side: `a / k < b` is `a < k * b`, and
        // `a < b / k` is `k * a + k - 1 < b`. A summand beside it moves first.
        let (mut sides, mut factors, mut slack) = ([left, right], [1, 1], -1);
        for own in 0..2 {
            let (quotient, summand) = match *terms.node(sides[own]) {
                Node::Arithmetic(Arithmetic::Add, quotient, summand) => (quotient, Some(summand)),
                _ => (sides[own], None),
            };
            if let Node::Arithmetic(Arithmetic::Divide, dividend, divisor) = *terms.node(quotient)
                && let Some(Value::Number(divisor @ 1..1024)) = terms.value(divisor)
                && terms.domain(dividend).as_range().is_some_and(|(least, _)| least >= 0)
                && has_count(terms, dividend)
                && factors == [1, 1]
            {
                let other = sides[1 - own];
                sides[1 - own] = summand.map_or(other, |it| terms.arithmetic(Arithmetic::Subtract, other, it));
                (sides[own], factors[1 - own]) = (dividend, divisor);
                slack = if own == 0 { -1 } else { -divisor };
            }
        }
        let (left, right) = (self.sums(terms, sides[0])?, self.sums(terms, sides[1])?);
        let difference =
            |left: &Sum, right: &Sum| Sum::constant(slack).plus(factors[1], right)?.plus(-factors[0], left);
        let mut ways = Vec::new();
        for (condition, sum) in combine(terms, &left, &right, difference)? {
            let reached = self.reached(terms, &sum)?;
            ways.push(terms.and([condition, reached]));
        }
        Ok(terms.or(ways))
    }

    /// That a sum is not negative. Sums that differ only in the names of their binders share a predicate.
    fn reached(&mut self, terms: &mut Terms, sum: &Sum) -> Checked<Term> {
        let (mut there, mut back) = (Vec::new(), Vec::new());
        for (at, binder) in sum.binders(terms).into_iter().enumerate() {
            let key = (at, terms.binder_domain(binder).clone());
            let index = *self.indices.entry(key).or_insert_with(|| terms.binder_like(binder));
            there.push((binder, terms.bound(index)));
            back.push((index, terms.bound(binder)));
        }
        let mut renamed = Sum::constant(sum.constant);
        for &(count, factor) in &sum.counts {
            renamed = renamed.plus(factor, &Sum { counts: vec![(terms.substitute(count, &there), 1)], constant: 0 })?;
        }
        let holds = self.predicate(terms, renamed);
        Ok(terms.substitute(holds, &back))
    }

    fn predicate(&mut self, terms: &mut Terms, sum: Sum) -> Term {
        let known = self.predicates.iter().position(|(other, ..)| *other == sum);
        if sum.counts.is_empty() || (sum.constant >= 0 && sum.counts.iter().all(|(_, factor)| *factor > 0)) {
            return Terms::truth(sum.constant >= 0);
        }
        if sum.counts[0].1 < 0 {
            // Of a sum and its opposite, one predicate serves both.
            let counts = sum.counts.iter().map(|&(count, factor)| (count, -factor)).collect();
            let opposite = self.predicate(terms, Sum { counts, constant: -1 - sum.constant });
            return terms.not(opposite);
        }
        let at = known.unwrap_or_else(|| {
            let binders = sum.binders(terms);
            let indices: Vec<Domain> = binders.iter().map(|&binder| terms.binder_domain(binder).clone()).collect();
            let name = format!("#threshold{}", self.predicates.len());
            let variable = terms.add_variable(&name, &indices, Domain::boolean(), Kind::Hidden, Span::default());
            self.predicates.push((sum, variable, binders));
            self.predicates.len() - 1
        });
        let (_, variable, binders) = &self.predicates[at];
        let arguments: Vec<Term> = binders.iter().map(|&binder| terms.bound(binder)).collect();
        terms.read(*variable, 0, &arguments)
    }

    fn sums(&mut self, terms: &mut Terms, term: Term) -> Checked<Sums> {
        let unfit = || "quantified lemmas cover only linear comparisons of counts".to_owned();
        let (least, greatest) = terms.domain(term).as_range().ok_or_else(unfit)?;
        match *terms.node(term) {
            _ if !has_count(terms, term) && greatest.abs_diff(least) < MOST_CASES as u64 => Ok((least..=greatest)
                .map(|number| (terms.is(term, Value::Number(number)), Sum::constant(number)))
                .collect()),
            Node::Count(binder, body) => {
                let sort = terms.binder_domain(binder).as_sort().ok_or_else(unfit)?;
                let member = *self.members.entry(sort).or_insert_with(|| terms.binder("member", Domain::sort(sort)));
                let map = [(binder, terms.bound(member))];
                let body = terms.substitute(body, &map);
                count_sums(terms, member, body, SPELT_OUT)
            }
            Node::If(test, then, otherwise) if terms.size(term) < MOST_CASES as u32 => {
                let mut sums = Sums::new();
                for (condition, branch) in [(test, then), (terms.not(test), otherwise)] {
                    let own = self.sums(terms, branch)?;
                    sums.extend(own.into_iter().map(|(inner, sum)| (terms.and([condition, inner]), sum)));
                }
                Ok(sums)
            }
            Node::Arithmetic(op, left, right) if terms.size(term) < MOST_CASES as u32 => {
                let (left, right) = (self.sums(terms, left)?, self.sums(terms, right)?);
                combine(terms, &left, &right, |left, right| match op {
                    Arithmetic::Add => left.plus(1, right),
                    Arithmetic::Subtract => left.plus(-1, right),
                    Arithmetic::Multiply if left.counts.is_empty() => Sum::default().plus(left.constant, right),
                    Arithmetic::Multiply if right.counts.is_empty() => Sum::default().plus(right.constant, left),
                    _ => Err(unfit()),
                })
            }
            _ => Err(unfit()),
        }
    }

    /// A predicate on one set and its negation, as bounds on the set and its complement, with
    /// fresh binders for the predicate's indices.
    fn bounds(&self, terms: &mut Terms, at: usize) -> Option<(Vec<Binder>, [Bound; 2])> {
        let (sum, variable, binders) = &self.predicates[at];
        let parts = |&(count, factor): &(Term, i64)| match *terms.node(count) {
            Node::Count(binder, body) => Some((binder, body, factor)),
            _ => None,
        };
        let mut parts: Vec<(Binder, Term, i64)> = sum.counts.iter().map(parts).collect::<Option<_>>()?;
        parts.sort_by_key(|&(_, body, _)| body == Term::TRUE);
        let (binder, body, factor, whole) = match parts[..] {
            [(binder, body, factor)] => (binder, body, factor, 0),
            [(binder, body, factor), (other, Term::TRUE, whole)] if other == binder => (binder, body, factor, whole),
            _ => return None,
        };
        let fresh: Vec<Binder> = binders.iter().map(|&binder| terms.binder_like(binder)).collect();
        let arguments: Vec<Term> = fresh.iter().map(|&binder| terms.bound(binder)).collect();
        let body = terms.substitute(body, &binders.iter().copied().zip(arguments.clone()).collect::<Vec<_>>());
        let holds = terms.read(*variable, 0, &arguments);
        let fails = terms.not(holds);
        // From `factor * size + whole * all + constant >= 0`.
        let mut bound = |holds: Term, factor: i64, whole: i64, constant: i64| match factor > 0 {
            true => Bound { holds, binder, body, times: factor, share: -whole, more: -constant },
            false => {
                Bound { holds, binder, body: terms.not(body), times: -factor, share: -whole - factor, more: -constant }
            }
        };
        Some((fresh, [bound(holds, factor, whole, sum.constant), bound(fails, -factor, -whole, -1 - sum.constant)]))
    }

    /// True facts about the thresholds that the terms read, and those in their sets. A set keeps its size when the
    /// processes are renamed, so two sets also meet under each of the renamings.
    pub fn facts(&self, terms: &mut Terms, roots: &[Term], renamings: &[Renaming]) -> Vec<Term> {
        let read = terms.reads(roots.iter().copied());
        let used: Vec<usize> = (0..self.predicates.len()).filter(|&at| read.contains(&self.predicates[at].1)).collect();
        let mut facts = Vec::new();
        for &at in &used {
            let (sum, variable, binders) = &self.predicates[at];
            let arguments: Vec<Term> = binders.iter().map(|&binder| terms.bound(binder)).collect();
            for (other, weaker, _) in used.iter().map(|&other| &self.predicates[other]) {
                if other.counts == sum.counts && other.constant > sum.constant {
                    let (strong, weak) = (terms.read(*variable, 0, &arguments), terms.read(*weaker, 0, &arguments));
                    let follows = terms.implies(strong, weak);
                    facts.push(terms.forall(binders, follows));
                }
            }
            let holds = terms.read(*variable, 0, &arguments);
            facts.extend(compared_sets(terms, sum, holds).map(|fact| terms.forall(binders, fact)));
            let Some((indices, bounds)) = self.bounds(terms, at) else { continue };
            for bound in &bounds {
                let alone = bound.spelt_out(terms);
                let follows = terms.implies(bound.holds, alone);
                facts.push(terms.forall(&indices, follows));
            }
            for &other in used.iter().filter(|&&other| other <= at) {
                let Some((more_indices, others)) = self.bounds(terms, other) else { continue };
                for (left, right) in bounds.iter().flat_map(|left| others.iter().map(move |right| (left, right))) {
                    if left.binder == right.binder && left.must_meet(right.times, right.share, right.more) {
                        let (both, member) = (terms.and([left.holds, right.holds]), terms.bound(left.binder));
                        for renaming in [Renaming::Identity].iter().chain(renamings) {
                            let map = [(left.binder, renaming.apply(terms, member))];
                            let renamed = terms.substitute(left.body, &map);
                            let common = terms.and([renamed, right.body]);
                            let meet = terms.exists(&[left.binder], common);
                            let follows = terms.implies(both, meet);
                            facts.push(terms.forall(&[&indices[..], &more_indices].concat(), follows));
                        }
                    }
                }
            }
        }
        facts
    }
}

/// A true fact about a predicate that compares the sizes of two sets: a proper subset is the smaller one.
fn compared_sets(terms: &mut Terms, sum: &Sum, holds: Term) -> Option<Term> {
    let [(left, 1), (right, -1)] = sum.counts[..] else { return None };
    let (&Node::Count(member, left), &Node::Count(other, right)) = (terms.node(left), terms.node(right)) else {
        return None;
    };
    // The predicate is `|left| - |right| + constant >= 0`. Either it or its negation says that one set is no smaller.
    let (when, large, small, is_strict) = match sum.constant {
        ..0 => (holds, left, right, true),
        0 => (holds, left, right, false),
        1.. => (terms.not(holds), right, left, true),
    };
    let only_in = |terms: &mut Terms, one: Term, other: Term| {
        let outside = terms.not(other);
        let both = terms.and([one, outside]);
        terms.exists(&[member], both)
    };
    let (has_more, lacks_some) = (only_in(terms, large, small), only_in(terms, small, large));
    let premise = terms.and([when, if is_strict { Term::TRUE } else { lacks_some }]);
    let mut facts = vec![terms.implies(premise, has_more)];
    facts.extend((sum.constant == 0).then(|| terms.or([holds, lacks_some])));
    facts.extend((sum.constant == -1).then(|| {
        let is_superset = terms.not(lacks_some);
        let is_proper = terms.and([has_more, is_superset]);
        terms.implies(is_proper, holds)
    }));
    (member == other).then(|| terms.and(facts))
}

impl Bound {
    /// Whether the sizes of this set and one with the other bound add up to more than that of the sort.
    fn must_meet(&self, times: i64, share: i64, more: i64) -> bool {
        let slope = self.share * times + share * self.times - self.times * times;
        slope >= 0 && slope + self.more * times + more * self.times > 0
    }

    /// What the bound says in terms of a few members, or a few that are none.
    fn spelt_out(&self, terms: &mut Terms) -> Term {
        let mut several = |count: i64, is_member: bool| {
            let binders: Vec<Binder> = (0..count).map(|_| terms.binder_like(self.binder)).collect();
            let mut parts = vec![terms.distinct(&binders)];
            for &binder in &binders {
                let map = [(self.binder, terms.bound(binder))];
                let body = terms.substitute(self.body, &map);
                parts.push(terms.signed(body, is_member));
            }
            let all = terms.and(parts);
            terms.exists(&binders, all)
        };
        // A sort has at least one element, which gives the least number of members.
        let members =
            if self.share >= 0 { (self.share + self.more + self.times - 1).div_euclid(self.times) } else { 0 };
        let some = several(members.clamp(0, SPELT_OUT), true);
        let others = if self.share >= self.times { (-self.more).div_euclid(self.times) } else { SPELT_OUT };
        let too_many = if others < SPELT_OUT { several((others + 1).max(0), false) } else { Term::FALSE };
        let few = terms.not(too_many);
        terms.and([some, few])
    }
}

fn combine(terms: &mut Terms, left: &Sums, right: &Sums, op: impl Fn(&Sum, &Sum) -> Checked<Sum>) -> Checked<Sums> {
    if left.len() * right.len() > MOST_CASES {
        return Err("a comparison of counts has too many cases".to_owned());
    }
    let pairs = left.iter().flat_map(|left| right.iter().map(move |right| (left, right)));
    pairs.map(|(left, right)| Ok((terms.and([left.0, right.0]), op(&left.1, &right.1)?))).collect()
}

/// A count. Where its body singles out one element, as it does after an assignment, it is the count
/// of the body without that exception, corrected at that element.
fn count_sums(terms: &mut Terms, member: Binder, body: Term, depth: i64) -> Checked<Sums> {
    let own = terms.bound(member);
    let exception = terms.subterms([body]).into_iter().find_map(|test| {
        let Node::Equal(left, right) = *terms.node(test) else { return None };
        let other = if left == own { right } else { left };
        let is_outer = |binder: &Binder| *binder != member && terms.free(body).contains(binder);
        let is_one_point = (left == own || right == own) && terms.free(other).iter().all(is_outer);
        (is_one_point && !terms.binds_any(body, &[&[member], terms.free(other)].concat())).then_some((test, other))
    });
    let Some((test, point)) = exception.filter(|_| depth > 0) else {
        let counts = if body == Term::FALSE { Vec::new() } else { vec![(terms.count(member, body), 1)] };
        return Ok(vec![(Term::TRUE, Sum { counts, constant: 0 })]);
    };
    let usual = terms.rewrite(body, &mut [(test, Term::FALSE)].into_iter().collect(), &mut Terms::with_operands);
    let mut sums = count_sums(terms, member, usual, depth - 1)?;
    for (part, sign) in [(usual, -1), (body, 1)] {
        // A pointer may be empty, and then it singles out nothing.
        let holds = if terms.domain(point) == terms.domain(own) {
            terms.substitute(part, &[(member, point)])
        } else {
            let there = terms.and([test, part]);
            terms.exists(&[member], there)
        };
        let correction = vec![(holds, Sum::constant(sign)), (terms.not(holds), Sum::default())];
        sums = combine(terms, &sums, &correction, |sum, change| sum.plus(1, change))?;
    }
    sums.retain(|(condition, _)| *condition != Term::FALSE);
    Ok(sums)
}
