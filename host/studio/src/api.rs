//! What the page can ask for. It is private to the page that this release embeds.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use penstock_host::{Package, Plugins};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::debug::Marks;
use crate::document::{self, Edit};
use crate::history::History;
use crate::live::{Live, Start};
use crate::project::{File, Project, changed_elsewhere, version};
use crate::{Answer, Refused, Settings, view};

const MOST_UNDONE: usize = 100;

#[derive(Deserialize)]
pub struct Request {
    #[serde(default)]
    package: String,
    #[serde(flatten)]
    call: Call,
}

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
enum Call {
    Packages,
    Create,
    Components,
    View {
        is_online: bool,
    },
    /// The problems that the package would have after these.
    Try {
        edits: Vec<Edit>,
    },
    /// `version` is that of the text that the page shows.
    Edit {
        version: String,
        edits: Vec<Edit>,
    },
    Undo,
    Redo,
    Mark {
        marks: Marks,
    },
    /// `seen` is the run that the page knows, and how many lines of its log.
    Pulse {
        seen: (u64, usize),
    },
    Run {
        parameters: BTreeMap<String, String>,
        is_step: bool,
    },
    Cancel,
    Resume {
        is_step: bool,
    },
    Assign {
        stop: u64,
        name: String,
        text: Option<String>,
    },
    Sample {
        task: String,
        from: String,
    },
    Runs,
    Compare {
        id: String,
    },
}

/// A change: the text before it, and the version after it.
type Change = (String, String);

/// What the studio keeps of a package while it runs.
#[derive(Default)]
struct Desk {
    plugins: Mutex<Option<Plugins>>,
    /// Those to undo, and those to redo. The lock also makes edits take turns.
    changes: Mutex<[Vec<Change>; 2]>,
    marks: Arc<RwLock<Marks>>,
    live: Mutex<Option<Arc<Live>>>,
}

pub struct Api {
    pub project: Project,
    /// The package that the page opens first.
    pub first: Option<String>,
    pub settings: Arc<dyn Settings>,
    desks: Mutex<HashMap<String, Arc<Desk>>>,
}

impl Api {
    pub fn new(project: Project, first: Option<String>, settings: Arc<dyn Settings>) -> Self {
        Self { project, first, settings, desks: Mutex::default() }
    }

    pub fn running(&self) -> Vec<Arc<Live>> {
        self.desks
            .lock()
            .values()
            .filter_map(|desk| desk.live.lock().clone())
            .filter(|live| live.is_running())
            .collect()
    }

    pub fn answer(&self, Request { package: name, call }: Request) -> Answer {
        match call {
            Call::Packages => return Ok(json!({"names": self.project.packages(), "first": self.first})),
            Call::Create => return self.project.create(&name).map(Json::from),
            _ => {}
        }
        // A run can be watched and stopped even if its file has gone.
        let (file, known) = (self.project.read(&name), self.desks.lock().get(&name).cloned());
        let (desk, file) = match (known, file) {
            (Some(desk), file) => (desk, file),
            (None, file) => (file.map(|file| (self.desks.lock().entry(name).or_default().clone(), Ok(file))))?,
        };
        let live = || desk.live.lock().clone().ok_or_else(|| Refused(409, "the package has not been run".into()));
        Ok(match call {
            Call::Packages | Call::Create => Json::Null,
            Call::Components => view::components(&self.plugins(&desk, &file?)?)?,
            Call::View { is_online } => {
                let file = file?;
                let mut view = view::package(&file, &self.plugins(&desk, &file)?, &*self.settings, is_online, false);
                let can = |changes: &Vec<Change>| changes.last().is_some_and(|(_, after)| view["version"] == **after);
                let [can_undo, can_redo] = desk.changes.lock().each_ref().map(can);
                (view["can_undo"], view["can_redo"]) = (can_undo.into(), can_redo.into());
                view["marks"] = json!(*desk.marks.read());
                view
            }
            Call::Try { edits } => {
                let file = file?;
                let file = File { text: edited(&file, &edits)?, ..file };
                view::package(&file, &self.plugins(&desk, &file)?, &*self.settings, false, true)
            }
            Call::Edit { version, edits } => desk.edit(file?, &version, &edits)?.into(),
            Call::Undo => desk.go_back(file?, 0)?.into(),
            Call::Redo => desk.go_back(file?, 1)?.into(),
            Call::Mark { marks } => {
                *desk.marks.write() = marks;
                Json::Null
            }
            Call::Pulse { seen } => {
                json!({"version": file.ok().map(|file| version(&file.text)), "run": live().ok().map(|live| live.state(seen))})
            }
            Call::Run { parameters, is_step } => {
                let file = file?;
                let (package, plugins) =
                    (Package::parse(&file.path, file.text.as_bytes())?, self.plugins(&desk, &file)?);
                let mut last = desk.live.lock();
                if last.as_ref().is_some_and(|live| live.is_running()) {
                    return Err(Refused(409, "the package is running already".into()));
                }
                let start = Start { file: file.path, package, plugins, parameters, is_step };
                *last = Some(Live::start(start, self.settings.clone(), &desk.marks, last.as_deref()));
                Json::Null
            }
            Call::Cancel => live().map(|live| live.control.cancel())?.into(),
            Call::Resume { is_step } => live().map(|live| live.session.release(is_step))?.into(),
            Call::Assign { stop, name, text } => live()?.session.moment(stop)?.set(&name, text.as_deref())?.into(),
            Call::Sample { task, from } => live().map_or(Json::Null, |live| live.session.sample(&task, &from)),
            Call::Runs => {
                let (history, path) = (History::of_user(), file?.path);
                history.iter().flat_map(|own| own.runs(Some(&path))).flatten().map(|run| json!(run.summary())).collect()
            }
            Call::Compare { id } => {
                let path = file?.path;
                json!(History::of_user().and_then(|history| history.compare(Some(&path), &id)))
            }
        })
    }

    /// They depend on where the package lies and not on what it says, so they are loaded once.
    fn plugins(&self, desk: &Desk, file: &File) -> Answer<Plugins> {
        let mut plugins = desk.plugins.lock();
        Ok(match &*plugins {
            Some(known) => known.clone(),
            None => plugins.insert(self.settings.plugins(&Package::parse(&file.path, b"penstock: 1")?)?).clone(),
        })
    }
}

fn edited(file: &File, edits: &[Edit]) -> Result<String, String> {
    edits.iter().try_fold(file.text.clone(), |text, edit| document::apply(&text, edit))
}

impl Desk {
    /// Gives the new version.
    fn edit(&self, file: File, shown: &str, edits: &[Edit]) -> Answer<String> {
        let mut changes = self.changes.lock();
        if version(&file.text) != shown {
            return Err(changed_elsewhere());
        }
        let text = edited(&file, edits)?;
        if text != file.text {
            file.replace(&text)?;
            let [done, undone] = &mut *changes;
            done.drain(..done.len().saturating_sub(MOST_UNDONE - 1));
            done.push((file.text, version(&text)));
            undone.clear();
        }
        Ok(version(&text))
    }

    /// Reverses the last change of one stack, and notes that on the other.
    fn go_back(&self, file: File, stack: usize) -> Answer<String> {
        let mut changes = self.changes.lock();
        let (text, after) = changes[stack].last().ok_or_else(|| "there is nothing to undo or redo".to_owned())?;
        if version(&file.text) != *after {
            return Err(changed_elsewhere());
        }
        file.replace(text)?;
        let now = version(text);
        changes[stack].pop();
        changes[1 - stack].push((file.text, now.clone()));
        Ok(now)
    }
}
