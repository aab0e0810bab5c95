//! A path's rows on the command line: `run --tap` and `preview`.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use clap::Args;
use penstock_host::columns::{Buffer, Field};
use penstock_host::outline::{Node, Task};
use penstock_host::{Control, Debugger, Moment, Run, View};

use crate::arguments::{PackageOptions, Resources};
use crate::exit::{Exit, Refusal};
use crate::summary::grid;
use crate::{print, say};

/// A flow's path, and `node.output` in it.
struct Path {
    task: String,
    from: String,
    /// Empty if they are not known before the run.
    columns: Vec<String>,
}

fn nodes(task: &Task) -> Vec<(&Task, &Node)> {
    task.nodes.iter().map(|node| (task, node)).chain(task.tasks.iter().flat_map(nodes)).collect()
}

/// `written` is `task/node.output`. The task may be left out where only one has the node, and so may the main output.
fn find(root: &Task, written: &str) -> Result<Path, Refusal> {
    let mut found = Vec::new();
    for (task, node) in nodes(root) {
        let own = written.strip_prefix(&task.path).and_then(|rest| rest.strip_prefix('/')).unwrap_or(written);
        let (name, output) = own.split_once('.').unwrap_or((own, "output"));
        found.extend((node.name == name).then_some((task, node, output)));
    }
    let refuse = |message: String, choices: Vec<String>| {
        let help = format!("choose from: {}", choices[..choices.len().min(30)].join(", "));
        Err(Refusal::new(Exit::Usage, "flow.output", message, Some(&help)))
    };
    let name = |task: &Task, node: &Node| format!("{}/{}", task.path, node.name);
    match found[..] {
        [] => refuse(format!("no flow has `{written}`"), nodes(root).iter().map(|own| name(own.0, own.1)).collect()),
        [(task, node, output)] => match node.outputs.iter().find(|own| own.name == output) {
            None if !node.outputs.is_empty() => {
                let outputs = node.outputs.iter().map(|own| format!("{}.{}", node.name, own.name));
                refuse(format!("`{}` has no output `{output}`", node.name), outputs.collect())
            }
            known => {
                let columns = known.iter().flat_map(|own| &own.columns).map(|column| column.name.clone()).collect();
                Ok(Path { task: task.path.clone(), from: format!("{}.{output}", node.name), columns })
            }
        },
        _ => refuse(format!("several flows have `{written}`"), found.iter().map(|own| name(own.0, own.1)).collect()),
    }
}

fn texts(moment: &Moment, buffer: &Buffer, row: usize) -> impl Iterator<Item = Option<String>> {
    buffer.columns().iter().map(move |column| moment.text(column.value(row)))
}

struct Tap {
    path: Path,
    name: PathBuf,
    writing: Mutex<Writing>,
}

struct Writing {
    /// Or the first failure to write to it.
    file: csv::Result<csv::Writer<File>>,
    has_header: bool,
}

/// Copies paths to files of CSV, and changes nothing else about a run.
pub struct Taps(Vec<Tap>);

impl Taps {
    pub fn open(run: &Run<'_>, wanted: &[(String, String)]) -> Result<Arc<Self>, Refusal> {
        let outline = run.outline(true)?;
        let paths = wanted.iter().map(|(path, _)| find(&outline.root, path)).collect::<Result<Vec<_>, _>>()?;
        let tap = |(path, (_, name)): (Path, &(String, String))| {
            let file = File::create(name).map_err(|error| Refusal::of_file("write", name.as_ref(), &error))?;
            let file = Ok(csv::WriterBuilder::new().flexible(true).from_writer(file));
            Ok(Tap { path, name: name.into(), writing: Mutex::new(Writing { file, has_header: false }) })
        };
        Ok(Arc::new(Self(paths.into_iter().zip(wanted).map(tap).collect::<Result<_, Refusal>>()?)))
    }

    /// A tap that fails is told of, and does not change the run's result.
    pub fn close(&self) {
        for tap in &self.0 {
            tap.write(tap.path.columns.iter(), |file| Ok(file.flush()?));
            if let Err(error) = &tap.writing.lock().unwrap_or_else(PoisonError::into_inner).file {
                say(format_args!("warning: the tap {} is not whole: {error}", tap.name.display()));
            }
        }
    }

