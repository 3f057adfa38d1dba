//! The results of a suite, as data, as a table and as JUnit XML.

use std::time::Duration;

use hyperreg::{Error, Report};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use schemars::JsonSchema;
use serde::Serialize;

use super::cases::{Case, Expected};

/// One case under one setting.
#[derive(Serialize, JsonSchema)]
pub struct Trial {
    /// The file of the case, and its name there.
    pub case: String,
    /// The engine and the solver, if the command line names them.
    pub setting: String,
    pub expected: Expected,
    pub expected_size: Option<usize>,
    /// Whether every run met the expectation.
    pub met: bool,
    /// Whether the suite ended before this trial did.
    pub skipped: bool,
    /// The wall clock of each timed run.
    pub seconds: Vec<f64>,
    /// The result of the last run.
    pub report: Option<Report>,
    pub error: Option<Error>,
}

/// The result of `suite`.
#[derive(Serialize, JsonSchema)]
pub struct Summary {
    /// The release of hyperreg that ran.
    pub release: &'static str,
    /// Its arguments.
    pub arguments: Vec<String>,
    /// When it started, in RFC 3339.
    pub started: String,
    pub settings: Vec<String>,
    /// How many trials met their expectation.
    pub met: usize,
    /// How many were skipped. The others failed.
    pub skipped: usize,
    /// By case, and then by setting.
    pub trials: Vec<Trial>,
}

impl Trial {
    pub fn new(case: &Case, setting: &str) -> Trial {
        let (setting, seconds) = (setting.to_owned(), Vec::new());
        Trial {
            case: case.name.clone(),
            setting,
            expected: case.expected,
            expected_size: case.size,
            met: false,
            skipped: false,
            seconds,
            report: None,
            error: None,
        }
    }

    fn name(&self) -> String {
        if self.setting.is_empty() { self.case.clone() } else { format!("{} [{}]", self.case, self.setting) }
    }

    fn has_failed(&self) -> bool {
        !self.met && !self.skipped
    }

    fn mark(&self) -> &'static str {
        match (self.met, self.skipped) {
            (true, _) => "ok",
            (_, true) => "skip",
            _ => "FAILED",
        }
    }

    fn median(&self) -> f64 {
        let mut sorted = self.seconds.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.get(sorted.len() / 2).map_or(0.0, |upper| (upper + sorted[(sorted.len() - 1) / 2]) / 2.0)
    }

    fn outcome(&self) -> String {
        match (&self.error, &self.report) {
            (Some(error), _) => format!("error: {error}"),
            (None, report) => report.iter().map(Report::summary).collect::<String>().trim_end().replace('\n', "; "),
        }
    }

    fn complaint(&self) -> String {
        let size = self.expected_size.map(|size| format!(" at size {size}")).unwrap_or_default();
        format!("expected {}{size}, got {}", format!("{:?}", self.expected).to_lowercase(), self.outcome())
    }

    /// All that `check` would have printed.
    pub fn log(&self) -> String {
        let warnings = self.report.iter().flat_map(Report::all_warnings).map(ToString::to_string);
        let report = self.report.iter().map(Report::to_string).chain(warnings);
        let body: String = report.chain(self.error.iter().map(|error| error.render() + "\n")).collect();
        format!("### {}\n{body}\n", self.name())
    }
}

impl Summary {
    pub fn new(trials: Vec<Trial>, settings: Vec<String>, started: jiff::Timestamp) -> Summary {
        Summary {
            release: env!("CARGO_PKG_VERSION"),
            arguments: std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect(),
            started: format!("{started:.0}"),
            met: trials.iter().filter(|trial| trial.met).count(),
            skipped: trials.iter().filter(|trial| trial.skipped).count(),
            settings,
            trials,
        }
    }

    /// A row for each case, with the median seconds of each setting.
    fn table(&self) -> String {
        let width = self.trials.iter().map(|trial| trial.case.chars().count()).max().unwrap_or(0).max(4);
        let row = |mark: &str, name: &str, cells: &mut dyn Iterator<Item = String>, last: &str| {
            let cells: String = cells
                .zip(&self.settings)
                .map(|(cell, setting)| format!("  {cell:>0$}", setting.len().max(8)))
                .collect();
            format!("{mark:6}  {name:width$}{cells}  {last}").trim_end().to_owned() + "\n"
        };
        let heading = |setting: &String| if setting.is_empty() { "seconds".to_owned() } else { setting.clone() };
        let (mut text, mut totals) =
            (row("", "case", &mut self.settings.iter().map(heading), "verdict"), vec![0.0; self.settings.len()]);
        for trials in self.trials.chunks(self.settings.len()) {
            let cell = |trial: &Trial| {
                if trial.met || trials.len() == 1 {
                    format!("{:.3}", trial.median())
                } else {
                    trial.mark().to_lowercase()
                }
            };
            let shown = trials.iter().min_by_key(|trial| (trial.met, trial.skipped)).unwrap_or(&trials[0]);
            text += &row(shown.mark(), &shown.case, &mut trials.iter().map(cell), &shown.outcome());
            totals.iter_mut().zip(trials).for_each(|(total, trial)| *total += trial.median());
        }
        text + &row("", "sum", &mut totals.iter().map(|total| format!("{total:.3}")), "") + "\n"
    }

    pub fn failures(&self) -> impl Iterator<Item = &Trial> {
        self.trials.iter().filter(|trial| trial.has_failed())
    }

    pub fn text(&self, quiet: bool) -> String {
        let mut text = if quiet { String::new() } else { self.table() };
        text.extend(self.failures().map(|trial| format!("FAILED {}: {}\n", trial.name(), trial.complaint())));
        let skipped = if self.skipped > 0 { format!(", {} skipped", self.skipped) } else { String::new() };
        text + &format!("{} passed, {} failed{skipped}\n", self.met, self.failures().count())
    }

    pub fn junit(&self) -> Result<String, Error> {
        let mut suite = TestSuite::new("hyperreg");
        for trial in &self.trials {
            let kind = if trial.error.is_some() { NonSuccessKind::Error } else { NonSuccessKind::Failure };
            let mut status = if trial.met { TestCaseStatus::success() } else { TestCaseStatus::non_success(kind) };
            status.set_message(trial.complaint()).set_description(trial.log());
            if trial.skipped {
                status = TestCaseStatus::skipped();
                status.set_message("the suite ended before this case did");
            }
            let mut case = TestCase::new(trial.name(), status);
            case.set_classname("hyperreg").set_time(Duration::from_secs_f64(trial.median()));
            suite.add_test_case(case);
        }
        crate::cli::junit::document(suite)
    }
}
