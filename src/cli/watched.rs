//! Calls into the library with progress, Ctrl-C and the limits in place, from reading the files on.

use std::sync::{Arc, OnceLock};

use hyperreg::{Error, Input, Options, Overrun, Report, Watchdog};

use super::Console;
use super::arguments::{Inputs, Request};

/// The input unless reading it overran, and the outcome of the work.
fn watch<T: Send + 'static>(
    inputs: &Inputs,
    mut options: Options,
    console: &Console,
    work: impl FnOnce(&Input, &Options) -> Result<T, Error> + Send + 'static,
) -> Result<(Option<Input>, Result<T, Overrun>), Error> {
    console.catch_interrupts();
    console.with_progress(|progress| {
        options.progress = progress;
        let (inputs, read) = (inputs.clone(), Arc::new(OnceLock::new()));
        let kept = read.clone();
        let outcome = Watchdog::start(&options).run(move |options| {
            let input = inputs.read()?;
            work(kept.get_or_init(|| input), options)
        });
        let outcome = match outcome {
            Ok(result) => Ok(result?),
            Err(overrun) => Err(overrun),
        };
        Ok((read.get().cloned(), outcome))
    })
}

/// For work without a verdict, so that a limit is an error.
pub fn run<T: Send + 'static>(
    inputs: &Inputs,
    options: Options,
    console: &Console,
    work: impl FnOnce(&Input, &Options) -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    Ok(watch(inputs, options, console, work)?.1?)
}

/// For work in which a limit is an unknown verdict.
pub fn report(
    inputs: &Inputs,
    options: &Options,
    console: &Console,
    work: impl FnOnce(&Input, &Options) -> Result<Report, Error> + Send + 'static,
) -> Result<(Input, Report), Error> {
    let (input, outcome) = watch(inputs, options.clone(), console, work)?;
    let report = outcome.unwrap_or_else(|overrun| match &input {
        Some(input) => overrun.report(input, options),
        None => without_input(overrun, options),
    });
    Ok((input.unwrap_or_default(), report))
}

/// The report of an overrun whose input is not at hand, so that no command can be suggested.
pub fn without_input(overrun: Overrun, options: &Options) -> Report {
    let mut report = overrun.report(&Input::new(), options);
    report.properties.iter_mut().flat_map(|answer| &mut answer.suggestions).for_each(|next| next.command = None);
    report
}

impl Request {
    /// [`run`] with these flags.
    pub fn run<T: Send + 'static>(
        &self,
        console: &Console,
        work: impl FnOnce(&Input, &Options) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        run(&self.inputs, self.settings.options(console), console, work)
    }
}
