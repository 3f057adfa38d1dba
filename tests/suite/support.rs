//! What the integration tests share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Whether an outside program is on the path. A test that needs a missing one returns early with a
/// note, or fails if `HYPERREG_REQUIRE_TOOLS` is set.
pub fn has_tool(name: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    available(name, std::env::split_paths(&path).any(|folder| folder.join(name).is_file()))
}

/// The same for a module of `tests/judges/requirements.txt`.
pub fn has_python_module(name: &str) -> bool {
    let import = Command::new("python3").args(["-c", &format!("import {name}")]).output();
    available(name, import.is_ok_and(|output| output.status.success()))
}

/// The path of a script in `tests/judges`.
pub fn judge(name: &str) -> String {
    format!("{}/tests/judges/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn available(name: &str, found: bool) -> bool {
    if !found {
        assert!(std::env::var_os("HYPERREG_REQUIRE_TOOLS").is_none(), "`{name}` is required but not installed");
        // The test harness would swallow the output of `eprintln!`.
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        std::io::stderr().write_all(format!("skipped {test}: `{name}` is not installed\n").as_bytes()).unwrap();
    }
    found
}

/// What a program did.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    pub fn first_line(&self) -> &str {
        self.stdout.lines().next().unwrap_or_default()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// The verdict is UNKNOWN, and no limit on time or memory is the cause. Such a limit could hide a wrong proof.
    #[track_caller]
    pub fn gives_up(self) -> Ran {
        assert!(!self.stdout.contains("limit was reached"), "{}", self.stdout);
        self.exits(3)
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}: {self:?}"))
    }
}

/// The binary with the arguments of a line that is quoted as in a shell, to run in a folder.
pub fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hyperreg"));
    command.args(shlex::split(line).unwrap()).current_dir(folder).env_remove("CLICOLOR_FORCE");
    command
}

/// Runs the binary at the top of the repository.
pub fn hyperreg(line: &str) -> Ran {
    command(Path::new(env!("CARGO_MANIFEST_DIR")), line).output().unwrap().into()
}

/// A temporary folder.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    /// A folder with these names and texts.
    pub fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs the binary in this folder.
    pub fn run(&self, line: &str) -> Ran {
        command(self.0.path(), line).output().unwrap().into()
    }

    /// Waits for the end of each process whose id is in the file. A killed one may need a moment.
    #[track_caller]
    pub fn assert_ended(&self, ids: &str) {
        let runs = |id| self.tool("ps", &["-o", "stat=", "-p", id]).stdout.trim().starts_with(|state| state != 'Z');
        let ids = self.read(ids);
        let mut looks = (0..100).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(20)));
        assert!(looks.any(|_| !ids.split_whitespace().any(runs)), "one of {ids} still runs");
    }

    /// Runs an outside program in this folder.
    pub fn tool(&self, program: &str, arguments: &[&str]) -> Ran {
        Command::new(program).args(arguments).current_dir(self.0.path()).output().unwrap().into()
    }
}

/// A Mata file that starts in state `a`, from its final states and its edges with `;` between them.
pub fn mata(propositions: &str, (accepting, edges): (&str, &str)) -> String {
    format!("@NFA-explicit\n%Propositions {propositions}\n%Initial a\n%Final {accepting}\n{}", edges.replace(';', "\n"))
}
