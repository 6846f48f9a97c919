//! The ends of links, sorted into their lanes and grouped into nodes.

use crate::model::{
    Band, BandFamily, BandKind, Cancel, Collective, Definitions, Group, LaneId, Lanes, Message,
    Region, RegionId, Result, Site, Span, Time,
};
use crate::store::{
    Bounds, Excerpt, Index, Linked, Packed, RecordWriter, SegmentWriter, Series, Sorter, pair,
    unpair,
};

/// The calls of this many ports are looked up together, unless they are more steps than this apart.
const BATCH: usize = 2048;
const MOST_STEPS: usize = 1 << 19;
const NO_CALL: u64 = u64::MAX;

/// In the order that they have at one instant of one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// It depends on no other lane, and none on it.
    Plain,
    Send,
    Receive,
    Join,
}

const ROLES: [Role; 4] = [Role::Plain, Role::Send, Role::Receive, Role::Join];
/// By role, for what is recorded outside any MPI call.
const NAMES: [&str; 4] = ["(one-sided)", "(send)", "(receive)", "(collective)"];

/// Adds the regions of `NAMES`, after the trace's own.
pub(crate) fn add_regions(definitions: &mut Definitions) {
    definitions.regions.extend(NAMES.map(|name| Region::without_source(name, Group::Mpi)));
}

#[derive(Clone, Copy)]
pub(super) struct Port {
    pub role: Role,
    /// The same at all ends of one link.
    pub id: u64,
    /// What the graph keeps of the link.
    pub about: [u64; 3],
    pub starts_node: bool,
    pub region: RegionId,
    pub call: Option<u64>,
    pub span: Span,
}

impl Packed for Port {
    type Words = [u64; 8];
    const MOVING: usize = 5;
    /// Every lane has one open while the nodes are placed.
    const CHUNK_BYTES: usize = 512;

    fn pack(&self) -> [u64; 8] {
        let ([a, b, c], kind) = (
            self.about,
            pair(self.region.0, (self.role as u32) << 1 | u32::from(self.starts_node)),
        );
        [
            self.id,
            self.call.map_or(0, |call| call + 1),
            self.span.start.0 as u64,
            self.span.ns() as u64,
            b,
            a,
            c,
            kind,
        ]
    }

    fn unpack(&[id, call, start, ns, b, a, c, kind]: &[u64; 8]) -> Port {
        let ((region, flags), start) = (unpair(kind), Time(start as i64));
        Port {
            role: ROLES[(flags >> 1) as usize % 4],
            id,
            about: [a, b, c],
            starts_node: flags & 1 == 1,
            region: RegionId(region),
            call: call.checked_sub(1),
            span: Span::new(start, start + ns as i64),
        }
    }
}

/// The bits of the flags in a message's `about`, above its kind.
pub(super) const IS_INFERRED: u32 = 4;
pub(super) const IS_STUB: u32 = 8;

fn scan<T: Linked>(
    index: &Index,
    tiers: &[Series],
    cancel: &Cancel,
    each: &mut impl FnMut(T),
) -> Result<()> {
    tiers
        .iter()
        .try_for_each(|tier| T::scan(tier, &index.segments, cancel, |_: &Bounds| true, &mut *each))
}

/// Visits the ends of all links. Every caller sees the same ids.
fn each_end(
    index: &Index,
    cancel: &Cancel,
    mut each: impl FnMut(Site, Role, u64, [u64; 3]),
) -> Result<()> {
    let (Some(links), mut id) = (index.links(), 0) else { return Ok(()) };
    scan(index, &links.messages, cancel, &mut |message: Message| {
        id += 1;
        // One end of a transfer may be in no call: that process takes no part.
        let is_node = |site: &Site| site.open_calls > 0 || !message.is_transfer();
        let (tail, head) = (
            message.send.map(|end| end.start).filter(is_node),
            message.receive.map(|end| end.finish).filter(is_node),
        );
        if message.is_transfer() && (tail.is_none() || head.is_none() || message.from == message.to)
        {
            let origin = tail.or(message.receive.map(|end| end.start));
            return origin.into_iter().for_each(|site| each(site, Role::Plain, id, [0; 3]));
        }
        let flags = message.kind as u32
            | if message.is_inferred { IS_INFERRED } else { 0 }
            | if tail.and(head).is_none() { IS_STUB } else { 0 };
        for (site, role, other) in
            [(tail, Role::Send, message.to), (head, Role::Receive, message.from)]
        {
            site.into_iter().for_each(|site| {
                each(
                    site,
                    role,
                    id,
                    [pair(message.comm.0, message.tag), message.bytes, pair(other.0, flags)],
                )
            });
        }
    })?;
    scan(index, &links.collectives, cancel, &mut |collective: Collective| {
        id += 1;
        let Collective { comm, sequence, op, root, members } = collective;
        let about = [
            pair(comm.0, op.0.into()),
            sequence,
            pair(root.map_or(0, |rank| rank.0 + 1), members.len() as u32),
        ];
        members.iter().for_each(|member| each(member.end.finish, Role::Join, id, about));
    })?;
    scan(index, &links.bands[BandFamily::Epochs as usize], cancel, &mut |band: Band| {
        if !matches!(band.kind, BandKind::Window | BandKind::Fence) {
            [band.end.start, band.end.finish]
                .into_iter()
                .for_each(|site| each(site, Role::Plain, 0, [0; 3]));
        }
    })
}

