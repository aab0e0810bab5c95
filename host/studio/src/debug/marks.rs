//! The breakpoints, viewers and watches of a package. They go by names, so they outlast edits.

use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Marks {
    pub breakpoints: Vec<Breakpoint>,
    pub viewers: Vec<Viewer>,
    pub watches: Vec<String>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Breakpoint {
    pub task: String,
    pub event: String,
    pub condition: String,
    pub hits: Hits,
    /// What `hits` compares with.
    pub count: u64,
}

/// Which of the events that meet the condition stop.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Hits {
    #[default]
    Always,
    Equal,
    AtLeast,
    Multiple,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Viewer {
    pub task: String,
    /// `node.output`.
    pub from: String,
    /// At each buffer. Otherwise it samples.
    pub pauses: bool,
    pub condition: String,
    /// How the page shows it, and the names of the columns that it plots.
    chart: String,
    x: String,
    y: String,
}

impl Breakpoint {
    /// A container hears the events within it too, except for the starts, ends and steps of its tasks.
    pub fn hears(&self, task: &str, event: &str) -> bool {
        let is_within =
            || self.task.is_empty() || task.strip_prefix(&self.task).is_some_and(|rest| rest.starts_with('/'));
        let climbs = || !["OnPreExecute", "OnPostExecute", "OnProgress"].contains(&event);
        self.event == event && (self.task == task || climbs() && is_within())
    }

    /// `hit` counts from 1.
    pub fn stops_at(&self, hit: u64) -> bool {
        match self.hits {
            Hits::Always => true,
            Hits::Equal => hit == self.count,
            Hits::AtLeast => hit >= self.count,
            Hits::Multiple => hit.is_multiple_of(self.count),
        }
    }
}

impl Marks {
    pub fn viewer(&self, task: &str, from: &str) -> Option<&Viewer> {
        self.viewers.iter().find(|viewer| viewer.task == task && viewer.from == from)
    }
}
