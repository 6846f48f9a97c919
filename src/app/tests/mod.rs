mod analyst;
mod driver;
mod exploring;
mod keeping;
mod mishaps;
mod pages;
mod predicting;
mod structure;
