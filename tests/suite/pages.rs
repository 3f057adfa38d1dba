//! The HTML report, in a real browser.

use serde_json::{Value, json};

use crate::fixtures::{LINE, sandbox};
use crate::support::{Sandbox, has_python_module, has_tool, judge};

/// The values that the actions of `tests/judges/browser.py` read, or `None` without a browser.
fn browse(sandbox: &Sandbox, actions: impl IntoIterator<Item = Value>) -> Option<Vec<Value>> {
    let actions = Value::from_iter(actions).to_string();
    let run = || sandbox.tool("python3", &[&judge("browser.py"), &actions]).exits(0).json();
    (has_tool("chromium") && has_python_module("playwright")).then(|| serde_json::from_value(run()).unwrap())
}

fn open(width: u32) -> Value {
    json!(["open", "page.html", width])
}

fn press(key: &str) -> Value {
    json!(["press", key])
}

fn read(expression: &str) -> Value {
    json!(["read", expression])
}

/// The texts of those elements that the reader sees whole: in the window, and neither scrolled away nor covered.
fn seen(selector: &str) -> Value {
    read(&format!(
        "[...document.querySelectorAll('{selector}')].filter((node) => {{
            const {{ left, right, top, bottom }} = node.getBoundingClientRect();
            return [[left + 3, top + 3], [right - 3, bottom - 3]].every((at) => node.contains(document.elementFromPoint(...at)));
        }}).map((node) => node.textContent)"
    ))
}

/// The texts of those elements that are not folded away.
fn texts(selector: &str) -> Value {
    read(&format!(
        "[...document.querySelectorAll('{selector}')].filter((node) => node.checkVisibility()).map((node) => node.textContent.trim())"
    ))
}

const STAGES: usize = 24;

/// A path of many steps, each of which sets a variable of its own. Nothing touches `spare` and `unused`, and the
/// variable that fails is declared last.
fn wide() -> Sandbox {
    let stage = |k: usize| {
        format!(
            "shared reached_stage_{k}: bool = false\n\
             rule advance_{k}(i) when stage = {k} & allowed {{ stage := {}; reached_stage_{k} := true }}\n",
            k + 1
        )
    };
    let protocol = format!(
        "shared spare, unused: bool = false\nshared allowed: bool = true\nshared stage: 0..{STAGES} = 0\n{}\
         var alarm: bool = false\nrule ring_bell(i) when stage = {STAGES} {{ alarm[i] := true }}\nfinal true\n\
         property quiet: always(!alarm[i])\n",
        (0..STAGES).map(stage).collect::<String>()
    );
    let sandbox = Sandbox::with(&[("wide.protocol", &protocol)]);
    sandbox.run("check wide.protocol --html page.html").exits(1);
    sandbox
}

#[test]
fn each_step_of_a_wide_counterexample_has_its_rule_and_the_failing_value_in_view() {
    let scroll = "document.querySelector('.steps').scrollLeft";
    let look = || [".fired", ".changes li", ".watch li", ".current .number", "thead .number"].map(seen);
    let walk = |width| {
        let start = [open(width), json!(["click", "[data-go=start]"]), read(&format!("{scroll} = 500"))];
        let step = move |step| {
            let onward = if step % 2 == 0 { press("ArrowRight") } else { json!(["click", "[data-go=next]"]) };
            // One round trip for each step keeps the test short.
            let all = look().map(|it| it[1].as_str().unwrap().to_owned()).join(", ");
            [onward, read(&format!("[{all}, {scroll}, document.documentElement.scrollWidth <= innerWidth]"))]
        };
        start.into_iter().chain((0..=STAGES).flat_map(step))
    };
    let Some(values) = browse(&wide(), [1280, 390].into_iter().flat_map(walk)) else { return };
    assert_eq!(values.len(), 2 * (STAGES + 2));
    for (k, found) in values.chunks(STAGES + 2).flat_map(|walk| walk[1..].iter().enumerate()) {
        let (rule, changes) = match k {
            STAGES => ("ring_bell(p0)".to_owned(), json!(["alarm[p0]: false → true"])),
            _ => (
                format!("advance_{k}(p0)"),
                json!([format!("stage: {k} → {}", k + 1), format!("reached_stage_{k}: false → true")]),
            ),
        };
        let watched = format!("alarm[p0] = {}", k == STAGES);
        assert_eq!(*found, json!([[rule], changes, [watched], [(k + 1).to_string()], ["step"], 500, true]));
    }
}

