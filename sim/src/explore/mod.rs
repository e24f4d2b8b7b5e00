//! Many runs instead of one: generate scenarios, sweep seeds, and shrink what breaks.

mod generate;

pub(crate) use generate::chaos_steps;
