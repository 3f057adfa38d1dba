//! Runs tasks side by side until one has an answer.
//!
//! A task gets a thread with its first turn, and only the holders of a turn run. Turns pass by work
//! done and not by time, so with one job the interleaving, and so the answer, is the same in every run.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use hyperreg_budget::{Budget, Stop, address_space};
use hyperreg_model::error::{Error, Failure, Outcome};

use crate::{clock, tuning};

pub struct Task<'a, T> {
    /// Work that the other tasks do before this one starts.
    delay: u64,
    /// This task gets one part in `cost` of the work of a task that costs 1.
    cost: u64,
    /// What so much of its work counts as. It never falls.
    pace: fn(u64) -> u64,
    run: Box<dyn FnOnce(Budget) -> Outcome<Option<T>> + Send + 'a>,
}

impl<'a, T> Task<'a, T> {
    pub fn new(delay: u64, cost: u64, run: impl FnOnce(Budget) -> Outcome<Option<T>> + Send + 'a) -> Self {
        Task { delay, cost, pace: |work| work, run: Box::new(run) }
    }

    /// The same task, with a share that may change as it goes on.
    pub fn at_pace(self, pace: fn(u64) -> u64) -> Self {
        Task { pace, ..self }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U + Send + 'a) -> Task<'a, U>
    where
        T: 'a,
    {
        Task::new(self.delay, self.cost, move |budget| Ok((self.run)(budget)?.map(convert))).at_pace(self.pace)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    Running,
    Ended,
}

struct Seat {
    state: State,
    /// The waiting task with the earliest clock runs next.
    clock: u64,
    spent: u64,
}

struct Table {
    seats: Mutex<Vec<Seat>>,
    /// For each task, and last for the thread that starts them.
    changed: Vec<Condvar>,
    over: AtomicBool,
    jobs: usize,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Table {
    fn deal(&self, seats: &mut [Seat]) {
        let spent: u64 = seats.iter().map(|seat| seat.spent).sum();
        for running in seats.iter().filter(|seat| seat.state == State::Running).count()..self.jobs {
            let waiting = seats.iter_mut().enumerate().filter(|(_, seat)| seat.state == State::Waiting);
            let Some((index, seat)) = waiting.min_by_key(|(_, seat)| seat.clock) else { return };
            let by_delay = if seat.spent == 0 { seat.clock / tuning::SOLO_PART_OF_A_DELAY } else { 0 };
            if running > 0 && spent < seat.clock.clamp(tuning::SOLO_WORK.0, tuning::SOLO_WORK.1).max(by_delay) {
                return;
            }
            seat.state = State::Running;
            let sleeper = if seat.spent == 0 { self.changed.len() - 1 } else { index };
            self.changed[sleeper].notify_one();
        }
    }

    /// Waits for the task's turn, or for the end of the race.
    fn wait(&self, index: usize, seats: MutexGuard<'_, Vec<Seat>>) {
        let idle = |seats: &mut Vec<Seat>| seats[index].state != State::Running && !self.over.load(Relaxed);
        clock::charge(None, || drop(self.changed[index].wait_while(seats, idle)));
    }

    /// The place of one of these tasks that has its first turn; `None` once none will have one.
    fn next_to_start(&self, unstarted: &[usize]) -> Option<usize> {
        let mut seats = lock(&self.seats);
        while !unstarted.is_empty() && !self.over.load(Relaxed) {
            if let Some(at) = unstarted.iter().position(|&index| seats[index].state == State::Running) {
                return Some(at);
            }
            seats = self.changed[seats.len()].wait(seats).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    fn pass(&self, index: usize, spent: u64, clock: u64) {
        let mut seats = lock(&self.seats);
        seats[index] = Seat { state: State::Waiting, clock, spent };
        self.deal(&mut seats);
        self.wait(index, seats);
    }

    fn leave(&self, index: usize, ends_race: bool) {
        let mut seats = lock(&self.seats);
        seats[index].state = State::Ended;
        if ends_race {
            self.over.store(true, Relaxed);
            self.changed.iter().for_each(Condvar::notify_one);
        } else {
            self.deal(&mut seats);
        }
    }
}

fn seat_budget<T>(table: &Arc<Table>, index: usize, task: &Task<T>, parent: &Budget) -> Budget {
    let Task { delay, cost, pace, .. } = *task;
    let (table, turn_ends) = (table.clone(), AtomicU64::new(tuning::FIRST_TURN));
    // A task may have several threads. One of them passes the turn on, and the others wait for it here.
    let passing = Mutex::new(());
    parent.child(move |spent| {
        if spent < turn_ends.load(Relaxed) {
            return !table.over.load(Relaxed);
        }
        let _alone = lock(&passing);
        if spent >= turn_ends.load(Relaxed) {
            table.pass(index, spent, delay + pace(spent) * cost);
            turn_ends.store(spent + (spent / 4).clamp(tuning::FIRST_TURN, 2_000_000), Relaxed);
        }
        !table.over.load(Relaxed)
    })
}

fn caught<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    outcome.unwrap_or_else(|_| Err(Error::internal("a worker panicked").into()))
}

/// A thread with room for recursion over formulas and guards within the stated limits. Under a cap on
/// the address space, the stacks of all tasks must leave most of it free.
pub fn worker() -> std::thread::Builder {
    let stack = address_space().map_or(u64::MAX, |cap| cap / 128).clamp(16 << 20, 64 << 20);
    std::thread::Builder::new().stack_size(stack as usize)
}

thread_local! {
    /// Whether this thread comes from [`spawn`].
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// Starts a thread on which [`with_stack`] needs no further one. Each thread adds a tenth to an easy check.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> std::io::Result<JoinHandle<()>> {
    worker().spawn(move || {
        IS_WORKER.set(true);
        work();
    })
}

/// Runs `work` on a thread whose stack suffices for any input within the limits.
pub fn with_stack<T: Send>(work: impl FnOnce() -> Outcome<T> + Send) -> Outcome<T> {
    if IS_WORKER.get() {
        return caught(work);
    }
    std::thread::scope(|scope| {
        let spawned = worker().spawn_scoped(scope, || caught(work));
        spawned.map_err(|_| Stop::Memory)?.join().map_err(|_| Error::internal("a worker panicked"))?
    })
}

/// The first answer or error of any task; `None` if all gave up. A task that runs out of memory
/// leaves the race to the others.
pub fn race<T: Send>(tasks: Vec<Task<'_, T>>, jobs: usize, budget: &Budget) -> Outcome<Option<T>> {
    let seats = tasks.iter().map(|task| Seat { state: State::Waiting, clock: task.delay, spent: 0 }).collect();
    let changed = (0..=tasks.len()).map(|_| Condvar::new()).collect();
    let table = Arc::new(Table { seats: Mutex::new(seats), changed, over: AtomicBool::new(false), jobs: jobs.max(1) });
    table.deal(&mut lock(&table.seats));
    let (result, out_of_memory) = (Mutex::new(None), AtomicBool::new(false));
    let account = clock::current();
    let play = |index: usize, task: Task<'_, T>| {
        let own = seat_budget(&table, index, &task, budget);
        // Decision diagrams are garbage once a budget has stopped, so nothing computed from them may count.
        let outcome = clock::charge(account.clone(), || caught(|| (task.run)(own.clone())));
        let end = match own.status().map_err(Failure::from).and(outcome) {
            Ok(None) | Err(Failure::Stopped(Stop::Yielded)) => None,
            Err(Failure::Stopped(Stop::Memory)) => {
                out_of_memory.store(true, Relaxed);
                None
            }
            end => Some(end),
        };
        let ends_race = end.is_some() || budget.status().is_err();
        if let Some(end) = end {
            lock(&result).get_or_insert(end);
        }
        table.leave(index, ends_race);
    };
    let start_all = || {
        std::thread::scope(|scope| {
            let (mut unstarted, play): (Vec<_>, _) = (tasks.into_iter().enumerate().collect(), &play);
            while let Some(at) = table.next_to_start(&unstarted.iter().map(|task| task.0).collect::<Vec<_>>()) {
                let (index, task) = unstarted.remove(at);
                if worker().spawn_scoped(scope, move || play(index, task)).is_err() {
                    out_of_memory.store(true, Relaxed);
                    table.leave(index, false);
                }
            }
        })
    };
    clock::charge(None, start_all);
    match result.into_inner().unwrap_or_else(PoisonError::into_inner) {
        Some(end) => end,
        None => {
            budget.check()?;
            if out_of_memory.into_inner() { Err(Stop::Memory.into()) } else { Ok(None) }
        }
    }
}

/// Gives `work` a share of the budget; `None` if that was not enough.
pub fn attempt<T>(budget: &Budget, share: u64, work: impl FnOnce(Budget) -> Outcome<T>) -> Outcome<Option<T>> {
    let own = budget.share(share);
    let outcome = work(own.clone());
    match own.status().map_err(Failure::from).and(outcome) {
        Err(Failure::Stopped(Stop::Yielded)) => budget.check().map(|()| None).map_err(Failure::from),
        outcome => outcome.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Answers after so much work, or gives up then.
    fn task<'a>(delay: u64, work: u64, answer: Option<char>) -> Task<'a, char> {
        Task::new(delay, 1, move |budget| Ok((0..work / 1000).try_for_each(|_| budget.spend(1000)).map(|()| answer)?))
    }

    #[test]
    fn the_task_that_needs_least_work_answers() {
        let tasks = vec![
            task(0, u64::MAX, None),
            task(0, 900_000, Some('a')),
            task(50_000, 100_000, Some('b')),
            task(5_000_000, 0, Some('c')),
        ];
        assert_eq!(race(tasks, 1, &Budget::unlimited()).unwrap(), Some('b'));
    }

    #[test]
    fn a_pace_changes_the_share_of_a_task() {
        let tasks = |pace| vec![task(0, 900_000, Some('a')).at_pace(pace), task(0, 500_000, Some('b'))];
        assert_eq!(race(tasks(|work| work), 1, &Budget::unlimited()).unwrap(), Some('b'));
        assert_eq!(race(tasks(|work| work / 4), 1, &Budget::unlimited()).unwrap(), Some('a'));
    }

    #[test]
    fn late_tasks_run_when_the_others_give_up() {
        for jobs in [1, 3] {
            let tasks = |last| vec![task(0, 2_000_000, None), task(7, 0, None), task(u64::MAX / 2, 30_000, last)];
            assert_eq!(race(tasks(Some('z')), jobs, &Budget::unlimited()).unwrap(), Some('z'));
            assert_eq!(race(tasks(None), jobs, &Budget::unlimited()).unwrap(), None);
        }
    }
}
