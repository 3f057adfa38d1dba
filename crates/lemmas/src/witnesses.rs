//! Strategies to try for the existential traces: copy a run, with the changes that the formula asks for.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::agreements::regions;
use super::equations::{Assignment, assignments};
use super::guesses::is_input;
use super::prophecies::flatten;
use super::roles::Roles;
use super::wishes::Wishes;
use super::{aims, pads, replies};
use crate::model::rules::{Binder, Hint, Kind, Node, Side, Sort, Term, Var};
use crate::proof::quantified::{Answer, Open, Product, Renaming, Reply, Strategy};
use crate::tuning;

/// The run that a witness follows.
#[derive(Clone, Copy)]
struct Original<'a> {
    trace: usize,
    renaming: Renaming,
    /// The one role in which processes are renamed, unless it is all.
    role: Option<(&'a Roles, usize)>,
}

impl Original<'_> {
    fn plain(trace: usize) -> Original<'static> {
        Original { trace, renaming: Renaming::Identity, role: None }
    }

    fn renaming_as(&self, role: impl FnOnce(&Roles) -> usize) -> Renaming {
        if self.role.is_none_or(|(roles, only)| role(roles) == only) { self.renaming } else { Renaming::Identity }
    }

    /// The copy of a variable, over its indices.
    fn copy(&self, product: &mut Product, variable: Var) -> Term {
        let (terms, mut arguments) = (&mut product.system.terms, Vec::new());
        for index in terms.variable(variable).indices.clone() {
            let bound = terms.bound(index);
            arguments.push(self.renaming_as(|roles| roles.of_binder(index)).apply(terms, bound));
        }
        let copied = terms.read(product.copies[self.trace][variable.0 as usize], 0, &arguments);
        self.renaming_as(|roles| roles.of_value(variable)).apply(terms, copied)
    }
}

/// The value of a variable over its indices: as assigned, and elsewhere as on the copied trace. `None` if
/// a strategy need not list it.
fn assigned(product: &mut Product, variable: Var, all: &[Assignment], original: Original) -> Option<Open> {
    let (copied, mut body) =
        (Original { role: None, ..original }.copy(product, variable), original.copy(product, variable));
    let terms = &mut product.system.terms;
    let declared = terms.variable(variable).clone();
    let indices: Vec<Term> = declared.indices.iter().map(|&index| terms.bound(index)).collect();
    for assignment in all.iter().rev().filter(|it| it.variable == variable) {
        let (mut map, mut hits) = (Vec::new(), vec![assignment.when]);
        for (&argument, &index) in assignment.arguments.iter().zip(&indices) {
            match *terms.node(argument) {
                Node::Bound(binder)
                    if terms.domain(argument) == terms.domain(index) && map.iter().all(|&(it, _)| it != binder) =>
                {
                    map.push((binder, index))
                }
                _ => hits.push(terms.equal(index, argument)),
            }
        }
        let hit = terms.and(hits);
        let (hit, value) = (terms.substitute(hit, &map), terms.substitute(assignment.value, &map));
        let is_closed =
            [hit, value].iter().all(|&it| terms.free(it).iter().all(|free| declared.indices.contains(free)));
        if is_closed && terms.domain(value).is_within(&declared.domain) {
            body = terms.ite(hit, value, body);
        }
    }
    (body != copied).then(|| Open { binders: declared.indices.to_vec(), body })
}

