//! Runs of a system, as witnesses hold them.

/// One run for each of some traces, all of one shape. `S` is a configuration or a state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Runs<S> {
    /// By trace in prefix order, then by step.
    pub traces: Vec<Vec<S>>,
    /// The step that follows the last; `None` for finite paths.
    pub loop_start: Option<usize>,
}
