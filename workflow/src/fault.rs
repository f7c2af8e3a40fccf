//! What is wrong with a file, and where.

use std::fmt;

use crate::limits;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub node: Option<String>,
    /// In the file, from 1.
    pub line: usize,
    /// In that line, in characters, from 1.
    pub column: usize,
    pub message: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.node {
            Some(node) => write!(out, "line {}, node `{node}`: {}", self.line, self.message),
            None => write!(out, "line {}: {}", self.line, self.message),
        }
    }
}

impl std::error::Error for Fault {}

/// What a fault keeps from running.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stops {
    Everything,
    /// This node, by its place in the file, and so the whole workflow.
    Node(usize),
    /// The whole workflow, but no node that is run by itself.
    Whole,
}

#[derive(Clone, Copy)]
pub(crate) struct Spot<'a> {
    pub stops: Stops,
    pub node: Option<&'a str>,
    pub line: usize,
    pub column: usize,
}

struct Found {
    stops: Stops,
    is_gap: bool,
    fault: Fault,
}

#[derive(Default)]
pub(crate) struct Faults(Vec<Found>);

impl Faults {
    pub fn add(&mut self, spot: Spot<'_>, message: impl Into<String>) {
        self.push(spot, message.into(), false);
    }

    /// A fault that more nodes or edges could mend, and that a canvas may therefore have.
    pub fn gap(&mut self, spot: Spot<'_>, message: impl Into<String>) {
        self.push(spot, message.into(), true);
    }

    fn push(&mut self, Spot { stops, node, line, column }: Spot<'_>, message: String, is_gap: bool) {
        if self.is_full() {
            return;
        }
        let fault = Fault { node: node.map(rowcall_core::one_line), line, column, message };
        self.0.push(Found { stops, is_gap, fault });
        if self.is_full() {
            let message = format!("the check stops after {} faults", limits::FAULTS);
            let fault = Fault { node: None, line, column, message };
            self.0.push(Found { stops: Stops::Everything, is_gap: false, fault });
        }
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= limits::FAULTS
    }

    pub fn that_stop(self, matters: impl Fn(Stops) -> bool) -> Vec<Fault> {
        self.sorted(|found| matters(found.stops))
    }

    pub fn without_gaps(self) -> Vec<Fault> {
        self.sorted(|found| !found.is_gap)
    }

    fn sorted(self, keep: impl Fn(&Found) -> bool) -> Vec<Fault> {
        let mut faults: Vec<_> = self.0.into_iter().filter(keep).map(|found| found.fault).collect();
        faults.sort_by_key(|fault| (fault.line, fault.column));
        faults.dedup();
        faults
    }
}