#[test]
fn what_matters_comes_first_and_the_keyboard_reaches_the_rest() {
    let focus =
        || read("(({ dataset, className, tagName }) => dataset.go ?? (className || tagName))(document.activeElement)");
    let (output, headings) = (|| texts("output"), || texts("thead th > span"));
    let mut actions = vec![open(390), output(), seen(".failing li"), headings()];
    actions.extend((0..5).flat_map(|_| [press("Tab"), focus()]));
    // No key but left and right is taken from the browser, and in the table not even those.
    actions.push(read(
        "void addEventListener('keydown', (key) => key.defaultPrevented && (document.title += ' ' + key.key))",
    ));
    actions.extend(["ArrowLeft", "ArrowDown", "ArrowUp", "PageDown", "Tab", "ArrowLeft", "ArrowRight"].map(press));
    actions.extend([focus(), output(), read("document.title")]);
    actions.extend([press("Tab"), press("Space"), headings(), press("Tab"), focus()]);
    let Some(values) = browse(&wide(), actions) else { return };
    let stages = (0..STAGES).map(|k| format!("reached_stage_{k}"));
    let mut wanted: Vec<String> = ["alarm", "stage"].map(String::from).into_iter().chain(stages).collect();
    wanted.push("allowed".into());
    assert_eq!((&values[0], &values[2]), (&json!(["Step 25 of 25"]), &json!(wanted)));
    assert_eq!(json!(values[3..8]), json!(["stepper", "start", "back", "next", "failure"]));
    assert_eq!(json!(values[9..12]), json!(["steps", ["Step 24 of 25"], "quiet: VIOLATED – wide.protocol ArrowLeft"]));
    wanted.extend(["spare", "unused"].map(String::from));
    assert_eq!(json!(values[12..]), json!([wanted, "SUMMARY"]));
    assert_eq!(values[1], json!(["alarm[p0] = true"]));
}

#[test]
fn a_pair_marks_single_values_and_steps_round_its_loop_together() {
    let sandbox = Sandbox::with(&[("leaky.protocol", include_str!("../../examples/arbiter/leaky.protocol"))]);
    let report = sandbox.run("check leaky.protocol --property no_leak --html page.html --json").exits(1).json();
    let witness = &report["properties"][0]["witness"];
    let steps = |trace: usize| witness["traces"][trace]["steps"].as_array().unwrap();
    let (last, start) = (steps(0).len() - 1, witness["loop_start"].as_u64().unwrap() as usize);
    let marked = "[...document.querySelectorAll('[data-step=\"0\"] td.differs')].map((cell) =>
        JSON.parse(cell.closest('table').dataset.names)[cell.cellIndex - 1])";
    let mut actions = vec![open(1280), read(marked), texts(".watch li"), json!(["click", "[data-go=start]"])];
    actions.extend((0..last + 2).flat_map(|_| [press("ArrowRight"), seen(".current .rule")]));
    let Some(values) = browse(&sandbox, actions) else { return };
    assert_eq!(values[0], json!(["request[p0]", "request[p0]"]));
    assert_eq!(values[1], json!(["a: grant[p1] = true", "b: grant[p1] = false"]));
    let rule = |trace, step: usize| format!("cycle(p{})", steps(trace)[step]["action"]["processes"][0]);
    let wanted: Vec<Value> = (0..=last).chain([start]).map(|step| json!([rule(0, step), rule(1, step)])).collect();
    assert_eq!(values[2..], wanted);
}

#[test]
fn the_users_text_stays_text() {
    const NAME: &str = "</td><i '\">&amp;";
    let sandbox = sandbox();
    let mut report = sandbox.run("check --protocol lock.protocol --json --html page.html").json();
    let lemmas = sandbox.run("check lock.protocol --property counted --engine lemmas --json").json();
    let one_size = sandbox.run("check lock.protocol --property counted --size 1 --json").json();
    let mut more = [lemmas, one_size].map(|mut other| other["properties"][0].take());
    more[1]["census"]["never_fired"] = json!([""]);
    more[1]["statement"]["axioms"] = json!([""]);
    report["properties"].as_array_mut().unwrap().extend(more);
    fn spoil(value: &mut Value, key: &str) {
        match value {
            Value::Object(fields) => fields.iter_mut().for_each(|(key, value)| spoil(value, key)),
            Value::Array(items) => items.iter_mut().for_each(|item| spoil(item, key)),
            Value::String(text) if !["format", "kind", "verdict", "expected", "name"].contains(&key) => {
                *text = NAME.into()
            }
            _ => {}
        }
    }
    spoil(&mut report, "");
    let quoted = Value::from(NAME).to_string();
    let names = ["pc", "a", "counted", "Steps"]
        .iter()
        .fold(report.to_string(), |json, name| json.replace(&format!("\"{name}\""), &quoted));
    sandbox.write("result.json", &names.replace("\"entries\"", &Value::from(format!("{NAME}2")).to_string()));
    sandbox.run("explain result.json --html page.html --force").exits(0);
    assert!(!sandbox.read("page.html").contains("<i "));
    let queries = ["h2", "td", "th", "svg", "figcaption", "pre", ".fired", ".changes", ".watch", ".statement"];
    let shows = |query| {
        read(&format!("[...document.querySelectorAll('{query}')].some((node) => node.textContent.includes({quoted}))"))
    };
    let actions =
        [open(1280), read("document.querySelectorAll('i').length === 0")].into_iter().chain(queries.map(shows));
    if let Some(values) = browse(&sandbox, actions) {
        assert_eq!(values, vec![json!(true); queries.len() + 1]);
    }
}