/// The first values that the initial condition computes from assigned ones.
fn derived(product: &mut Product, given: &[Assignment], original: Original) -> Vec<Assignment> {
    let (mut equations, is_given) = (Vec::new(), |variable: Var| given.iter().any(|it| it.variable == variable));
    for mut part in product.system.terms.conjuncts(product.system.initial) {
        let terms = &product.system.terms;
        while let Node::Forall(_, body) = *terms.node(part) {
            part = body;
        }
        let Node::Equal(left, right) = *terms.node(part) else { continue };
        for (target, value) in [(left, right), (right, left)] {
            if let Node::Read { variable, ref arguments, .. } = *terms.node(target)
                && !is_given(variable)
                && terms.reads([value]).into_iter().any(is_given)
            {
                equations.push(Assignment { variable, arguments: arguments.to_vec(), when: Term::TRUE, value });
            }
        }
    }
    for Assignment { value, .. } in &mut equations {
        let read = product.system.terms.reads([*value]);
        let first = |variable: Var| {
            let own = assigned(product, variable, given, original);
            (variable, own.map_or_else(|| original.copy(product, variable), |it| it.body))
        };
        let firsts: FxHashMap<Var, Term> = read.into_iter().map(first).collect();
        *value = product
            .system
            .terms
            .map_reads(*value, &mut |terms, it, _, arguments| terms.select(it, firsts[&it], arguments));
    }
    equations
}

/// How far a strategy departs from copying.
#[derive(Clone, Copy, PartialEq)]
enum Freedom {
    Copy,
    /// It starts and chooses as the formula asks.
    Adjust,
    /// It also picks choices or idles, so as to keep what the formula asks.
    Idle,
    /// It picks other parameters, so that the variables which start as copies stay so.
    Follow,
    /// It fires any rule to that end.
    Any,
}

fn strategy(product: &mut Product, wishes: &Wishes, trace: usize, original: Original, freedom: Freedom) -> Strategy {
    let is_own =
        |product: &Product, wish: Term| product.reads_before(wish, trace + 1) && !product.reads_before(wish, trace);
    let own = |product: &Product, wishes: &[Term]| -> Vec<Term> {
        wishes
            .iter()
            .flat_map(|&wish| product.system.terms.conjuncts(wish))
            .filter(|&wish| is_own(product, wish))
            .collect()
    };
    let (at_start, always, mut first, mut lasting) =
        (own(product, &wishes.at_start), own(product, &wishes.always), Vec::new(), Vec::new());
    if freedom != Freedom::Copy && product.mirror.is_none() {
        at_start.iter().chain(&always).for_each(|&wish| assignments(product, trace, wish, Term::TRUE, &mut first));
        always.iter().for_each(|&wish| assignments(product, trace, wish, Term::TRUE, &mut lasting));
    }
    first.extend(derived(product, &first, original));
    let (mut start, mut choices) = (Vec::new(), Vec::new());
    for variable in product.copies[0].clone() {
        let declared = product.system.terms.variable(variable).clone();
        start.extend(assigned(product, variable, &first, original).map(|value| (declared.name.clone(), value)));
        // A choice that goes straight into a variable takes the next value that is asked of that variable.
        let (terms, rules) = (&product.system.terms, &product.system.rules);
        let shape = |it: Var| {
            (
                &terms.variable(it).domain,
                terms.variable(it).indices.iter().map(|&index| terms.binder_domain(index)).collect::<Vec<_>>(),
            )
        };
        let mut updates = rules
            .iter()
            .filter(|rule| declared.kind == Kind::Choice && rule.choices.contains(&variable))
            .flat_map(|rule| &rule.updates);
        if let Some(fed) = updates
            .find(|it| shape(it.variable) == shape(variable) && terms.reads([it.value]).contains(&variable))
            .map(|it| it.variable)
            && let Some(value) = assigned(product, fed, &lasting, original)
        {
            choices.push((declared.name, Open { body: product.system.terms.on_trace(value.body, 1), ..value }));
        }
    }
    // A plain copy is always possible, so with nothing to keep it needs no other answers.
    let is_plain = start.is_empty() && choices.is_empty() && original.renaming == Renaming::Identity;
    let steps = own(product, &wishes.steps);
    let answers = match freedom {
        _ if is_plain && ((always.is_empty() && steps.is_empty()) || freedom == Freedom::Follow) => vec![Answer::Same],
        Freedom::Copy | Freedom::Adjust => vec![Answer::Same],
        Freedom::Idle => vec![Answer::Same, Answer::SameProcesses, Answer::Idle],
        // The mirror image of a step to the left is one to the right, for which there is often another rule.
        Freedom::Follow if product.mirror.is_some() => vec![Answer::Same, Answer::OtherRule],
        Freedom::Follow => vec![Answer::Same, Answer::SameRule],
        Freedom::Any => vec![Answer::Same, Answer::SameProcesses, Answer::Idle, Answer::Any],
    };
    let mut kept = always;
    for variable in product.copies[0].clone().into_iter().filter(|_| freedom == Freedom::Follow) {
        let declared = product.system.terms.variable(variable).clone();
        let is_copied = declared.kind == Kind::State && start.iter().all(|(name, _)| *name != declared.name);
        if is_copied && !is_input(&product.system, variable) {
            let (copy, terms) = (original.copy(product, variable), &mut product.system.terms);
            let own = terms.unchanged(product.copies[trace][variable.0 as usize], 0);
            let same = terms.equal(own, copy);
            kept.push(terms.forall(&declared.indices, same));
        }
    }
    let terms = &mut product.system.terms;
    let kept = terms.and(kept);
    let kept = [terms.on_trace(kept, 1)].into_iter().chain(steps);
    let keeps = Open::closed(if answers.len() > 1 { terms.and(kept) } else { Term::TRUE });
    let (terms, mut unexchanged) = (&product.system.terms, Vec::new());
    for (at, rule) in product.system.rules.iter().enumerate().filter(|_| original.role.is_some()) {
        let is_left_alone = |&(_, &parameter): &(usize, &Binder)| {
            terms.binder_domain(parameter).sorts.contains(&Sort::PROCESS)
                && original.renaming_as(|roles| roles.of_binder(parameter)) == Renaming::Identity
        };
        unexchanged.extend(rule.parameters.iter().enumerate().filter(is_left_alone).map(|(place, _)| (at, place)));
    }
    let exchanged = if let Renaming::Exchange(pair) = original.renaming { Some(pair.map(Open::closed)) } else { None };
    let is_mirrored = matches!(original.renaming, Renaming::Mirror(_));
    Strategy {
        exchanged,
        is_mirrored,
        unexchanged,
        start,
        choices,
        keeps,
        ..Strategy::copying(original.trace, answers)
    }
}

