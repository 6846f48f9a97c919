//! The ranks of an MPI job, as the crew that builds an index.

use crate::engine::Crew;
use mpi::Threading;
use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::traits::{Communicator, CommunicatorCollectives};

/// MPI is finalised with this value.
pub(crate) struct Job(Universe);

impl Job {
    /// Only this thread calls MPI.
    pub fn start() -> Option<Job> {
        mpi::initialize_with_threading(Threading::Funneled).map(|(universe, _)| Job(universe))
    }
}

impl Crew for Job {
    fn position(&self) -> (usize, usize) {
        let world = self.0.world();
        (world.rank() as usize, world.size() as usize)
    }

    fn exchange(&self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let (world, (_, size)) = (self.0.world(), self.position());
        let mut lengths = vec![0u64; size];
        world.all_gather_into(&(bytes.len() as u64), &mut lengths[..]);
        // MPI counts in 31 bits, so much is sent in rounds.
        let (most, mut all) = (i32::MAX as u64 / size as u64, vec![Vec::new(); size]);
        for round in 0..lengths.iter().max().map_or(0, |longest| longest.div_ceil(most)) {
            let counts: Vec<i32> = lengths
                .iter()
                .map(|length| length.saturating_sub(round * most).min(most) as i32)
                .collect();
            let starts: Vec<i32> = counts
                .iter()
                .scan(0, |end, count| Some(std::mem::replace(end, *end + count)))
                .collect();
            let mut received = vec![0u8; counts.iter().sum::<i32>() as usize];
            let own = bytes.chunks(most as usize).nth(round as usize).unwrap_or_default();
            world.all_gather_varcount_into(
                own,
                &mut PartitionMut::new(&mut received[..], &counts[..], &starts[..]),
            );
            for ((bytes, start), count) in all.iter_mut().zip(starts).zip(counts) {
                bytes.extend_from_slice(&received[start as usize..][..count as usize]);
            }
        }
        all
    }
}
