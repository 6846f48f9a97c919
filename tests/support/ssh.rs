//! A real sshd on the loopback interface with keys of its own, behind a relay that delays, counts and
//! cuts what passes.

use crate::window::Running;
use std::fs;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

#[derive(Default)]
struct Traffic {
    bytes: AtomicU64,
    streams: Mutex<Vec<TcpStream>>,
}

pub struct Cluster {
    folder: PathBuf,
    program: PathBuf,
    traffic: Arc<Traffic>,
    _sshd: Running,
}

fn relay(mut from: TcpStream, mut to: TcpStream, delay: Duration, traffic: Arc<Traffic>) {
    let (sender, pieces) = mpsc::channel::<(Instant, Vec<u8>)>();
    to.set_nodelay(true).unwrap();
    traffic.streams.lock().unwrap().push(from.try_clone().unwrap());
    std::thread::spawn(move || {
        let mut piece = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut piece) {
            traffic.bytes.fetch_add(count as u64, SeqCst);
            sender.send((Instant::now() + delay, piece[..count].to_vec())).ok();
        }
    });
    std::thread::spawn(move || {
        for (due, piece) in pieces {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&piece).ok();
        }
        to.shutdown(Shutdown::Both).ok();
    });
}

impl Cluster {
    /// The host is called `cluster`.
    pub fn start(folder: &Path, program: &Path, round_trip: Duration) -> Cluster {
        fs::remove_dir_all(folder).ok();
        fs::create_dir_all(folder.join("bin")).unwrap();
        for key in ["host", "user"] {
            assert!(
                Command::new("ssh-keygen")
                    .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                    .arg(folder.join(key))
                    .status()
                    .unwrap()
                    .success()
            );
        }
        let (listener, spare) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        let (port, server, at) =
            (listener.local_addr().unwrap().port(), spare.local_addr().unwrap(), folder.display());
        let host_key = fs::read_to_string(folder.join("host.pub")).unwrap();
        for (name, text) in [
            (
                "sshd_config",
                format!(
                    "ListenAddress {server}\nHostKey {at}/host\nAuthorizedKeysFile {at}/user.pub\nStrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nPidFile none\n"
                ),
            ),
            ("known_hosts", format!("cluster {host_key}")),
            (
                "config",
                format!(
                    "Host cluster\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias cluster\nIdentityFile {at}/user\nIdentitiesOnly yes\nUserKnownHostsFile {at}/known_hosts\nBatchMode yes\n"
                ),
            ),
            ("bin/ssh", format!("#!/bin/sh\nexec /usr/bin/ssh -F '{at}/config' \"$@\"\n")),
        ] {
            fs::write(folder.join(name), text).unwrap();
        }
        fs::set_permissions(folder.join("bin/ssh"), fs::Permissions::from_mode(0o755)).unwrap();
        // Only root's sshd needs it, and only root can make it.
        fs::create_dir_all("/run/sshd").ok();
        drop(spare);
        let sshd =
            Command::new("/usr/sbin/sshd").arg("-Df").arg(folder.join("sshd_config")).spawn();
        let (sshd, started) = (Running(sshd.expect("sshd is installed")), Instant::now());
        while TcpStream::connect(server).is_err() {
            assert!(started.elapsed() < Duration::from_secs(30), "sshd does not listen");
            std::thread::sleep(Duration::from_millis(20));
        }
        let traffic = Arc::<Traffic>::default();
        let counted = traffic.clone();
        std::thread::spawn(move || {
            for (near, far) in
                listener.incoming().map_while(|near| near.ok().zip(TcpStream::connect(server).ok()))
            {
                relay(
                    near.try_clone().unwrap(),
                    far.try_clone().unwrap(),
                    round_trip / 2,
                    counted.clone(),
                );
                relay(far, near, round_trip / 2, counted.clone());
            }
        });
        Cluster { folder: folder.into(), program: program.into(), traffic, _sshd: sshd }
    }

    /// Makes a program reach this host, where it keeps its index in `cache`.
    pub fn connect(&self, command: &mut Command, cache: &Path) {
        let (folder, program, cache) =
            (self.folder.display(), self.program.display(), cache.display());
        command.env("PATH", format!("{folder}/bin:/usr/bin:/bin"));
        command.env(
            "RANKLANE_REMOTE_COMMAND",
            format!(
                "echo Welcome; RANKLANE_CONFIG_DIR='{folder}' '{program}' --cache-dir '{cache}'"
            ),
        );
    }

    pub fn address(path: &Path) -> PathBuf {
        format!("cluster:{}", path.display()).into()
    }

    /// Both ways, so far.
    pub fn bytes(&self) -> u64 {
        self.traffic.bytes.load(SeqCst)
    }

    pub fn cut(&self) {
        self.traffic
            .streams
            .lock()
            .unwrap()
            .drain(..)
            .for_each(|stream| _ = stream.shutdown(Shutdown::Both));
    }
}