/// The variables of a witness of which the formula asks something at every step.
fn observed(product: &Product, wishes: &Wishes, trace: usize) -> Vec<Var> {
    let read = product.system.terms.reads(wishes.always.iter().copied()).into_iter();
    read.filter_map(|it| product.origin(it)).filter(|it| it.1 == trace).map(|it| it.0).collect()
}

fn only_renames(strategy: &Strategy) -> bool {
    let Strategy { unexchanged, start, choices, replies, aims, answers, .. } = strategy;
    replies.is_empty()
        && aims.is_empty()
        && unexchanged.is_empty()
        && start.is_empty()
        && choices.is_empty()
        && *answers == [Answer::Same]
}

/// Whether the body could ask for a mirror image: it names both ends, on which a witness depends.
pub(super) fn suggests_mirror(product: &Product) -> bool {
    let (terms, mut atoms) = (&product.system.terms, Vec::new());
    product.body.visit_atoms(&mut |&atom| atoms.push(atom));
    atoms.retain(|&atom| !product.reads_before(atom, product.universal));
    let all = terms.subterms(atoms);
    [Side::Left, Side::Right]
        .iter()
        .all(|&side| all.iter().any(|&it| *terms.node(it) == Node::End(side, Sort::PROCESS)))
}

/// A strategy for a single witness that may fire any rule.
pub(super) fn free(product: &mut Product, wishes: &Wishes, copies: usize) -> Strategy {
    strategy(product, wishes, product.universal, Original::plain(copies), Freedom::Any)
}

