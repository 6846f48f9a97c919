//! Runs the steps of matching on one bucket.

use super::bare_receives::find_bare_receives;
use super::collectives::match_collectives;
use super::completions::infer_completions;
use super::context::MatchContext;
use super::epochs::match_epochs;
use super::messages::MessageMatcher;
use super::unknown_senders::UnknownSenderPool;
use super::wildcards::resolve_receives;
use crate::link::records::Bucket;
use crate::model::{Rank, RegionRole, Result};

/// Matches the sends, receives, collectives and RMA records of a bucket.
pub(crate) struct Matcher<'w, 'i> {
    context: MatchContext<'w, 'i>,
}

impl<'w, 'i> Matcher<'w, 'i> {
    pub fn new(context: MatchContext<'w, 'i>) -> Self {
        Matcher { context }
    }

    pub fn match_bucket(&mut self, bucket: &Bucket) -> Result<()> {
        self.context.links.restart_sampling();
        self.match_messages(bucket)?;
        match_epochs(&mut self.context, &bucket.rma)?;
        match_collectives(&mut self.context, &bucket.collectives)?;
        self.context.out.check()
    }

    fn match_messages(&mut self, bucket: &Bucket) -> Result<()> {
        let context = &mut self.context;
        let omits_completions = context.definitions().omits_completions;
        let receivers = bucket.receivers.clone().map(Rank);
        let bare_receives = find_bare_receives(context, receivers, RegionRole::MatchedReceive)?;
        let mut unrecorded = vec![&bare_receives];
        if omits_completions {
            unrecorded.push(&bucket.unfinished_receives);
        }

        // A receive with no exact envelope changes which messages the later ones get.
        let has_unrecorded = unrecorded.iter().any(|receives| !receives.is_empty());
        let receives = if bucket.has_wildcards || (has_unrecorded && !bucket.receives.is_empty()) {
            resolve_receives(context, &bucket.sends, &bucket.receives, &unrecorded)?
        } else {
            bucket.receives.clone()
        };
        let mut unknown_senders = UnknownSenderPool::new(context.memory_bytes);
        MessageMatcher { context, unknown_senders: &mut unknown_senders }
            .match_all(&bucket.sends, &receives)?;

        // The sends that are left over go to the receives that have no envelope, or a wrong one.
        infer_completions(context, &bucket.unfinished_receives, &mut unknown_senders)?;
        unknown_senders.add_receives(&bare_receives, context.scratch)?;
        if omits_completions {
            // A call of MPI_Sendrecv may have got its message from another, which has no record
            // either. That is ruled out only if a recorded send is left for every one.
            for (rank, spare_sends) in unknown_senders.spare_sends() {
                let receives = find_bare_receives(context, [rank], RegionRole::SendReceive)?;
                if receives.count() == spare_sends {
                    unknown_senders.add_receives(&receives, context.scratch)?;
                }
            }
        }
        unknown_senders.match_all(context)
    }
}
