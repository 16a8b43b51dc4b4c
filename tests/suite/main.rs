//! Tests through the interfaces that users call, in one binary so that it is linked once.

mod biclusters;
mod cancelling;
mod cases;
mod command_line;
mod contracts;
mod devices;
mod evaluation;
mod explanation;
mod faults;
mod group_statistics;
mod interactions;
mod layouts;
mod leakage;
mod limits;
mod lookup;
mod matching;
mod reading;
mod real_data;
mod reproducibility;
mod scales;
mod sessions;
mod stored;
mod support;
mod validity;
mod verdicts;
