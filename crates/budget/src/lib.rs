//! The one budget of time, memory and work that every long loop consults.
//!
//! A budget that has stopped stays stopped. Work is counted in units of about one operation on a
//! node of a decision diagram, which unlike time is the same from run to run.

#![warn(missing_docs)]

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Why a solver that draws on a budget has no answer.
pub use hyperreg_solvers::Error as SolverError;
use hyperreg_solvers::Interrupt;

/// Why work ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The deadline has passed.
    Timeout,
    /// The process has no room left.
    Memory,
    /// The user asked for it.
    Interrupted,
    /// The share of work for one attempt is used up, or another task has the answer.
    Yielded,
}

impl Stop {
    /// The reason, in words for the user.
    pub fn reason(self) -> &'static str {
        match self {
            Stop::Timeout => "the time limit was reached",
            Stop::Memory => "the memory limit was reached",
            Stop::Interrupted | Stop::Yielded => "interrupted",
        }
    }
}

/// Ends a check early, from any thread. The check then answers UNKNOWN.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Asks every check that holds this handle to stop.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether [`Cancel::cancel`] was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// A handle that is cancelled once the flag is set, for example by a signal handler.
impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Cancel {
        Cancel(flag)
    }
}

struct Limits {
    deadline: Option<Instant>,
    memory: Option<u64>,
    cancel: Cancel,
}

/// Called with the total work so far. It may block, and returns false to stop.
type Hook = Box<dyn Fn(u64) -> bool + Send + Sync>;

struct Account {
    limits: Arc<Limits>,
    parent: Option<Budget>,
    spent: AtomicU64,
    /// The work at which it stops, if that is known beforehand.
    share: OnceLock<u64>,
    stopped: OnceLock<Stop>,
    hook: Option<Hook>,
    /// The parent is charged one part in so many.
    payers: Option<Arc<AtomicU64>>,
}

/// A handle on one account of work. Its clones draw on the same account.
#[derive(Clone)]
pub struct Budget(Arc<Account>);

const WORK_PER_MEMORY_READING: u64 = 1 << 17;

/// The cap on the address space of the process, as `ulimit -v` sets it, where the system tells.
pub fn address_space() -> Option<u64> {
    static CAP: OnceLock<Option<u64>> = OnceLock::new();
    *CAP.get_or_init(|| {
        #[cfg(target_os = "linux")]
        return rustix::process::getrlimit(rustix::process::Resource::As).current;
        #[cfg(not(target_os = "linux"))]
        None
    })
}

/// Whether the process is well past the point where a budget with this limit stops: by a quarter of
/// the limit and at least 16 MiB, or half of the way to the cap on its address space.
pub fn is_far_past(memory: Option<u64>) -> bool {
    let Some(used) = memory_stats::memory_stats() else { return false };
    memory.is_some_and(|limit| used.physical_mem as u64 > limit.saturating_add((limit / 4).max(16 << 20)))
        || address_space().is_some_and(|cap| used.virtual_mem as u64 > cap / 8 * 7)
}

impl Budget {
    /// A budget with these limits on time and on bytes of memory.
    pub fn new(timeout: Option<Duration>, memory: Option<u64>, cancel: Cancel) -> Budget {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Budget::account(Arc::new(Limits { deadline, memory, cancel }), None, None, None)
    }

    /// A budget that never stops.
    pub fn unlimited() -> Budget {
        Budget::new(None, None, Cancel::default())
    }

    fn account(
        limits: Arc<Limits>,
        parent: Option<Budget>,
        hook: Option<Hook>,
        payers: Option<Arc<AtomicU64>>,
    ) -> Budget {
        let (spent, share, stopped) = Default::default();
        Budget(Arc::new(Account { limits, parent, spent, share, stopped, hook, payers }))
    }

    /// A budget that draws on this one and also stops when the hook says so.
    pub fn child(&self, hook: impl Fn(u64) -> bool + Send + Sync + 'static) -> Budget {
        Budget::account(self.0.limits.clone(), Some(self.clone()), Some(Box::new(hook)), None)
    }

