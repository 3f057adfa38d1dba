//! JUnit XML.

use hyperreg::Error;
use quick_junit::{Report, TestSuite};

/// A document with one suite.
pub fn document(suite: TestSuite) -> Result<String, Error> {
    let text = Report::new("hyperreg").add_test_suite(suite).to_string().map_err(Error::input)?;
    // The writer drops control characters, but XML also forbids these two.
    Ok(text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}