/// That strategy, and equalities with the run that it follows, which it might keep as well.
/// They are excused where the formula no longer asks anything.
pub(super) fn with_equalities(product: &mut Product, copies: usize) -> (Strategy, Vec<Term>) {
    let (wishes, trace, original) = (Wishes::new(product), product.universal, Original::plain(copies));
    let mut excuses = match wishes.always.first().map(|&wish| product.system.terms.node(wish)) {
        Some(Node::Or(parts)) => parts.to_vec(),
        _ => Vec::new(),
    };
    excuses.retain(|&part| product.reads_before(part, trace));
    let (named, mut equalities) = (product.frozen.iter().map(|it| it.1).collect::<Vec<_>>(), Vec::new());
    for variable in product.copies[0].clone() {
        let declared = product.system.terms.variable(variable).clone();
        let (copy, terms) = (original.copy(product, variable), &mut product.system.terms);
        let own = terms.unchanged(product.copies[trace][variable.0 as usize], 0);
        let same = terms.equal(own, copy);
        for region in regions(terms, &declared.indices, &named).into_iter().filter(|_| declared.kind == Kind::State) {
            let there = terms.implies(region, same);
            let there = terms.forall(&declared.indices, there);
            equalities.push(terms.or(excuses.iter().copied().chain([there])));
        }
    }
    (free(product, &wishes, copies), equalities)
}

