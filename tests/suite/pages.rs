//! The HTML report, in a real browser.

use crate::fixtures::{LINE, sandbox};
use crate::support::{Sandbox, has_tool};

/// Opens the page with a script added that logs one line. Returns that line, which must be the only one.
fn browse(sandbox: &Sandbox, script: &str) -> String {
    sandbox.write(
        "driven.html",
        &format!("{}<script>console.log(['', {script}, ''].join('|'))</script>", sandbox.read("page.html")),
    );
    let (profile, page) =
        (format!("--user-data-dir={}", sandbox.path("profile").display()), sandbox.path("driven.html"));
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --enable-logging=stderr --dump-dom";
    let mut arguments: Vec<&str> = flags.split_whitespace().chain([profile.as_str(), page.to_str().unwrap()]).collect();
    // Chromium refuses to start its sandbox as root.
    arguments.extend((sandbox.tool("id", &["-u"]).stdout.trim() == "0").then_some("--no-sandbox"));
    let log = sandbox.tool("chromium", &arguments).exits(0).stderr;
    let lines: Vec<&str> = log.lines().filter(|line| line.contains(":CONSOLE")).collect();
    let [line] = lines[..] else { panic!("{log}") };
    line[line.find('|').unwrap() + 1..line.rfind('|').unwrap()].to_owned()
}

#[test]
fn a_witness_marks_differences_and_steps_round_its_loop() {
    let sandbox = sandbox();
    sandbox.run(&format!("check {LINE} --formula same.hltl --html page.html")).exits(1);
    if has_tool("chromium") {
        let script =
            "...['td.differs', 'tr.loop', 'td.blamed', 'svg'].map(query => document.querySelectorAll(query).length),
            [1, 1, 0].map(button => {
                document.querySelectorAll('button')[button].click();
                return [...document.querySelectorAll('tr.current')].map(row => row.dataset.step).join('');
            })";
        assert_eq!(browse(&sandbox, script), "4|2|2|2|11,11,00");
    }
}

#[test]
fn the_users_text_stays_text() {
    const NAME: &str = "</td><i '\">&amp;";
    let sandbox = sandbox();
    let mut report = sandbox.run("check --protocol lock.protocol --json --html page.html").json();
    fn spoil(value: &mut serde_json::Value, key: &str) {
        match value {
            serde_json::Value::Object(fields) => fields.iter_mut().for_each(|(key, value)| spoil(value, key)),
            serde_json::Value::Array(items) => items.iter_mut().for_each(|item| spoil(item, key)),
            serde_json::Value::String(text) if !["format", "kind", "verdict", "expected", "name"].contains(&key) => {
                *text = NAME.into()
            }
            _ => {}
        }
    }
    spoil(&mut report, "");
    let quoted = serde_json::Value::from(NAME).to_string();
    let names = ["pc", "a", "counted", "Steps"]
        .iter()
        .fold(report.to_string(), |json, name| json.replace(&format!("\"{name}\""), &quoted));
    sandbox.write("result.json", &names);
    sandbox.run("explain result.json --html page.html --force").exits(0);
    assert!(!sandbox.read("page.html").contains("<i "));
    if has_tool("chromium") {
        let name = quoted.replace('<', "\\x3c");
        let shows = |query| {
            format!("[...document.querySelectorAll('{query}')].some(node => node.textContent.includes({name}))")
        };
        let script =
            ["h2", "td", "svg", "figcaption", "pre"].map(shows).join(", ") + ", document.querySelectorAll('i').length";
        assert_eq!(browse(&sandbox, &script), "true|true|true|true|true|0");
    }
}

#[test]
fn a_new_user_finds_the_failing_cell_with_the_keyboard_on_a_narrow_screen() {
    let sandbox = Sandbox::with(&[
        (
            "long.smv",
            "MODULE main VAR n : 0..60; x : boolean; ASSIGN init(n) := 0; next(n) := n < 60 ? n + 1 : n; INVAR n < 60 -> !x",
        ),
        ("same.hq", "forall A. forall B. G (x[A] = x[B])"),
    ]);
    sandbox.run("check --model long.smv --formula same.hq --html page.html").exits(1);
    let page = sandbox.read("page.html");
    for wanted in ["<code>long.smv</code>", "<code>same.hq</code>", "Notation", "prefers-color-scheme: dark"] {
        assert!(page.contains(wanted), "{wanted}");
    }
    if has_tool("chromium") {
        let script = "...(() => {
            document.documentElement.style.width = '390px';
            for (let step = 0; step < 60; step++)
                document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowRight', bubbles: true }));
            const row = document.querySelector('tr.current'), { top, bottom } = row.getBoundingClientRect();
            const keys = [...document.querySelectorAll('.controls span')];
            return [row.dataset.step, top >= 0 && bottom <= innerHeight, keys.every(key => key.getBoundingClientRect().right <= 390),
                [...document.querySelectorAll('td.blamed')].map(cell => cell.textContent).sort()];
        })()";
        assert_eq!(browse(&sandbox, script), "60|true|true|false,true");
    }
}

#[test]
fn a_long_legend_is_cut_and_folded() {
    let sandbox = sandbox();
    let mut report = sandbox.run(&format!("check {LINE} --formula unique.hltl --json")).exits(0).json();
    let edges = (0..10).map(|number| serde_json::json!([0, format!("{number}{}", " & long".repeat(300)), 0]));
    report["properties"][0]["proof"]["invariant"]["edges"] = edges.collect();
    sandbox.write("result.json", &report.to_string());
    sandbox.run("explain result.json --html page.html").exits(0);
    let page = sandbox.read("page.html");
    assert!(page.contains("<summary>Labels</summary>") && page.matches("long").count() < 300);
}
