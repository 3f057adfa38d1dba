//! Feeds bytes to the reader that `HYPERREG_READER` names. One binary serves all, so that it is built once.
#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use hyperreg::report::Witness;
use hyperreg::{Error, ErrorKind, Input, Options, Report, Role, Source};

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("HYPERREG_READER").expect("HYPERREG_READER"));

const INITIAL: &str = "@NFA-explicit\n%Initial a\n%Final a\na 0- a\n";
const STEP: &str = "@NFA-explicit\n%Initial a\n%Final a\na 0-#1- a\na 1-#-0 a\n";
const FORMULA: &str = "forall t1. G F (exists i. p_t1[i])";
const MODEL: &str = "MODULE main\nVAR a : boolean; n : 0..3;\n";

/// The input with this text in its role, and a valid one in each other.
fn input(valid: &[(Role, &str)], roles: &[Role], text: &str) -> Input {
    let others = valid.iter().copied().filter(|(role, _)| !roles.contains(role));
    let all = others.chain(roles.iter().copied().zip(text.splitn(roles.len(), '\x0c')));
    all.fold(Input::new(), |input, (role, text)| input.with(role, Source::new(role.flag(), text)))
}

fn read(text: &str) -> Result<(), Error> {
    use Role::*;
    let mut options = Options::default();
    (options.timeout, options.jobs, options.max_size) = (Some(Duration::from_millis(200)), 1, Some(1));
    let automata = [(InitialConfig, INITIAL), (SystemTransducer, STEP), (SymbolMapping, "p\nq\n"), (Formula, FORMULA)];
    let finite = [(Model, MODEL), (Formula, "forall A. G 1")];
    let input = match READER.as_str() {
        "formula" => input(&automata, &[Formula], text),
        "mata" => input(&automata, &[InitialConfig, SystemTransducer, SymbolMapping], text),
        "protocol" => input(&[], &[Protocol], text),
        "cubicle" => Input::new().with(Protocol, Source::new("fuzzed.cub", text)),
        "murphi" => Input::new().with(Protocol, Source::new("fuzzed.m", text)),
        "mypyvy" => Input::new().with(Protocol, Source::new("fuzzed.pyv", text)),
        "ivy" => Input::new().with(Protocol, Source::new("fuzzed.ivy", text)),
        "blocks" => input(&[], &[Problem], text),
        "hyperltl" => input(&finite, &[Formula], text),
        "smv" | "hoa" | "explicit" | "program" => input(&finite, &[Model], text),
        "advice" => return hyperreg::check(&input(&automata, &[Invariant, Relation], text), &options).map(drop),
        "stored" => {
            let source = Source::new("stored", text);
            let _ = Report::from_json(&source).map(|report| (report.to_string(), report.to_html()));
            return hyperreg::replay(&input(&automata, &[], ""), &options, &Witness::from_itf(&source)?).map(drop);
        }
        other => panic!("there is no reader `{other}`"),
    };
    hyperreg::properties(&input, &options).map(drop)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = read(text) {
        assert_ne!(error.kind, ErrorKind::Internal, "{error}");
        assert!(!error.render().is_empty());
    }
});
