//! What the user has chosen to see: overlays, colours, the filter, the search and counters.

use crate::analysis::calls::PathFigure;
use crate::analysis::{ChosenCounter, Filter, FilterSpec, IterationEnd, Regions};
use crate::model::{Definitions, Region, RegionId, Span};
use crate::view::data::Toggles;
use crate::view::style::{ChosenColors, Palette, Theme};
use std::sync::Arc;

pub(crate) struct Search {
    pub text: String,
    /// The regions that match the text and pass the filter.
    pub regions: Regions,
}

/// A bookmark as the ruler shows it.
pub(crate) struct BookmarkFlag {
    pub span: Span,
    pub name: String,
}

/// Keeps the palette in step with the colours, the filter and the search.
pub(crate) struct ViewOptions {
    toggles: Toggles,
    /// The counters that are drawn, the latest last.
    counters: Vec<ChosenCounter>,
    /// The derived counters, each as `NAME=FORMULA`, whether or not they are drawn.
    pub formulas: Vec<String>,
    /// The call path whose figures are shown for each lane.
    pub call_path: String,
    pub path_figure: PathFigure,
    /// The regions whose colours are kept apart. They may be those of another run.
    largest_regions: Arc<[Region]>,
    /// Whether the last counter takes the place of the calls. Otherwise all are plotted under them.
    is_heat_map: bool,
    bookmarks: Vec<BookmarkFlag>,
    /// With `None`, the loop is detected.
    pub iteration_end: Option<IterationEnd>,
    colors: ChosenColors,
    palette: Palette,
    filter_spec: FilterSpec,
    /// What `filter_spec` means for this trace.
    filter: Filter,
    search: Option<Search>,
}

impl ViewOptions {
    pub fn new(theme: &'static Theme, definitions: &Definitions) -> ViewOptions {
        let colors = ChosenColors::new();
        ViewOptions {
            toggles: Toggles {
                messages: true,
                collectives: true,
                waiting: true,
                critical_path: false,
            },
            counters: Vec::new(),
            formulas: Vec::new(),
            call_path: String::new(),
            path_figure: PathFigure::default(),
            largest_regions: Arc::default(),
            is_heat_map: false,
            bookmarks: Vec::new(),
            iteration_end: None,
            palette: Palette::new(theme, definitions, &colors, &[], None),
            colors,
            filter_spec: FilterSpec::default(),
            filter: Filter::default(),
            search: None,
        }
    }

    pub fn toggles(&self) -> Toggles {
        self.toggles
    }

    pub fn toggles_mut(&mut self) -> &mut Toggles {
        &mut self.toggles
    }

    pub fn bookmarks(&self) -> &[BookmarkFlag] {
        &self.bookmarks
    }

    pub fn set_bookmarks(&mut self, bookmarks: Vec<BookmarkFlag>) {
        self.bookmarks = bookmarks;
    }

    pub fn counters(&self) -> &[ChosenCounter] {
        &self.counters
    }

    pub fn set_counters(&mut self, counters: Vec<ChosenCounter>, is_heat_map: bool) {
        self.counters = counters;
        self.is_heat_map = is_heat_map;
    }

    pub fn largest_regions(&self) -> &Arc<[Region]> {
        &self.largest_regions
    }

    pub fn set_largest_regions(&mut self, regions: Arc<[Region]>, definitions: &Definitions) {
        self.largest_regions = regions;
        self.rebuild_palette(self.palette.theme, definitions);
    }

    /// Whether counters are shown as heat maps. The choice is kept while none is shown.
    pub fn is_heat_map(&self) -> bool {
        self.is_heat_map
    }

    pub fn shows_heat_map(&self) -> bool {
        !self.counters.is_empty() && self.is_heat_map
    }

    pub fn colors(&self) -> &ChosenColors {
        &self.colors
    }

    pub fn palette(&self) -> &Palette {
        &self.palette
    }

    pub fn filter_spec(&self) -> &FilterSpec {
        &self.filter_spec
    }

    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    pub fn search(&self) -> Option<&Search> {
        self.search.as_ref()
    }

    pub fn search_text(&self) -> &str {
        self.search.as_ref().map_or("", |search| &search.text)
    }

    /// Whether a region matches the search.
    pub fn matches_search(&self, region: RegionId) -> bool {
        self.search.as_ref().is_some_and(|search| search.regions[region.index()])
    }

    /// Returns the filter, narrowed to the regions that match the search if there is one.
    pub fn filter_with_search(&self) -> Filter {
        Filter { regions: self.highlighted_regions().cloned(), ..self.filter.clone() }
    }

    fn highlighted_regions(&self) -> Option<&Regions> {
        match &self.search {
            Some(search) => Some(&search.regions),
            None => self.filter.regions.as_ref(),
        }
    }

    pub fn set_colors(
        &mut self,
        theme: &'static Theme,
        colors: &ChosenColors,
        definitions: &Definitions,
    ) {
        self.colors.clone_from(colors);
        self.rebuild_palette(theme, definitions);
    }

    /// Changes nothing, and returns the reason, if the filter cannot be read.
    pub fn set_filter(
        &mut self,
        spec: FilterSpec,
        definitions: &Definitions,
    ) -> Result<(), String> {
        self.filter = spec.resolve(definitions)?;
        self.filter_spec = spec;
        let text = self.search_text().to_owned();
        self.set_search(&text, definitions);
        Ok(())
    }

    /// An empty text ends the search.
    pub fn set_search(&mut self, text: &str, definitions: &Definitions) {
        self.search = None;
        if !text.is_empty() {
            let matching = FilterSpec::regions_matching(text, definitions);
            let is_found = |(id, &matches)| matches && self.filter.has_region(RegionId(id));
            let regions = (0..).zip(&*matching).map(is_found).collect();
            self.search = Some(Search { text: text.into(), regions });
        }
        self.rebuild_palette(self.palette.theme, definitions);
    }

    fn rebuild_palette(&mut self, theme: &'static Theme, definitions: &Definitions) {
        self.palette = Palette::new(
            theme,
            definitions,
            &self.colors,
            &self.largest_regions,
            self.highlighted_regions(),
        );
    }
}
