//! One size as a NuSMV model, and its formula in the syntax of HyperLasso.

pub mod automata;
mod gates;
pub mod rules;

use super::syntax::Syntax;

const SMV: Syntax = Syntax { constants: ["FALSE", "TRUE"], not: "!", junctions: ["|", "&"], iff: "<->", prefix: false };
const TEMPORAL: [&str; 4] = ["G", "F", "X", "U"];

/// The words in lower case that NuSMV, nuXmv or a formula gives a meaning, and the export's own.
const RESERVED: &str = "abs acos array asin atan bool boolean case clock continuous cos count esac exists exp extend \
    false floor forall if in init integer itype ln main max min mod next noncontinuous of pi pow process real resize \
    running self signed sin sizeof sqrt subseteq swconst tan then else time toint true typeof union unsigned uwconst \
    word word1 xnor xor and or not implies at_next at_last time_since time_until bad";

fn trace_name(trace: usize) -> String {
    format!("T{}", trace + 1)
}
