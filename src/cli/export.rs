//! `hyperreg export`.

use std::path::PathBuf;

use clap::Args;
use hyperreg::{Error, Format};

use super::arguments::Request;
use super::{Console, files};

const EXAMPLES: &str = "\
Examples:
  hyperreg export --to dot --protocol ring.protocol | dot -Tsvg -O
  hyperreg export --to smv --protocol ring.protocol --property mutex --size 4 --out ring4
  hyperreg export --to c --protocol ring.protocol --out adapter
  hyperreg export --to horn --problem burns.txt --size 3 | z3 -in";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Export {
    /// The format to write
    #[arg(long, value_enum, value_name = "FORMAT")]
    to: Format,
    #[command(flatten)]
    request: Request,
    /// Write the files into this folder, and not to stdout
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    /// Overwrite what is there
    #[arg(long, help_heading = "Output")]
    force: bool,
}

impl Export {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        if self.to == Format::C && self.out.is_none() && !console.json {
            return Err(Error::usage("--to c writes three files: pass --out DIR"));
        }
        self.out.iter().try_for_each(|folder| files::ensure_writable(folder))?;
        let written = self.request.run(console, move |input, options| hyperreg::export(input, options, self.to))?;
        let Some(folder) = &self.out else { return console.show_files(&written, &self.to.join(&written)).map(|()| 0) };
        let guard = files::Guard { force: self.force, inputs: self.request.paths() };
        std::fs::create_dir_all(folder).map_err(|cause| files::failed(folder, cause))?;
        written.iter().try_for_each(|file| guard.ensure_new(&folder.join(&file.name)))?;
        written.iter().try_for_each(|file| guard.save(&folder.join(&file.name), &file.text))?;
        let paths =
            written.iter().filter(|_| !console.quiet).map(|file| format!("{}\n", folder.join(&file.name).display()));
        console.show_files(&written, &paths.collect::<String>()).map(|()| 0)
    }
}
