//! What every phase of one check shares: the options, and a place for progress and statistics.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::options::Options;
use crate::portfolio::lock;

/// The sum over all runs of one step.
#[derive(Clone, Debug, Default)]
pub(crate) struct Measure {
    pub step: &'static str,
    pub runs: u64,
    pub time: Duration,
    /// The largest value seen of each named size.
    pub sizes: Vec<(&'static str, u64)>,
}

pub(crate) struct Context<'a> {
    pub options: &'a Options,
    measures: Arc<Mutex<Vec<Measure>>>,
}

impl<'a> Context<'a> {
    pub fn new(options: &'a Options) -> Context<'a> {
        Context { options, measures: Arc::default() }
    }

    /// A context with other options, whose statistics count as these.
    pub fn with<'b>(&self, options: &'b Options) -> Context<'b> {
        Context { options, measures: self.measures.clone() }
    }

    pub fn progress(&self, text: impl FnOnce() -> String) {
        if let Some(progress) = &self.options.progress {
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
