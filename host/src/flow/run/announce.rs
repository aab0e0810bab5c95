//! The events of a data flow.

use penstock_columns::Buffer;

use crate::execute::Details;
use crate::flow::explain;
use crate::flow::graph::{Flow, Port, Role};
use crate::package::Kind;
use crate::{Event, Moment, TaskReport};

pub(super) fn plan(flow: &Flow) {
    let (frame, sizes) = (&flow.world.frame, flow.sizes);
    frame.raise(Kind::BufferSizeTuning, || {
        let message = format!("buffers have up to {} rows and about {} bytes", sizes.max_rows, sizes.max_bytes);
        Details::new(message).with("max_rows", sizes.max_rows).with("max_bytes", sizes.max_bytes)
    });
    frame.raise(Kind::PipelineInitialization, || {
        let (threads, folder) = (frame.package.shared.threads, frame.package.shared.memory.temp_folder());
        Details::new(format!(
            "{} components on up to {threads} threads, with temporary files in {}",
            flow.nodes.len(),
            folder.display()
        ))
    });
    frame.raise(Kind::PipelineExecutionTrees, || Details::new(explain(flow)));
    frame.raise(Kind::PipelineExecutionPlan, || {
        let step = |(node, fused): (&crate::flow::graph::Node, &bool)| {
            let calls = match node.role {
                Role::Source if node.plan.abilities.splittable => "prime_output, then read_range on every worker",
                Role::Source => "prime_output",
                Role::Destination if node.plan.abilities.encodes => {
                    "encode on every worker, then write_encoded in order"
                }
                Role::Asynchronous => "process_input and prime_output",
                _ if *fused => "process_input on every worker",
                _ => "process_input in order",
            };
            format!("{}: {calls}", node.name)
        };
        Details::new(flow.nodes.iter().zip(&flow.layout.fused).map(step).collect::<Vec<_>>().join("\n"))
    });
}

pub(super) fn rows_sent(flow: &Flow, output: Port, buffer: &Buffer) {
    let (frame, node, rows) = (&flow.world.frame, &flow.nodes[output.node], buffer.rows());
    let path = &node.outputs[output.index];
    if let Some(debugger) = path.view.and_then(|_| frame.package.shared.debugger.get()) {
        debugger.rows(&Moment(frame.clone()), &format!("{}.{}", node.name, path.name), &path.fields, buffer);
    }
    let name = |reader: &Port| {
        Some((flow.nodes[reader.node].name.as_str(), flow.nodes[reader.node].inputs[reader.index].name.as_str()))
    };
    for to in path.readers.iter().map(name).chain(path.readers.is_empty().then_some(None)) {
        frame.tell(Event::RowsSent { task: &flow.task, from: (&node.name, &path.name), to, rows: rows as u64 });
        if let Some((component, input)) = to {
            frame.raise(Kind::OnPipelineRowsSent, || {
                let path = format!("{}.{}", node.name, path.name);
                let details = Details::new(format!("{path} sent {rows} rows to {component}.{input}"));
                details.with("path", path).with("component", component).with("input", input).with("rows", rows)
            });
        }
    }
}

pub(super) fn times(flow: &Flow, report: &TaskReport) {
    for node in &report.nodes {
        flow.world.frame.raise(Kind::PipelineComponentTime, || {
            let details = Details::new(format!("{} took {} ms for {} rows", node.name, node.busy_ms, node.rows));
            details.with("component", &node.name).with("busy_ms", node.busy_ms).with("rows", node.rows)
        });
    }
}
