//! The OTF2 traces that are measured.

pub struct Shape {
    pub name: &'static str,
    /// A generator of `benches/tools`, and its arguments after the folder.
    pub recipe: &'static str,
    extent: Extent,
}

/// How much is measured on a shape.
#[derive(PartialEq)]
enum Extent {
    Full,
    /// The shape only shows how indexing scales.
    Indexing,
}

pub const SHAPES: [Shape; 11] = [
    Shape { name: "halo", recipe: "gen_otf2 64 1e8", extent: Extent::Full },
    Shape { name: "chatty", recipe: "gen_otf2 64 1e8 1", extent: Extent::Full },
    Shape { name: "wide", recipe: "gen_otf2 16384 1e8", extent: Extent::Full },
    Shape { name: "bursty", recipe: "gen_shapes bursty 1e8", extent: Extent::Full },
    Shape { name: "recursive", recipe: "gen_shapes recursive 1e8", extent: Extent::Full },
    Shape { name: "single", recipe: "gen_shapes single 1e8", extent: Extent::Full },
    Shape { name: "billion", recipe: "gen_otf2 64 1e9", extent: Extent::Full },
    Shape { name: "chatty-billion", recipe: "gen_otf2 64 1e9 1", extent: Extent::Full },
    Shape { name: "wide-tenth", recipe: "gen_otf2 1638 1e7", extent: Extent::Indexing },
    Shape { name: "halo-skewed", recipe: "gen_otf2 64 1e8 40 1000", extent: Extent::Indexing },
    Shape { name: "chatty-skewed", recipe: "gen_otf2 64 1e8 1 1000", extent: Extent::Indexing },
];

impl Shape {
    /// Returns whether more than its indexing is measured.
    pub fn is_full(&self) -> bool {
        self.extent == Extent::Full
    }

    /// Returns whether it is also a halo exchange, which has messages to analyse.
    pub fn is_full_exchange(&self) -> bool {
        self.is_full() && self.recipe.starts_with("gen_otf2")
    }
}
