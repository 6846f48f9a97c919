//! Runs the steps of matching on one bucket.

use super::bare_receives::add_bare_receives;
use super::collectives::match_collectives;
use super::completions::infer_completions;
use super::context::MatchContext;
use super::epochs::match_epochs;
use super::messages::MessageMatcher;
use super::unknown_senders::UnknownSenderPool;
use super::wildcards::WildcardPool;
use crate::link::records::Bucket;
use crate::model::Result;

/// Matches the sends, receives, collectives and RMA records of a bucket.
pub(crate) struct Matcher<'w, 'i> {
    context: MatchContext<'w, 'i>,
}

impl<'w, 'i> Matcher<'w, 'i> {
    pub fn new(context: MatchContext<'w, 'i>) -> Self {
        Matcher { context }
    }

    pub fn match_bucket(&mut self, bucket: &Bucket) -> Result<()> {
        self.match_messages(bucket)?;
        match_epochs(&mut self.context, &bucket.rma)?;
        match_collectives(&mut self.context, &bucket.collectives)?;
        self.context.out.check()
    }

    /// Matches from the most certain to the least. Each step gets the sends that are left over.
    fn match_messages(&mut self, bucket: &Bucket) -> Result<()> {
        let context = &mut self.context;
        let mut unknown_senders = UnknownSenderPool::new(context.memory_bytes);
        let mut wildcard_pool = if bucket.wildcards.is_empty() {
            None
        } else {
            Some(WildcardPool::new(context.memory_bytes))
        };

        // Receives that name their sender and tag.
        let mut messages = MessageMatcher {
            context,
            wildcard_pool: wildcard_pool.as_mut(),
            unknown_senders: &mut unknown_senders,
        };
        messages.match_all(&bucket.sends, &bucket.receives)?;

        // Receives that name only a part of that.
        if let Some(pool) = wildcard_pool {
            pool.match_receives(context, &bucket.wildcards, &mut unknown_senders)?;
        }

        // Receives for which the trace has no envelope, or a wrong one.
        infer_completions(context, &bucket.unfinished_receives, &mut unknown_senders)?;
        add_bare_receives(context, &mut unknown_senders)?;
        unknown_senders.match_all(context)
    }
}
