//! The list of all queries, and the two enums in which they and their answers are sent.

use super::contract::{Execute, Pool, Query};
use super::{counters, details, overlay, position, reports, search, tiles, waits};
use crate::model::{Definitions, Result};
use serde::{Deserialize, Serialize};

/// A query that is in the list below, and so can be sent.
pub(crate) trait RegisteredQuery: Query {
    fn into_request(self) -> Request;

    /// Returns `None` if the reply answers another kind of query.
    fn answer_in(reply: Reply) -> Option<Self::Answer>;
}

/// Gives `Request` and `Reply` one variant for each query, and forwards their methods to it.
macro_rules! queries {
    ($($variant:ident($query:ty),)*) => {
        /// Any query.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub(crate) enum Request {
            $($variant(Box<$query>),)*
        }

        /// The answer to any query.
        #[derive(Debug, Serialize, Deserialize)]
        pub(crate) enum Reply {
            $($variant(Box<<$query as Query>::Answer>),)*
        }

        impl Request {
            pub fn pool(&self) -> Pool {
                match self {
                    $(Request::$variant(_) => <$query>::POOL,)*
                }
            }

            pub fn execute<E>(self, executor: &E) -> Result<Reply>
            where
                $(E: Execute<$query>,)*
            {
                match self {
                    $(Request::$variant(query) => {
                        let answer = executor.execute(*query)?;
                        Ok(Reply::$variant(Box::new(answer)))
                    })*
                }
            }

            /// Whether a reply is of the kind and the shape that this request asks for.
            pub fn accepts(&self, reply: &Reply, definitions: &Definitions) -> bool {
                match (self, reply) {
                    $((Request::$variant(query), Reply::$variant(answer)) => {
                        query.is_valid(answer, definitions)
                    })*
                    _ => false,
                }
            }
        }

        $(impl RegisteredQuery for $query {
            fn into_request(self) -> Request {
                Request::$variant(Box::new(self))
            }

            fn answer_in(reply: Reply) -> Option<Self::Answer> {
                match reply {
                    Reply::$variant(answer) => Some(*answer),
                    _ => None,
                }
            }
        })*
    };
}

// Any change here changes what travels through ssh: raise the protocol's number in
// `remote/wire.rs`.
queries! {
    Tiles(tiles::TileQuery),
    TimeOutsideMpi(tiles::TimeOutsideMpiQuery),
    Overlay(overlay::OverlayQuery),
    CounterSeries(counters::CounterSeriesQuery),
    AnalyseWaits(waits::AnalyseWaits),
    FindCriticalPath(waits::FindCriticalPath),
    WaitOverlay(waits::WaitOverlayQuery),
    Details(details::DetailsQuery),
    CallRecords(details::CallRecordsQuery),
    Source(details::SourceQuery),
    MapPosition(position::MapPositionQuery),
    RegionMatch(search::RegionMatchQuery),
    FindCall(search::FindCallQuery),
    CallNumber(search::CallNumberQuery),
    NthCall(search::NthCallQuery),
    Report(reports::ReportQuery),
    PagedReport(reports::PagedReportQuery),
    EventPage(reports::EventPageQuery),
    Iteration(reports::IterationQuery),
    RegionTime(reports::RegionTimeQuery),
    ReceiveOrder(reports::ReceiveOrderQuery),
}
