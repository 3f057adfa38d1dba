//! What every phase of one check shares: a configuration, and a place for progress and statistics.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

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
    measures: Arc<Mutex<Vec<Measure>>>,
}

impl<C> Context<C> {
    /// A context that shows no progress.
    pub fn new(config: C) -> Context<C> {
        Context { config, progress: None, measures: Arc::default() }
    }

    pub fn showing(self, progress: Option<Progress>) -> Context<C> {
        Context { progress, ..self }
    }

    /// A context with another configuration, whose progress and statistics count as these.
    pub fn with<D>(&self, config: D) -> Context<D> {
        Context { config, progress: self.progress.clone(), measures: self.measures.clone() }
    }

    pub fn progress(&self, text: impl FnOnce() -> String) {
        if let Some(progress) = &self.progress {
            progress.show(&text());
        }
    }

    fn update(&self, step: &'static str, change: impl FnOnce(&mut Measure)) {
        let mut measures = lock(&self.measures);
        let index = measures.iter().position(|measure| measure.step == step).unwrap_or(measures.len());
        if index == measures.len() {
            measures.push(Measure { step, ..Measure::default() });
        }
        change(&mut measures[index]);
    }

    /// Runs a step and adds its wall time, which includes any wait for a turn.
    pub fn timed<T>(&self, step: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.update(step, |measure| {
            measure.runs += 1;
            measure.time += start.elapsed();
        });
        result
    }

    pub fn size(&self, step: &'static str, what: &'static str, size: usize) {
        self.update(step, |measure| match measure.sizes.iter_mut().find(|(name, _)| *name == what) {
            Some((_, largest)) => *largest = (*largest).max(size as u64),
            None => measure.sizes.push((what, size as u64)),
        });
    }

    pub fn measures(&self) -> Vec<Measure> {
        lock(&self.measures).clone()
    }
}
