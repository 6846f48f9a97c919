mod analyst;
mod driver;
mod exploring;