/// A call is one node, except that what it sends comes before what it waits for.
#[derive(Default)]
struct Grouping {
    /// The call of the open node, and its last role.
    open: Option<(u64, Role)>,
}

impl Grouping {
    fn starts_node(&mut self, call: Option<u64>, role: Role) -> bool {
        let before = self.open.filter(|(open, _)| Some(*open) == call).map(|(_, role)| role);
        let goes_on = before.is_some_and(|before| {
            matches!(
                (before, role),
                (Role::Plain, _)
                    | (_, Role::Plain)
                    | (Role::Send, Role::Send)
                    | (Role::Receive, Role::Receive | Role::Join)
            )
        });
        self.open =
            call.map(|call| (call, if goes_on { before.unwrap_or(role).max(role) } else { role }));
        !goes_on
    }
}

/// Writes the ports of `lanes` to `scratch`, and returns a series for each lane.
pub(crate) fn gather_ports(
    index: &Index,
    lanes: Lanes,
    memory_bytes: usize,
    scratch: &mut SegmentWriter,
    cancel: &Cancel,
) -> Result<Vec<Series>> {
    let mut sorter = Sorter::<7>::new(memory_bytes);
    each_end(index, cancel, |site, role, id, [a, b, c]| {
        if lanes.contains(site.lane) {
            let call = if site.open_calls > 0 { site.step } else { NO_CALL };
            sorter.push(
                [site.lane.0.into(), site.time.0 as u64, call, (role as u64) << 60 | id, a, b, c],
                scratch,
            );
        }
    })?;
    let sorted = sorter.finish(scratch)?;
    let (mut reader, mut excerpt, mut batch) =
        (sorted.read(scratch.segments())?, Excerpt::default(), Vec::new());
    let of_lane = |id: LaneId| {
        let (lane, mut writer, mut grouping) =
            (index.lane(id), RecordWriter::default(), Grouping::default());
        loop {
            cancel.check()?;
            while batch.len() < BATCH
                && let Some(end) = reader.next_with(&[id.0.into()])?
            {
                batch.push(end);
            }
            let Some((first, last)) = batch.first().zip(batch.last()) else {
                return Ok(writer.finish(scratch));
            };
            let steps = std::cell::Cell::new(0);
            lane.excerpt(
                Span::through(Time(first[1] as i64), Time(last[1] as i64)),
                &mut excerpt,
                |more| steps.replace(steps.get() + more) < MOST_STEPS,
            )?;
            for [_, time, step, key, a, b, c] in batch.drain(..) {
                let (time, role, is_mpi) =
                    (Time(time as i64), ROLES[(key >> 60) as usize], |region: RegionId| {
                        index.groups[region.index()] == Group::Mpi
                    });
                let call = match excerpt.step(step) {
                    _ if step == NO_CALL => None,
                    Some(enter) if !is_mpi(enter.region()) => None,
                    _ => excerpt.call(step, 0).map_or_else(
                        || lane.call_around(Site { lane: id, time, open_calls: 1, step }),
                        |call| Ok(Some(call)),
                    )?,
                };
                let call = call.filter(|call| is_mpi(call.region));
                let port = Port {
                    role,
                    id: key & ((1 << 60) - 1),
                    about: [a, b, c],
                    starts_node: grouping.starts_node(call.map(|call| call.step), role),
                    region: call
                        .map_or(RegionId((index.groups.len() + role as usize) as u32), |call| {
                            call.region
                        }),
                    call: call.map(|call| call.step),
                    span: call
                        .map_or(Span::new(time, time), |call| Span::new(call.start, call.end)),
                };
                writer.push(&port, scratch);
            }
        }
    };
    let series = lanes.iter().map(of_lane).collect::<Result<_>>()?;
    scratch.flush().map(|()| series)
}
