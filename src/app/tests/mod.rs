mod analyst;
mod driver;
mod exploring;
mod mishaps;
mod structure;
