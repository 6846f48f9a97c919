//! `host:path`, as `scp` takes it.

use crate::model::{Error, Result};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Address {
    /// With its user, as it was written.
    pub host: String,
    pub path: String,
}

impl Address {
    /// A file of that very name comes first.
    pub fn of(given: &Path) -> Option<Address> {
        Address::parse(given.to_str()?).filter(|_| given.symlink_metadata().is_err())
    }

    pub fn parse(text: &str) -> Option<Address> {
        let after_brackets = text.find("]:").filter(|&end| !text[..end].contains('/')).unwrap_or(0);
        let (host, path) = text.split_at(after_brackets + text[after_brackets..].find(':')?);
        let is_drive = cfg!(windows) && host.len() == 1;
        (!host.is_empty() && !host.contains(['/', '\\']) && !is_drive)
            .then(|| Address { host: host.into(), path: path[1..].into() })
    }

    /// The host for `ssh`. Its configuration can put that into a shell command, so only plain names pass.
    pub(super) fn destination(&self) -> Result<String> {
        let destination = self.host.replace(['[', ']'], "");
        let is_plain = |c: char| c.is_alphanumeric() || "._-@:+".contains(c);
        match destination.chars().all(is_plain)
            && destination.split('@').all(|part| !part.is_empty() && !part.starts_with('-'))
        {
            true => Ok(destination),
            false => Err(Error::unusable(
                format!("'{}' is no name of a host.", self.host),
                "Write HOST:/PATH or USER@HOST:/PATH. Put options into ~/.ssh/config.",
            )),
        }
    }

    /// A path of that host, as it is written here.
    pub(super) fn locate(&self, path: &Path) -> PathBuf {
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
