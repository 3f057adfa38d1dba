//! What the program says about itself: completions, the man page and the JSON Schema.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use hyperreg::Error;
use hyperreg::report::File;

use super::{Cli, Console, document};

#[derive(Args)]
#[command(after_help = "Example:\n  hyperreg completions bash > ~/.local/share/bash-completion/completions/hyperreg")]
pub struct Completions {
    /// The shell to complete for
    shell: Shell,
}

fn show(console: &Console, name: &str, bytes: &[u8]) -> Result<u8, Error> {
    let file = File::new(name, String::from_utf8_lossy(bytes).into_owned());
    console.show_files(std::slice::from_ref(&file), &file.text).map(|()| 0)
}

impl Completions {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "hyperreg", &mut script);
        show(console, &format!("hyperreg.{}", self.shell), &script)
    }
}

/// One page, with a section for the options of each command.
pub fn man(console: &Console) -> Result<u8, Error> {
    let render = || -> std::io::Result<Vec<u8>> {
        let (mut page, top) = (Vec::new(), Man::new(Cli::command()));
        top.render_title(&mut page)?;
        top.render_name_section(&mut page)?;
        top.render_synopsis_section(&mut page)?;
        top.render_options_section(&mut page)?;
        for command in Cli::command().get_subcommands() {
            let (mut section, own) =
                (Vec::new(), Man::new(command.clone().bin_name(format!("hyperreg {}", command.get_name()))));
            own.render_description_section(&mut section)?;
            own.render_synopsis_section(&mut section)?;
            own.render_options_section(&mut section)?;
            own.render_extra_section(&mut section)?;
            let section = String::from_utf8_lossy(&section).replace(".SH EXTRA", ".PP").replace(".SH ", ".SS ");
            page.extend(format!(".SH \"HYPERREG {}\"\n{section}", command.get_name().to_uppercase()).bytes());
        }
        top.render_extra_section(&mut page).map(|()| page)
    };
    show(console, "hyperreg.1", &render().map_err(Error::input)?)
}

pub fn schema(console: &Console) -> Result<u8, Error> {
    console.raw(document::schema().as_bytes()).map(|()| 0)
}