    /// A budget for one attempt of at most this much work.
    pub fn share(&self, work: u64) -> Budget {
        let own = self.child(move |spent| spent <= work);
        own.0.share.get_or_init(|| work);
        own
    }

    /// Whether this budget, or one that pays all its work, is a [`Budget::share`] with less work left.
    pub fn ends_before(&self, work: u64) -> bool {
        let Account { share, parent, payers, .. } = &*self.0;
        share.get().is_some_and(|share| share.saturating_sub(self.spent()) < work)
            || payers.is_none() && parent.as_ref().is_some_and(|parent| parent.ends_before(work))
    }

    /// A budget whose work past `cheap` is charged `times` over.
    pub fn steep(&self, cheap: u64, times: u64) -> Budget {
        let (parent, charged) = (self.clone(), AtomicU64::new(cheap));
        self.child(move |spent| {
            let dear = spent.saturating_sub(charged.fetch_max(spent, Relaxed));
            dear == 0 || parent.charge(dear * (times - 1)).is_ok()
        })
    }

    /// A budget for work that so many pay for at the time. This one is charged its part.
    pub fn split_among(&self, payers: Arc<AtomicU64>) -> Budget {
        Budget::account(self.0.limits.clone(), Some(self.clone()), None, Some(payers))
    }

    /// The work so far.
    pub fn spent(&self) -> u64 {
        self.0.spent.load(Relaxed)
    }

    /// Accounts for one round of a loop.
    pub fn check(&self) -> Result<(), Stop> {
        self.spend(4)
    }

    /// Accounts for so much work.
    pub fn spend(&self, work: u64) -> Result<(), Stop> {
        let before = self.0.spent.load(Relaxed);
        self.charge(work)?;
        if before / WORK_PER_MEMORY_READING != (before + work) / WORK_PER_MEMORY_READING {
            self.reserve(0)?;
        }
        Ok(())
    }

    fn charge(&self, work: u64) -> Result<(), Stop> {
        let account = &self.0;
        self.status()?;
        let spent = account.spent.fetch_add(work, Relaxed) + work;
        let outer = match &account.parent {
            Some(parent) => {
                parent.charge(account.payers.as_ref().map_or(work, |it| work.div_ceil(it.load(Relaxed).max(1))))
            }
            None if account.limits.cancel.is_cancelled() => Err(Stop::Interrupted),
            None if account.limits.deadline.is_some_and(|deadline| Instant::now() >= deadline) => Err(Stop::Timeout),
            None => Ok(()),
        };
        match outer {
            Err(stop) => Err(self.stop(stop)),
            Ok(()) if account.hook.as_ref().is_some_and(|hook| !hook(spent)) => Err(self.stop(Stop::Yielded)),
            Ok(()) => Ok(()),
        }
    }

    /// Stops this budget, but not its parent, unless the process has room for so many more bytes.
    pub fn reserve(&self, bytes: usize) -> Result<(), Stop> {
        let Some(used) = memory_stats::memory_stats() else { return Ok(()) };
        let past = |used: usize, limit: Option<u64>| limit.is_some_and(|limit| (used + bytes) as u64 > limit);
        // An allocation past the cap would abort the process, so a quarter of it is kept free.
        let full = past(used.physical_mem, self.0.limits.memory)
            || past(used.virtual_mem, address_space().map(|cap| cap / 4 * 3));
        if full { Err(self.stop(Stop::Memory)) } else { Ok(()) }
    }

    /// Stops this budget, and returns the first reason that it was given.
    pub fn stop(&self, reason: Stop) -> Stop {
        *self.0.stopped.get_or_init(|| reason)
    }

    /// Whether this budget has stopped, at no cost.
    pub fn status(&self) -> Result<(), Stop> {
        self.0.stopped.get().map_or(Ok(()), |&stop| Err(stop))
    }

    /// The hook through which a SAT solver draws on this budget.
    pub fn interrupt(&self) -> Interrupt {
        let budget = self.clone();
        Interrupt::new(move |work| budget.spend(work).is_err(), self.0.limits.deadline)
    }
}
