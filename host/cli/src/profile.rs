//! `penstock profile`: where a flow's time goes.

use std::num::NonZeroU32;
use std::sync::Arc;

use clap::Args;
use indicatif::HumanCount;
use penstock_host::outline::Task;
use penstock_host::{Control, NodeReport, Portion, Run, TaskReport};
use serde::Serialize;

use crate::arguments::{PackageOptions, Resources};
use crate::display::Display;
use crate::exit::{Exit, Refusal};
use crate::run::cancel_on_signal;
use crate::summary::{duration, grid};
use crate::{print, say};

#[derive(Args)]
pub struct ProfileOptions {
    #[command(flatten)]
    package: PackageOptions,
    /// The flow's path, as in `each-file/load`; needed if there are several
    flow: Option<String>,
    /// Take the best of so many runs of each
    #[arg(long, value_name = "N", default_value = "1")]
    runs: NonZeroU32,
    /// Print the times as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    resources: Resources,
}

/// Each portion, with what it adds to the one before.
const PORTIONS: [(Portion<'static>, &str, &str); 3] = [
    (Portion::Sources, "sources", "sources alone"),
    (Portion::AllButDestinations, "transforms", "with the transforms, counting rows"),
    (Portion::All, "destinations", "with the destinations"),
];

#[derive(Serialize)]
struct Profile {
    penstock_profile: u32,
    flow: String,
    /// That the sources read.
    rows: u64,
    steps: Vec<Step>,
    bottleneck: Option<String>,
}

#[derive(Serialize)]
struct Step {
    adds: &'static str,
    duration_ms: f64,
    added_ms: f64,
    /// Those that it adds, as they ran in the whole flow, the busiest first.
    nodes: Vec<NodeReport>,
}

pub fn profile(options: &ProfileOptions) -> Result<Exit, Refusal> {
    let (package, plugins) = options.package.load()?;
    let control = Control::new();
    cancel_on_signal(control.clone(), Arc::new(Display::new()));
    let run = options.resources.bind(options.package.settings.bind(&package, &plugins)).control(&control);
    run.validate(true)?;
    let flow = choose(&run.outline(true)?.root, options.flow.as_deref())?;
    let reports = PORTIONS.iter().map(|(portion, ..)| best(&run, &flow, *portion, options.runs));
    let reports = match reports.collect::<Result<Vec<_>, _>>() {
        Ok(reports) => reports,
        Err(refusal) => {
            let exit = refusal.tell();
            say("note: no other task runs; if the flow needs what one makes, run the package first");
            return Ok(exit);
        }
    };
    if control.is_cancelled() {
        return Ok(Exit::Cancelled);
    }
    let profile = Profile::of(flow, &reports);
    Ok(print(if options.json { format!("{:#}\n", serde_json::json!(profile)) } else { profile.text() }))
}

fn flows(task: &Task) -> Vec<&str> {
    let own = (!task.nodes.is_empty()).then_some(&*task.path);
    own.into_iter().chain(task.tasks.iter().flat_map(flows)).collect()
}

fn choose(root: &Task, wanted: Option<&str>) -> Result<String, Refusal> {
    let flows = flows(root);
    let message = match (wanted, &flows[..]) {
        (Some(wanted), _) if flows.contains(&wanted) => return Ok(wanted.into()),
        (None, [only]) => return Ok((*only).into()),
        (_, []) => return Err(Refusal::usage("the package has no flow")),
        (Some(wanted), _) => format!("there is no flow `{wanted}`"),
        (None, _) => "the package has several flows".into(),
    };
    Err(Refusal::new(Exit::Usage, "flow.unknown", message, Some(&format!("name one of: {}", flows.join(", ")))))
}

fn best(run: &Run<'_>, flow: &str, portion: Portion<'_>, runs: NonZeroU32) -> Result<TaskReport, Refusal> {
    let once = || run.rehearse(flow, portion).map_err(|problems| Refusal::of(problems, Exit::Failure));
    (1..runs.get()).try_fold(once()?, |best, _| {
        Ok(std::cmp::min_by(best, once()?, |a, b| a.duration_ms.total_cmp(&b.duration_ms)))
    })
}

impl Profile {
    fn of(flow: String, reports: &[TaskReport]) -> Self {
        let (mut left, mut before) = (reports.last().map_or(Vec::new(), |whole| whole.nodes.clone()), 0.0);
        left.sort_by(|a, b| b.busy_ms.total_cmp(&a.busy_ms));
        let step = |(report, (_, adds, _)): (&TaskReport, (_, &'static str, _))| {
            let nodes: Vec<_> =
                left.extract_if(.., |node| report.nodes.iter().any(|own| own.name == node.name)).collect();
            // A step without nodes adds only noise.
            let time = if nodes.is_empty() { before } else { report.duration_ms };
            let added_ms = (time - std::mem::replace(&mut before, time)).max(0.0);
            Step { adds, duration_ms: report.duration_ms, added_ms, nodes }
        };
        let steps: Vec<Step> = reports.iter().zip(PORTIONS).map(step).collect();
        let slowest =
            steps.iter().filter(|step| !step.nodes.is_empty()).max_by(|a, b| a.added_ms.total_cmp(&b.added_ms));
        let bottleneck = slowest.and_then(|step| step.nodes.first()).map(|node| node.name.clone());
        Self { penstock_profile: 1, flow, rows: steps[0].nodes.iter().map(|node| node.rows).sum(), steps, bottleneck }
    }

    fn text(&self) -> String {
        let step = |(step, (.., title)): (&Step, (_, _, &str))| {
            let rate = HumanCount((self.rows as f64 * 1000.0 / step.duration_ms.max(0.001)) as u64);
            vec![title.into(), duration(step.duration_ms), duration(step.added_ms), rate.to_string()]
        };
        let node =
            |node: &NodeReport| vec![node.name.clone(), HumanCount(node.rows).to_string(), duration(node.busy_ms)];
        let mut text =
            grid(&[&self.flow, "time", "added", "rows a second"], 1, self.steps.iter().zip(PORTIONS).map(step));
        text += "\n";
        text += &grid(&["node", "rows", "busy"], 1, self.steps.iter().flat_map(|step| &step.nodes).map(node));
        let is_slowest = |step: &&Step| step.nodes.first().map(|node| &node.name) == self.bottleneck.as_ref();
        if let Some((step, node)) = self.steps.iter().find(is_slowest).zip(self.bottleneck.as_ref()) {
            let share = 100.0 * step.added_ms / self.steps.iter().map(|step| step.added_ms).sum::<f64>();
            text += &format!("\nThe bottleneck is `{node}`: the {} take {share:.0}% of the time.\n", step.adds);
        }
        text
    }
}
