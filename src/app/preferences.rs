//! The settings as the window holds them. Changes reach the file from a thread of their own.

use crate::model::{Error, Result};
use crate::settings::Settings;
use crossbeam_channel::{Receiver, Sender};
use std::path::PathBuf;
use std::thread::JoinHandle;

type Change = Box<dyn Fn(&mut Settings) + Send>;

pub(super) struct Preferences {
    pub settings: Settings,
    /// Why they could not be read or saved.
    pub problem: Option<Error>,
    saver: Option<(Sender<Change>, JoinHandle<()>)>,
    failures: Receiver<Error>,
}

impl Preferences {
    pub fn new(file: Option<PathBuf>, stored: Result<Settings>) -> Preferences {
        let (fail, failures) = crossbeam_channel::bounded(1);
        let saver = file.filter(|_| stored.is_ok()).map(|file| {
            let (sender, changes) = crossbeam_channel::unbounded::<Change>();
            let save = move || {
                // One message is enough; later saves are still tried.
                let mut fail = Some(fail);
                for error in
                    changes.iter().filter_map(|change| Settings::update(&file, change).err())
                {
                    fail.take().map(|fail| fail.send(error));
                }
            };
            (sender, std::thread::spawn(save))
        });
        Preferences {
            problem: stored.clone().err(),
            settings: stored.unwrap_or_default(),
            saver,
            failures,
        }
    }

    pub fn change(&mut self, change: impl Fn(&mut Settings) + Send + 'static) {
        change(&mut self.settings);
        if let Some((changes, _)) = &self.saver {
            changes.send(Box::new(change)).ok();
        }
    }

    pub fn poll(&mut self) {
        self.problem = self.failures.try_recv().ok().or(self.problem.take());
    }
}

impl Drop for Preferences {
    /// A choice made just before quitting is saved too.
    fn drop(&mut self) {
        if let Some((changes, saver)) = self.saver.take() {
            drop(changes);
            saver.join().ok();
        }
    }
}
