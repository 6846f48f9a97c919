//! Matches the records of one bucket, and writes the messages, collectives and epochs to the index.

mod bare_receives;
mod collectives;
mod completions;
mod context;
mod epochs;
mod inbox;
mod matcher;
mod messages;
mod output;
mod unknown_senders;
mod wildcards;

pub(crate) use context::MatchContext;
pub(crate) use matcher::Matcher;
