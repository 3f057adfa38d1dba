//! Runs of a system, as witnesses hold them.

/// One run for each of some traces, all of one shape. `S` is a configuration or a state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Runs<S> {
    /// By trace in prefix order, then by step.
    pub traces: Vec<Vec<S>>,
    /// The step that follows the last; `None` for finite paths.
    pub loop_start: Option<usize>,
}

impl<S> Runs<S> {
    /// The step after this one, if there is one.
    pub fn after(&self, step: usize) -> Option<usize> {
        if step + 1 < self.traces[0].len() { Some(step + 1) } else { self.loop_start }
    }
}
