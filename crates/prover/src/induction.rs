//! Sets on which a search suggests an induction.

use hyperreg_check::quantified::logic::Op;
use hyperreg_check::quantified::{Direction, Halt, Line, Open, Parts, Session};
use itertools::Itertools;
use serde::Deserialize;

use crate::candidate::Candidate;

/// A set of elements. If it has a member, it has a first one in this direction.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Extreme {
    pub set: Open,
    pub direction: Direction,
    /// That one element is to the left of another, in place of `<`.
    #[serde(default)]
    pub order: Option<Open>,
}

impl Parts for Extreme {
    fn parts(&mut self) -> Vec<&mut Open> {
        self.order.iter_mut().chain([&mut self.set]).collect()
    }
}

impl Extreme {
    pub(crate) fn line(&self, session: &mut Session) -> Result<Line, Halt> {
        let &[binder] = &self.set.binders[..] else { return Err("a set needs one binder".into()) };
        let (domain, integers) = (session.goals().terms.binder_domain(binder), session.logic().integers());
        let sort = domain.as_sort().or(domain.as_range().map(|_| integers)).ok_or("a set needs a sort")?;
        let (set, order) = (session.lower(&self.set)?, self.order.as_ref().map(|it| session.lower(it)).transpose()?);
        let logic = session.logic_mut();
        let mut pair = [logic.make(Op::Bound(1, sort), &[])?, logic.make(Op::Bound(0, sort), &[])?];
        if self.direction == Direction::FromRight {
            pair.reverse();
        }
        let order = match order {
            Some(order) => logic.substitute(order, &pair)?,
            None if sort == integers => logic.make(Op::NonNegative([-1, 1, -1].into()), &pair)?,
            None => logic.make(Op::Less, &pair)?,
        };
        Ok(Line::Least { sort, set, order })
    }
}

/// How well a [`Line::Least`] fits the way in which a candidate grows. A goal that needs it has each member of the set
/// call for one that comes before it. So a pair of members counts for the line if the one that was named later comes
/// first, and against it if the other does.
pub(crate) fn fit(line: &Line, candidate: &mut Candidate) -> i64 {
    let &Line::Least { sort, set, order } = line else { return 0 };
    if sort == candidate.logic.integers() {
        return 0;
    }
    let generations = candidate.elements[sort.0 as usize].iter().map(|it| it.place.generation).zip(0..).sorted();
    let members = generations.filter(|&(_, element)| candidate.evaluate(set, &[element]) == 1).collect_vec();
    let pairs = members.into_iter().tuple_combinations().filter(|(early, late)| early.0 < late.0);
    let mut precedes = |pair: [u32; 2]| i64::from(candidate.evaluate(order, &pair) == 1);
    pairs.map(|((_, early), (_, late))| precedes([late, early]) - precedes([early, late])).sum()
}
