//! What a file is picked for.

use crate::settings::SavedView;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    Trace,
    SecondTrace,
    /// The trace of a saved view, which is no longer where the view says.
    MovedTrace,
    CacheFolder,
    SourceFolder,
    Save(Export),
}

/// A kind of file that the window writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Export {
    View,
    Pdf,
    Svg,
    Png,
    Table,
    TraceEvents,
    ScorepFilter,
}

impl Export {
    /// Returns the name that a dialog proposes.
    pub fn file_name(self) -> &'static str {
        match self {
            Export::View => "view.ranklane",
            Export::Pdf => "figure.pdf",
            Export::Svg => "figure.svg",
            Export::Png => "figure.png",
            Export::Table => "table.csv",
            Export::TraceEvents => "trace-events.json",
            Export::ScorepFilter => "scorep.filter",
        }
    }

    /// Adds the extension to a name that lacks it.
    pub fn complete(self, mut file: PathBuf) -> PathBuf {
        let lacks_view_extension = self == Export::View && !SavedView::is_view_file(&file);
        if file.extension().is_none() || lacks_view_extension {
            file.add_extension(self.extension());
        }
        file
    }

    pub fn extension(self) -> &'static str {
        self.file_name().rsplit('.').next().unwrap_or_default()
    }

    pub fn is_picture(self) -> bool {
        matches!(self, Export::Pdf | Export::Svg | Export::Png)
    }
}
