//! Writes DUMPI files of version 13, call by call.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::Path;

pub const WORLD: u16 = 2;
pub const INT: u16 = 9;
const MAGIC: &[u8] = b"\xFF\xAA\xDDDUMPI";
const BIAS_SECONDS: i32 = 1000;

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Int(i32),
    Handle(u16),
    /// Any other field, as it is on disk.
    Raw(&'a [u8]),
    Ints(&'a [i32]),
    /// Bytes, source, tag, and whether it was cancelled.
    Statuses(&'a [(i32, i32, i32, bool)]),
}

pub struct RankFile {
    out: BufWriter<File>,
    counts: [u32; 293],
    /// The start of the next call.
    pub now: u64,
    pub thread: u16,
}

impl RankFile {
    pub fn create(folder: &Path, rank: usize) -> RankFile {
        std::fs::create_dir_all(folder).unwrap();
        let mut out =
            BufWriter::new(File::create(folder.join(format!("run-{rank:04}.bin"))).unwrap());
        out.write_all(&[MAGIC, &[0; 4], &BIAS_SECONDS.to_be_bytes()].concat()).unwrap();
        RankFile { out, counts: [0; 293], now: 0, thread: 0 }
    }

    fn put(&mut self, bytes: &[u8]) {
        self.out.write_all(bytes).unwrap();
    }

    /// With statuses, a thread and both clocks, as the tracer writes by default.
    pub fn call(&mut self, id: u16, ns: u64, arguments: &[Argument]) -> &mut RankFile {
        self.counts[usize::from(id)] += 1;
        self.put(&id.to_be_bytes());
        self.put(&[0x4F]);
        self.put(&self.thread.to_be_bytes());
        for time in [self.now, self.now + ns, self.now, self.now + ns] {
            self.put(&((time / 1_000_000_000) as u16).to_be_bytes());
            self.put(&((time % 1_000_000_000) as u32).to_be_bytes());
        }
        self.now += ns;
        for argument in arguments {
            match *argument {
                Argument::Int(number) => self.put(&number.to_be_bytes()),
                Argument::Handle(handle) => self.put(&handle.to_be_bytes()),
                Argument::Raw(bytes) => self.put(bytes),
                Argument::Ints(numbers) => [numbers.len() as i32]
                    .iter()
                    .chain(numbers)
                    .for_each(|n| self.put(&n.to_be_bytes())),
                Argument::Statuses(statuses) => {
                    self.put(&(statuses.len() as i32).to_be_bytes());
                    for &(bytes, source, tag, is_cancelled) in statuses {
                        [bytes, source].iter().for_each(|number| self.put(&number.to_be_bytes()));
                        self.put(&[is_cancelled.into(), 0]);
                        self.put(&tag.to_be_bytes());
                    }
                }
            }
        }
        self
    }

    /// Adds MPI_Finalize, and the sections.
    pub fn finish(mut self, host: &str) {
        self.call(125, 10, &[]).put(&293u16.to_be_bytes());
        let header = self.out.stream_position().unwrap();
        self.put(
            &[
                &[13, 0, 0][..],
                &[0; 8],
                &(host.len() as u16).to_be_bytes(),
                host.as_bytes(),
                &[0; 10],
            ]
            .concat(),
        );
        let footer = self.out.stream_position().unwrap();
        self.put(&0xF007_FEE7u64.to_be_bytes());
        self.counts
            .into_iter()
            .take(291)
            .chain([0; 291])
            .for_each(|count| self.put(&count.to_be_bytes()));
        self.put(MAGIC);
        [0, 0, 0, header, 8, footer, 0]
            .into_iter()
            .for_each(|offset| self.put(&offset.to_be_bytes()));
        self.out.flush().unwrap();
    }
}
