mod random;
mod refusals;
mod rumur;
mod sizes;
mod statements;

use hyperreg_model::source::Source;
use hyperreg_testkit::explore;

use super::{Model, Settings, read};

fn declared() -> Settings {
    Settings { declared_sizes: true, keeps_unread: true, ..Settings::default() }
}

#[track_caller]
fn model(text: &str, settings: &Settings) -> Model {
    read(&Source::new("m", text), settings).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// The number of states at the declared sizes, or the name of the check that fails.
#[track_caller]
fn outcome(text: &str) -> Result<u64, String> {
    let model = model(text, &declared());
    explore(&model.system, model.properties.first(), None).into_result()
}