    fn on<'a>(&'a self, task: &'a str, from: &'a str) -> impl Iterator<Item = &'a Tap> {
        self.0.iter().filter(move |tap| tap.path.task == task && tap.path.from == from)
    }
}

impl Tap {
    fn write<'a>(
        &self,
        names: impl ExactSizeIterator<Item = &'a String>,
        work: impl FnOnce(&mut csv::Writer<File>) -> csv::Result<()>,
    ) {
        let writing = &mut *self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        let Ok(file) = &mut writing.file else { return };
        let is_headed = std::mem::replace(&mut writing.has_header, true) || names.len() == 0;
        if let Err(error) = if is_headed { Ok(()) } else { file.write_record(names) }.and_then(|()| work(file)) {
            writing.file = Err(error);
        }
    }
}

impl Debugger for Taps {
    fn views(&self, task: &str, from: &str) -> Option<View> {
        self.on(task, from).next().map(|_| View::InOrder)
    }

    fn rows(&self, moment: &Moment, from: &str, fields: &[Field], buffer: &Buffer) {
        let record = |row| texts(moment, buffer, row).map(Option::unwrap_or_default);
        for tap in self.on(moment.task(), from) {
            let names = fields.iter().map(|field| &field.name);
            tap.write(names, |file| (0..buffer.rows()).try_for_each(|row| file.write_record(record(row))));
        }
    }
}

#[derive(Args)]
pub struct PreviewOptions {
    #[command(flatten)]
    package: PackageOptions,
    /// A node or one of its outputs, after its flow if need be: `read`, `read.error`, `load/read`
    path: String,
    /// How many rows to show
    #[arg(long, value_name = "N", default_value_t = 20)]
    rows: usize,
    /// Print a list of objects, with each value as text or null
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    resources: Resources,
}

type Row = Vec<Option<String>>;

/// The first rows of a path, with their columns' names.
struct First {
    path: Path,
    most: usize,
    control: Control,
    found: Mutex<(Vec<String>, Vec<Row>)>,
}

impl Debugger for First {
    fn views(&self, _task: &str, from: &str) -> Option<View> {
        (from == self.path.from).then_some(View::InOrder)
    }

    fn rows(&self, moment: &Moment, _from: &str, fields: &[Field], buffer: &Buffer) {
        let (names, rows) = &mut *self.found.lock().unwrap_or_else(PoisonError::into_inner);
        *names = fields.iter().map(|field| field.name.clone()).collect();
        let masked = |row| texts(moment, buffer, row).collect();
        rows.extend((0..buffer.rows().min(self.most - rows.len())).map(masked));
        if rows.len() == self.most {
            self.control.cancel();
        }
    }
}

pub fn preview(options: &PreviewOptions) -> Result<Exit, Refusal> {
    let (package, plugins) = options.package.load()?;
    let (run, control) = (options.resources.bind(options.package.settings.bind(&package, &plugins)), Control::new());
    let path = find(&run.outline(true)?.root, &options.path)?;
    let found = Mutex::new((path.columns.clone(), Vec::new()));
    let first = Arc::new(First { path, most: options.rows, control: control.clone(), found });
    let previewed = run.control(&control).debugger(first.clone()).preview(&first.path.task, &first.path.from);
    let (names, rows) = std::mem::take(&mut *first.found.lock().unwrap_or_else(PoisonError::into_inner));
    if previewed.is_err() && rows.is_empty() {
        return previewed.map(|()| Exit::Success).map_err(|problems| Refusal::of(problems, Exit::Failure));
    }
    let exit = print(if options.json {
        let object = |row: Vec<_>| names.iter().cloned().zip(row).collect::<serde_json::Value>();
        format!("{:#}\n", rows.into_iter().map(object).collect::<serde_json::Value>())
    } else {
        let cells = |row: Row| row.into_iter().map(|text| text.unwrap_or("NULL".into())).collect();
        grid(&names.iter().map(String::as_str).collect::<Vec<_>>(), names.len(), rows.into_iter().map(cells))
    });
    previewed.map(|()| exit).map_err(|problems| Refusal::of(problems, Exit::Failure))
}
