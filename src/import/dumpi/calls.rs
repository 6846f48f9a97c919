//! The layout of each call's arguments, from `calls.txt`, and access to them.

use super::bytes::Bytes;
use super::roles::Role;
use std::sync::LazyLock;

pub(super) type Version = [u8; 3];

/// The releases that changed a layout. The last has lasted ever since.
const REVISIONS: [Version; 5] = [[0, 0, 0], [0, 6, 2], [0, 6, 3], [0, 6, 8], [0, 6, 9]];
pub(super) const CURRENT: Version = REVISIONS[4];
const MOST_FIELDS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Element {
    Fixed(usize),
    Text,
    /// With the size of one entry.
    Statuses(usize),
}

pub(super) struct Field {
    pub name: &'static str,
    /// What its numbers mean, as `calls.txt` names it.
    pub kind: &'static str,
    pub element: Element,
    /// How many arrays are around the element.
    pub depth: usize,
    is_root_only: bool,
}

impl Field {
    fn parse(text: &'static str, version: Version) -> Field {
        let (text, since) = text.split_once('@').unwrap_or((text, ""));
        let since: Vec<u8> = since.split('.').filter_map(|part| part.parse::<u8>().ok()).collect();
        let (name, kind) = text.split_once(':').unwrap_or((text, "int"));
        Field {
            name: name.trim_matches(['?', '[', ']']),
            kind,
            element: match kind {
                "int" | "rank" | "tag" | "req" => Element::Fixed(4),
                "i64" => Element::Fixed(8),
                "comm" | "type" | "group" | "win" | "file" | "info" | "errh" | "key" => {
                    Element::Fixed(2)
                }
                "str" => Element::Text,
                "status" => Element::Statuses(if version < [0, 6, 3] { 10 } else { 14 }),
                _ => Element::Fixed(1),
            },
            depth: if version[..] < since[..] { 0 } else { name.matches('[').count() },
            is_root_only: name.starts_with('?'),
        }
    }

    /// The size of the value at the start of `bytes`. `None` if they end before its counts do.
    #[inline(always)]
    pub fn size(&self, depth: usize, bytes: &[u8], has_statuses: bool) -> Option<usize> {
        let count = || Some(u32::from_be_bytes(*bytes.first_chunk()?) as usize);
        match (depth, self.element) {
            (0, Element::Fixed(size)) => Some(size),
            (0, Element::Statuses(_)) if !has_statuses => Some(0),
            (0, Element::Text) => count()?.checked_add(4),
            (0, Element::Statuses(size)) | (1, Element::Fixed(size)) => {
                count()?.checked_mul(size)?.checked_add(4)
            }
            _ => self.nested_size(depth, count()?, bytes),
        }
    }

    #[cold]
    fn nested_size(&self, depth: usize, count: usize, bytes: &[u8]) -> Option<usize> {
        (0..count).try_fold(4usize, |at, _| {
            at.checked_add(self.size(depth - 1, bytes.get(at..)?, true)?)
        })
    }
}

pub(super) struct Layout {
    pub id: u16,
    pub name: &'static str,
    pub role: Role,
    pub fields: Vec<Field>,
    /// The size of the leading fields that have a fixed one, and how many they are.
    fixed: (usize, usize),
    has_root_fields: bool,
}

impl Layout {
    fn parse(line: &'static str, version: Version) -> Option<Layout> {
        let mut words = line.split(' ');
        let (id, name) = (words.next()?.parse().ok()?, words.next()?);
        let repeated_count = (name == "MPI_Init" && version < [0, 6, 2]).then_some("argc");
        let fields: Vec<Field> = repeated_count
            .into_iter()
            .chain(words)
            .map(|text| Field::parse(text, version))
            .collect();
        let sizes = fields.iter().map_while(|field| match field.element {
            Element::Fixed(size) if field.depth == 0 => Some(size),
            _ => None,
        });
        Some(Layout {
            id,
            name,
            role: Role::of(name),
            fixed: (sizes.clone().sum(), sizes.count()),
            has_root_fields: fields.iter().any(|field| field.is_root_only),
            fields,
        })
    }

