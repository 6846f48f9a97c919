//! Writes small OTF2 archives byte by byte, with whatever faults a test needs.

use std::fs;
use std::path::{Path, PathBuf};

pub const CHUNK_BYTES: usize = 256 << 10;
pub const UNDEFINED: u64 = u32::MAX as u64;

#[derive(Clone, Copy)]
pub enum Field<'a> {
    Byte(u8),
    /// Compressed.
    Number(u64),
    Fixed(u64),
    Text(&'a str),
}

use Field::*;

#[derive(Clone)]
pub struct File {
    big_endian: bool,
    bytes: Vec<u8>,
}

impl File {
    fn new(big_endian: bool) -> File {
        let mut file = File { big_endian, bytes: Vec::new() };
        file.start_chunk();
        file
    }

    fn order(&self) -> u8 {
        if self.big_endian { 0x23 } else { 0x42 }
    }

    fn start_chunk(&mut self) {
        self.bytes.resize(self.bytes.len().next_multiple_of(CHUNK_BYTES), 0);
        self.bytes.extend(self.encode(&[Byte(3), Byte(self.order()), Fixed(1), Fixed(0)]));
    }

    fn encode(&self, fields: &[Field]) -> Vec<u8> {
        let low = |value: u64, count: usize| match self.big_endian {
            true => value.to_be_bytes()[8 - count..].to_vec(),
            false => value.to_le_bytes()[..count].to_vec(),
        };
        let one = |field: &Field| match *field {
            Byte(byte) => vec![byte],
            Number(value) => {
                let count = (64 - value.leading_zeros()).div_ceil(8);
                [vec![count as u8], low(value, count as usize)].concat()
            }
            Fixed(value) => low(value, 8),
            Text(text) => [text.as_bytes(), &[0]].concat(),
        };
        fields.iter().flat_map(one).collect()
    }

    pub fn record(&mut self, id: u8, fields: &[Field]) -> &mut File {
        let payload = self.encode(fields);
        let length = u8::try_from(payload.len()).ok().filter(|&length| length < 0xFF);
        let head = length.map_or(vec![Byte(id), Byte(0xFF), Fixed(payload.len() as u64)], |n| {
            vec![Byte(id), Byte(n)]
        });
        self.bytes.extend([self.encode(&head), payload].concat());
        self
    }

    /// A time stamp. A new chunk may start before it.
    pub fn at(&mut self, time: u64) -> &mut File {
        if self.bytes.len() % CHUNK_BYTES > CHUNK_BYTES - 200 {
            self.start_chunk();
        }
        self.bare(5, Fixed(time))
    }

    /// A record without a length.
    pub fn bare(&mut self, id: u8, field: Field) -> &mut File {
        self.bytes.extend(self.encode(&[Byte(id), field]));
        self
    }

    pub fn enter(&mut self, time: u64, region: u64) -> &mut File {
        self.at(time).bare(12, Number(region))
    }

    pub fn leave(&mut self, time: u64, region: u64) -> &mut File {
        self.at(time).bare(13, Number(region))
    }

    fn write(&self, path: PathBuf) {
        fs::write(path, [&self.bytes[..], &[2, 1]].concat()).unwrap();
    }
}

pub struct Archive {
    pub global: File,
    /// Each location's id, events and local definitions.
    pub locations: Vec<(u64, File, File)>,
    pub markers: File,
    pub substrate: u8,
}

impl Archive {
    /// One process for each location id, ranked in that order, on communicator 0. A region's id, and
    /// that of its name, is its position.
    pub fn new(big_endian: bool, locations: &[u64], regions: &[&str]) -> Archive {
        let mut global = File::new(big_endian);
        let name = Number(1000);
        global
            .record(5, &[Number(1_000_000_000), Number(0), Number(1 << 62)])
            .record(10, &[name, Text("")]);
        for (id, region) in (0..).map(Number).zip(regions) {
            global
                .record(10, &[id, Text(region)])
                .record(15, &[id, id, name, Byte(1), name, Number(0), Number(0)]);
        }
        // Groups are numbered against the ranks, so that an id taken for a rank shows.
        for (group, &id) in (0..locations.len() as u64).rev().zip(locations) {
            global.record(13, &[Number(group), name, Byte(1), Number(UNDEFINED)]);
            global.record(14, &[Number(id), name, Byte(1), Number(0), Number(group)]);
        }
        for (group, kind, members) in
            [(0, 6, locations.to_vec()), (1, 4, (0..locations.len() as u64).collect())]
        {
            let head = [Number(group), name, Byte(kind), Number(members.len() as u64)];
            global.record(
                18,
                &head.into_iter().chain(members.into_iter().map(Number)).collect::<Vec<_>>(),
            );
        }
        global.record(22, &[Number(0), name, Number(1), Number(UNDEFINED)]);
        let locations = locations
            .iter()
            .map(|&id| (id, File::new(big_endian), File::new(big_endian)))
            .collect();
        Archive { global, locations, markers: File::new(big_endian), substrate: 1 }
    }

    pub fn events(&mut self, rank: usize) -> &mut File {
        &mut self.locations[rank].1
    }

    pub fn local(&mut self, rank: usize) -> &mut File {
        &mut self.locations[rank].2
    }

    /// Returns the anchor.
    pub fn write(&self, folder: &Path) -> PathBuf {
        fs::create_dir_all(folder.join("traces")).unwrap();
        let (sizes, versions) = (Fixed(CHUNK_BYTES as u64), [3, 2, 3, 2, 0].map(Byte));
        let head = [Byte(3), Byte(self.global.order()), Text("OTF2")];
        let rest = [
            sizes,
            sizes,
            Byte(self.substrate),
            Byte(1),
            Fixed(0),
            Fixed(0),
            Text(""),
            Text("test"),
            Text(""),
        ];
        fs::write(
            folder.join("traces.otf2"),
            self.global.encode(&[&head[..], &versions, &rest].concat()),
        )
        .unwrap();
        self.global.write(folder.join("traces.def"));
        self.markers.write(folder.join("traces.marker"));
        for (id, events, local) in &self.locations {
            events.write(folder.join(format!("traces/{id}.evt")));
            local.write(folder.join(format!("traces/{id}.def")));
        }
        folder.join("traces.otf2")
    }
}