#[test]
fn nothing_is_clipped_on_a_phone_or_on_paper() {
    let sandbox = sandbox();
    sandbox.write("mcs.protocol", include_str!("../../examples/mcs_lock/mcs_lock.protocol"));
    sandbox.run("check mcs.protocol --property no_starvation --html lemmas.html").exits(0);
    sandbox.write("wide.html", &wide().read("page.html"));
    let mut report = sandbox.run(&format!("check {LINE} --formula unique.hltl --json")).exits(0).json();
    let edges = (0..10).map(|number| json!([0, format!("{number}{}", " & long".repeat(300)), 0]));
    report["properties"][0]["proof"]["invariant"]["edges"] = edges.collect();
    sandbox.write("result.json", &report.to_string());
    sandbox.run("explain result.json --html page.html").exits(0);
    let clipped = || {
        read(
            "[...document.querySelectorAll('html, body *:not(svg *)')].filter((node) => node.checkVisibility()
                && (node.scrollWidth > node.clientWidth + 1 && node.clientWidth > 0
                    || node.matches('body *') && getComputedStyle(node).overflowY !== 'visible' && node.scrollHeight > node.clientHeight + 1)
            ).map((node) => node.outerHTML.slice(0, 60))",
        )
    };
    let count = |word: &str| read(&format!("document.body.innerText.split('{word}').length - 1"));
    let print = || json!(["print"]);
    let actions = [
        vec![json!(["open", "lemmas.html", 390]), clipped(), print(), clipped()],
        vec![open(700), count("& long"), print(), clipped(), count("& long")],
        vec![json!(["open", "wide.html", 700]), print(), clipped(), count("then advance_"), count("unused=false")],
    ];
    if let Some(values) = browse(&sandbox, actions.concat()) {
        assert_eq!(json!(values), json!([[], [], 0, [], 3000, [], STAGES, 1]));
    }
}

#[test]
fn each_verdict_says_what_it_assumes_what_was_expected_and_what_to_do() {
    let line = include_str!("../../examples/token_line/token_line.protocol");
    let sandbox = Sandbox::with(&[("line.protocol", &format!("{line}property never: F arrived expect violated\n"))]);
    sandbox.run("check line.protocol --html page.html").exits(1);
    let is_green = "[...document.querySelectorAll('h2 .verdict')].map((node) => {
        const [red, green] = getComputedStyle(node).color.match(/\\d+/g).map(Number);
        return green > red;
    })";
    let actions =
        [open(1280), texts("#p1 h2, #p2 h2"), texts("#p1 .statement :is(p, pre)"), texts("section .expected")];
    let actions = actions.into_iter().chain([read(is_green), texts(".next li:first-child"), read("document.title")]);
    let Some(values) = browse(&sandbox, actions) else { return };
    let headings = [
        "arrives: HOLDS for every size assuming fairness",
        "arrives_unfairly: VIOLATED at size 2 without assuming fairness",
    ];
    assert_eq!(values[0], json!(headings));
    let statement = [
        "With any number of processes, and assuming fairness, the formula forall a. F arrived_a holds.",
        "define arrived = token[last]",
        "Weak, for each process: if pass is always enabled from some time on, it keeps firing.",
    ];
    assert_eq!(values[1], json!(statement));
    let (met, missed) = ("It was expected to hold.", "A violation was expected, but there is none.");
    assert_eq!(values[2], json!([met, met, "This violation was expected.", met, missed]));
    assert_eq!(values[3], json!([true, true, false, true, false]));
    let next: Vec<_> =
        values[4].as_array().unwrap().iter().map(|it| it.as_str().unwrap().starts_with("Nothing")).collect();
    assert_eq!(next, [true, true, true, true, false]);
    assert_eq!(values[5], "4 of 5 properties hold – line.protocol");
}

#[test]
fn a_suggested_command_renews_the_page() {
    let sandbox = sandbox();
    let command = |line: &str| {
        let mut report = sandbox.run(&format!("{line} --json")).exits(0).json();
        let words: Vec<String> =
            serde_json::from_value(report["properties"][0]["suggestions"][0]["command"].take()).unwrap();
        words[1..].join(" ")
    };
    let plain = "check --protocol lock.protocol --property counted";
    assert_eq!(command(&format!("{plain} --size 2")), plain);
    let next = command(&format!("{plain} --size 2 --html page.html --out stored"));
    assert_eq!(next, format!("{plain} --html page.html --force"));
    assert!(sandbox.read("page.html").contains(&next) && !sandbox.read("stored/result.json").contains("--force"));
    sandbox.run(&next).exits(0);
    assert!(sandbox.read("page.html").contains("HOLDS for every size"));
    assert!(sandbox.read("page.html").contains("<title>counted: HOLDS – lock.protocol</title>"));
    sandbox.write("result.json", &sandbox.run(&format!("{plain} --size 2 --html first.html --json")).stdout);
    assert_eq!(command("explain result.json --html=-second.html"), format!("{plain} --html ./-second.html --force"));
}