    /// The size of the arguments at the start of `bytes`. `None` if they are not all there.
    #[inline(always)]
    pub fn size(&'static self, bytes: &[u8], has_statuses: bool) -> Option<usize> {
        if self.has_root_fields {
            return Some(self.split(bytes, has_statuses)?.size());
        }
        let (mut at, known) = self.fixed;
        for field in &self.fields[known..] {
            at = at.checked_add(field.size(field.depth, bytes.get(at..)?, has_statuses)?)?;
        }
        (at <= bytes.len()).then_some(at)
    }

    pub fn split<'a>(
        &'static self,
        mut bytes: &'a [u8],
        has_statuses: bool,
    ) -> Option<Arguments<'a>> {
        let mut arguments = Arguments { layout: self, values: [&[]; MOST_FIELDS] };
        for (position, field) in self.fields.iter().enumerate() {
            let own_rank = || arguments.number("commrank").or(arguments.number("oldcommrank"));
            if !field.is_root_only || own_rank() == arguments.number("root") {
                let size = field.size(field.depth, bytes, has_statuses)?;
                (arguments.values[position], bytes) = bytes.split_at_checked(size)?;
            }
        }
        Some(arguments)
    }
}

/// By call id.
pub(super) type Layouts = &'static [Option<Layout>];

pub(super) fn layouts(version: Version) -> Layouts {
    static TABLES: LazyLock<[Vec<Option<Layout>>; REVISIONS.len()]> = LazyLock::new(|| {
        REVISIONS.map(|version| {
            let mut table = Vec::new();
            for layout in
                include_str!("calls.txt").lines().filter_map(|line| Layout::parse(line, version))
            {
                table.resize_with(layout.id.into(), || None);
                table.push(Some(layout));
            }
            table
        })
    });
    &TABLES[REVISIONS.partition_point(|&revision| revision <= version) - 1]
}

/// A call's arguments by name. One that it does not have reads as zero or empty.
pub(super) struct Arguments<'a> {
    pub layout: &'static Layout,
    values: [&'a [u8]; MOST_FIELDS],
}

impl<'a> Arguments<'a> {
    pub fn none(layout: &'static Layout) -> Arguments<'a> {
        Arguments { layout, values: [&[]; MOST_FIELDS] }
    }

    fn size(&self) -> usize {
        self.values.iter().map(|value| value.len()).sum()
    }

    /// Those that the record holds.
    pub fn all(&self) -> impl Iterator<Item = (&'static Field, &'a [u8])> {
        self.layout.fields.iter().zip(self.values).filter(|(_, value)| !value.is_empty())
    }

    /// Inlined, it compares with a constant name in a few instructions.
    #[inline(always)]
    fn get(&self, name: &str) -> Option<(&'static Field, &'a [u8])> {
        for (field, &value) in self.layout.fields.iter().zip(&self.values) {
            if field.name == name && !value.is_empty() {
                return Some((field, value));
            }
        }
        None
    }

    #[inline(always)]
    pub fn number(&self, name: &str) -> Option<i64> {
        self.get(name).map(|(_, value)| number(value))
    }

    #[inline(always)]
    pub fn int(&self, name: &str) -> i32 {
        self.number(name).unwrap_or(0) as i32
    }

    /// A count of elements or bytes. MPI ignores some, which can then be anything.
    pub fn count(&self, name: &str) -> u64 {
        self.number(name).unwrap_or(0).max(0) as u64
    }

    #[inline(always)]
    pub fn handle(&self, name: &str) -> u16 {
        self.int(name) as u16
    }

    /// An array's numbers. In an array of arrays, each inner one comes after its count.
    pub fn list(&self, name: &str) -> impl Iterator<Item = i32> + Clone + use<'a> {
        let (size, bytes) = match self.get(name) {
            Some((&Field { element: Element::Fixed(size), depth: 1.., .. }, value)) => {
                (size, &value[4..])
            }
            _ => (4, &[][..]),
        };
        bytes.chunks_exact(size).map(|item| number(item) as i32)
    }

    pub fn text(&self, name: &str) -> String {
        let value = self.get(name).and_then(|(_, value)| value.get(4..));
        String::from_utf8_lossy(value.unwrap_or_default()).into_owned()
    }
}

/// Handles and one-byte codes have no sign.
#[inline]
pub(super) fn number(value: &[u8]) -> i64 {
    let mut bytes = Bytes(value);
    match value.len() {
        1 => bytes.u8().into(),
        2 => bytes.u16().into(),
        4 => bytes.i32().into(),
        _ => bytes.u64() as i64,
    }
}
