//! A system without an initial state has every property, so a property holds only once one is shown.

use hyperreg_model::error::{Outcome, ensured};

use crate::inquiry::Inquiry;
use crate::load::rules::Asked;
use crate::load::starts::Start;
use crate::report::{Answer, Cause, Doubt, Verdict, Witness};

impl Inquiry<'_> {
    /// An answer that holds stands only with a start, which is stored beside its proof. A certificate may bring one.
    pub(crate) fn with_start(
        &self,
        mut answer: Answer,
        asked: &Asked,
        only: Option<&[usize]>,
        stored: Option<&Witness>,
    ) -> Outcome<Answer> {
        let (file, options) = (&asked.file, self.context.options);
        let unknown = |doubt, answer: Answer| Answer {
            doubt: Some(doubt),
            rejection: answer.rejection,
            ..Answer::new(Verdict::Unknown, answer.parameterized)
        };
        let given = match stored.map(|it| Start::stored(&file.system, it, options, self.budget)).transpose()? {
            Some(None) => {
                return Ok(unknown(Doubt::new(Cause::Rejected, "the stored start is no initial state"), answer));
            }
            given => given.flatten(),
        };
        let starts = match file.starts.get() {
            Some(known) => known,
            None => {
                let starts = self.context.timed("initial states", || file.survey(only, given, self.budget))?;
                if let Ok(start) = &starts.first {
                    ensured(start.is_initial(&file.system, self.budget)?.then_some(()), "initial state")?;
                }
                file.starts.get_or_init(|| starts)
            }
        };
        match (&starts.first, &mut answer.proof) {
            (Err(doubt), _) => return Ok(unknown(doubt.clone(), answer)),
            (Ok(start), Some(proof)) if options.advice_files => proof.files.push(start.file(&file.system)?),
            _ => {}
        }
        Ok(Answer { sizes_without_start: starts.lacking.clone(), ..answer })
    }
}
