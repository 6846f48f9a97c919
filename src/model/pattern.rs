//! Matches names against a text that the user has typed.

use regex::{Regex, RegexBuilder};

/// With one of these, a regular expression may fail to match its own text.
const REGEX_OPERATORS: [char; 9] = ['(', '[', '*', '+', '$', '?', '^', '{', '\\'];

/// Matches a name that contains the text, or that the text matches as a regular expression.
/// Case is ignored.
pub(crate) struct Pattern {
    regex: Option<Regex>,
    /// The text in lower case, unless the regular expression already finds it wherever it occurs.
    literal: Option<String>,
}

impl Pattern {
    pub fn new(text: &str) -> Pattern {
        let regex = RegexBuilder::new(text).case_insensitive(true).build().ok();
        let needs_literal = regex.is_none() || text.contains(REGEX_OPERATORS);
        let literal = if needs_literal { Some(text.to_lowercase()) } else { None };
        Pattern { regex, literal }
    }

    pub fn matches(&self, name: &str) -> bool {
        self.regex.as_ref().is_some_and(|regex| regex.is_match(name))
            || self.literal.as_ref().is_some_and(|literal| name.to_lowercase().contains(literal))
    }
}
