//! What every phase of one check shares: a configuration, and a place for progress and statistics.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::clock::{self, Account, Ledger};
use crate::portfolio::lock;

/// Receives a line of text whenever a check moves on.
#[derive(Clone)]
pub struct Progress(Arc<dyn Fn(&str) + Send + Sync>);

impl Progress {
    /// `show` may be called from any thread.
    pub fn new(show: impl Fn(&str) + Send + Sync + 'static) -> Progress {
        Progress(Arc::new(show))
    }

    /// Passes a line on.
    pub fn show(&self, text: &str) {
        (self.0)(text);
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Progress")
    }
}

/// The sum over all runs of one step.
#[derive(Clone, Debug, Default)]
pub struct Measure {
    pub step: &'static str,
    pub runs: u64,
    pub time: Duration,
    /// The largest value seen of each named size.
    pub sizes: Vec<(&'static str, u64)>,
}

/// `C` is the configuration of a search.
pub struct Context<C> {
    pub config: C,
    progress: Option<Progress>,
    ledger: Arc<Mutex<Ledger>>,
}

impl<C> Context<C> {
    /// A context that shows no progress.
    pub fn new(config: C) -> Context<C> {
        Context { config, progress: None, ledger: Arc::default() }
    }

    pub fn showing(self, progress: Option<Progress>) -> Context<C> {
        Context { progress, ..self }
    }

    /// A context with another configuration, whose progress and statistics count as these.
    pub fn with<D>(&self, config: D) -> Context<D> {
        Context { config, progress: self.progress.clone(), ledger: self.ledger.clone() }
    }

    pub fn progress(&self, text: impl FnOnce() -> String) {
        if let Some(progress) = &self.progress {
            progress.show(&text());
        }
    }

    /// Returns the place of the step.
    fn update(&self, step: &'static str, change: impl FnOnce(&mut Measure)) -> usize {
        let mut ledger = lock(&self.ledger);
        let place = ledger.place(step);
        change(&mut ledger.measures[place]);
        place
    }

    /// Runs a step and adds its part of the wall clock, without the steps inside it and any wait for a turn.
    pub fn timed<T>(&self, step: &'static str, work: impl FnOnce() -> T) -> T {
        let own = Account { ledger: self.ledger.clone(), step: self.update(step, |measure| measure.runs += 1) };
        // A check that a step of another check makes on the side is a part of that step.
        let outer = clock::current().filter(|outer| !Arc::ptr_eq(&outer.ledger, &own.ledger));
        clock::charge(outer.or(Some(own)), work)
    }

    pub fn size(&self, step: &'static str, what: &'static str, size: usize) {
        self.update(step, |measure| match measure.sizes.iter_mut().find(|(name, _)| *name == what) {
            Some((_, largest)) => *largest = (*largest).max(size as u64),
            None => measure.sizes.push((what, size as u64)),
        });
    }

    pub fn measures(&self) -> Vec<Measure> {
        lock(&self.ledger).measures.clone()
    }
}
