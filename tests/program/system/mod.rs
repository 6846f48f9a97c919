//! Tests that need other programs: an X server, sshd, Open MPI or the installed package.

#![cfg(target_os = "linux")]

#[cfg(feature = "mpi")]
mod cluster;
#[cfg(feature = "gui")]
mod desktop;
#[cfg(feature = "gui")]
mod installed;
mod launchers;
mod remote;