/// Lists of one strategy for each existential trace, those that the hints ask for first.
pub(super) fn candidates(product: &mut Product, hints: &[Hint]) -> Vec<Vec<Strategy>> {
    let existential = product.universal..product.copies.len();
    if existential.is_empty() {
        return vec![Vec::new()];
    }
    let mut wishes = Wishes::new(product);
    let exchanges = wishes.pairs(product).into_iter().map(Renaming::Exchange);
    let renamings: Vec<Renaming> = match product.mirror {
        Some((image, _)) => vec![Renaming::Mirror(image)],
        None => [Renaming::Identity].into_iter().chain(exchanges).collect(),
    };

    let frozen = |binder: Binder| product.frozen.iter().find(|(it, _)| *it == binder).map(|(_, read)| *read);
    let hinted: Vec<_> = (existential.clone())
        .map(|own| {
            hints.iter().find_map(|hint| match *hint {
                Hint::Witness { trace, copies, exchanged } if trace == own => {
                    let pair = exchanged.and_then(|(first, second)| Some([frozen(first)?, frozen(second)?]));
                    Some((copies, pair.map_or(renamings[0], Renaming::Exchange)))
                }
                _ => None,
            })
        })
        .collect();
    let (mut lists, roles) = (Vec::new(), Roles::new(&product.system));
    let mut single = roles.of_indices(&product.system.terms, &product.copies[0]);
    single.truncate(if single.len() > 1 { tuning::MOST_ROLES } else { 0 });
    // A hinted invariant says how the witness starts and chooses, as the formula does.
    let (mut replies, mut aims) = (Vec::new(), Vec::new());
    for hint in hints {
        match *hint {
            Hint::Start(condition) | Hint::Keep(condition) => {
                let condition = flatten(product, hints, condition);
                let list = if matches!(hint, Hint::Start(_)) { &mut wishes.at_start } else { &mut wishes.always };
                list.insert(0, product.system.terms.closure(condition));
            }
            Hint::Aim { trace, condition } => {
                let condition = flatten(product, hints, condition);
                aims.push((trace, Open::closed(product.system.terms.closure(condition))));
            }
            Hint::Answer { trace, asked, rule, ref binders, when } => {
                let when = Open { binders: binders.clone(), body: flatten(product, hints, when) };
                let (reply, observed) =
                    (Reply { asked, rule, when, choices: Vec::new() }, observed(product, &wishes, trace));
                replies.push((trace, replies::with_choices(product, reply, &observed)));
            }
            _ => {}
        }
    }
    let mut guided = Wishes { always: Vec::new(), ..wishes.clone() };
    for hint in hints {
        if let Hint::Invariant(condition) = *hint {
            let condition = flatten(product, hints, condition);
            guided.always.push(product.system.terms.closure(condition));
        }
    }
    let is_guided = !guided.always.is_empty();
    guided.always.extend(&wishes.always);
    let may_only_copy = !hints.iter().any(|hint| matches!(hint, Hint::Start(_) | Hint::Keep(_)));
    let tries = [(true, &wishes), (true, &guided), (false, &wishes)];
    let is_due = [hinted.iter().any(Option::is_some) || !replies.is_empty() || !aims.is_empty(), is_guided, true];
    for ((follows_hints, wishes), _) in tries.into_iter().zip(is_due).filter(|(_, is_due)| *is_due) {
        // An exchange may be all that the formula asks for. A plain copy seldom is, unless it needs no adjustment.
        let freedoms = [Freedom::Copy, Freedom::Adjust, Freedom::Idle, Freedom::Follow, Freedom::Any, Freedom::Copy];
        for (round, freedom) in freedoms.into_iter().enumerate().filter(|it| it.1 != Freedom::Copy || may_only_copy) {
            let skipped = usize::from(round == 0 && !is_due[0] && renamings[0] == Renaming::Identity);
            for (copies, &renaming) in
                (0..product.universal).flat_map(|copies| renamings[skipped..].iter().map(move |it| (copies, it)))
            {
                for role in [None].into_iter().chain(single.iter().map(|&role| Some((&roles, role)))) {
                    let one = |(trace, hint): (usize, &Option<_>)| {
                        let (copies, renaming) = hint.filter(|_| follows_hints).unwrap_or((copies, renaming));
                        let role = role.filter(|_| matches!(renaming, Renaming::Exchange(_)));
                        let own = replies.iter().filter(|it| follows_hints && it.0 == trace).map(|it| it.1.clone());
                        let original = Original { trace: copies, renaming, role };
                        let aims = aims.iter().filter(|it| follows_hints && it.0 == trace).map(|it| it.1.clone());
                        Strategy {
                            replies: own.collect(),
                            aims: aims.collect(),
                            ..strategy(product, wishes, trace, original, freedom)
                        }
                    };
                    let mut list: Vec<Strategy> = existential.clone().zip(&hinted).map(one).collect();
                    if list.iter().all(|it| only_renames(it) && product.is_symmetry(it.renaming(product))) {
                        list.iter_mut().for_each(|strategy| strategy.answers = vec![Answer::Image]);
                    }
                    lists.extend((!lists.contains(&list)).then_some(list));
                }
            }
        }
    }
    if existential.len() == 1 && product.universal == 1 && product.mirror.is_none() {
        let (trace, mut start) = (existential.start, Vec::new());
        wishes.at_start.iter().for_each(|&wish| assignments(product, trace, wish, Term::TRUE, &mut start));
        let observed = observed(product, &wishes, trace);
        for guess in replies::guessed(product, &start, &observed) {
            let replies = replies.iter().map(|it| it.1.clone()).chain(guess).collect();
            lists.push(vec![Strategy { replies, ..free(product, &wishes, 0) }]);
        }
    }
    if existential.len() == 1 && product.mirror.is_none() {
        for copies in 0..product.universal {
            let adjusted = strategy(product, &wishes, existential.start, Original::plain(copies), Freedom::Adjust);
            lists.extend(pads::flipped(product, &adjusted).into_iter().map(|it| vec![it]));
        }
        for (aims, copies) in aims::guessed(product, &wishes).into_iter().cartesian_product(0..product.universal) {
            lists.push(vec![Strategy {
                aims,
                answers: vec![Answer::Same, Answer::Any],
                ..free(product, &wishes, copies)
            }]);
        }
    }
    lists
}
