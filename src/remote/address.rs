//! `host:path`, as `scp` takes it.

use crate::model::{Error, Result};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Address {
    /// As it was written, with any `user@` and the brackets of an IPv6 address.
    pub host: String,
    pub path: String,
}

impl Address {
    /// Returns `None` for a local path. A local file of that very name wins over a host, and so
    /// does a slip in the name of one.
    pub fn of(given: &Path) -> Option<Address> {
        let address = Address::parse(given.to_str()?)?;
        let exists_here = given.symlink_metadata().is_ok();
        if exists_here || address.resembles_local_file() { None } else { Some(address) }
    }

    /// Returns whether the current folder has a file whose name is the same up to the colon, as the
    /// names of runs with a time of day often are.
    fn resembles_local_file(&self) -> bool {
        if self.path.starts_with(['/', '~']) {
            return false;
        }
        let start = format!("{}:", self.host);
        let mut entries = std::fs::read_dir(".").into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_string_lossy().starts_with(&start))
    }

    pub fn parse(text: &str) -> Option<Address> {
        // The colons of an IPv6 address, as in `[::1]:run`, do not end the host.
        let colon = match text.find("]:") {
            Some(bracket) if !text[..bracket].contains('/') => bracket + 1,
            _ => text.find(':')?,
        };
        let host = &text[..colon];
        let is_drive_letter = cfg!(windows) && host.len() == 1;
        if host.is_empty() || host.contains(['/', '\\']) || is_drive_letter {
            return None;
        }
        Some(Address { host: host.into(), path: text[colon + 1..].into() })
    }

    /// Returns the host as `ssh` takes it. Only plain names pass, because the user's ssh
    /// configuration can put the name into a shell command.
    pub(super) fn destination(&self) -> Result<String> {
        let Address { host, path } = self;
        let destination = host.replace(['[', ']'], "");
        let is_plain = destination.chars().all(|c| c.is_alphanumeric() || "._-@:+".contains(c));
        let has_bad_part =
            destination.split('@').any(|part| part.is_empty() || part.starts_with('-'));
        if !is_plain || has_bad_part {
            return Err(Error::unusable(
                format!("{host}:{path} does not exist here, and '{host}' is no name of a host."),
                "Check the path, or write HOST:/PATH or USER@HOST:/PATH. Put options into \
                 ~/.ssh/config.",
            ));
        }
        Ok(destination)
    }

    /// Turns a path on that host into `HOST:PATH`.
    pub(super) fn with_host(&self, path: &Path) -> PathBuf {
        format!("{}:{}", self.host, path.display()).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colon_before_any_slash_names_a_host() {
        let parts =
            |text| Address::parse(text).map(|address| (address.destination().ok(), address.path));
        assert_eq!(parts("me@login1:/a b:c"), Some((Some("me@login1".into()), "/a b:c".into())));
        assert_eq!(parts("me@[::1]:run"), Some((Some("me@::1".into()), "run".into())));
        for local in ["./a:b", "/a/b:c", "run", ":run", "a/[b]:c"] {
            assert_eq!(parts(local), None, "{local}");
        }
        for refused in ["-oProxyCommand=x:/a", "me@-x:/a", "a b:/a", "$(x):/a", "a;b:/a", "@a:/a"] {
            assert_eq!(parts(refused), Some((None, "/a".into())), "{refused}");
        }
    }
}
