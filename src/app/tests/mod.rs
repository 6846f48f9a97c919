mod analyst;
mod driver;
mod exploring;
mod structure;
