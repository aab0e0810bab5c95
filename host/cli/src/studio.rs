//! `penstock studio` and `penstock graph`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use clap::{Args, ValueEnum};
use penstock_host::{Diagnostics, Package, Plugins, Run};
use penstock_studio::Studio;
use penstock_studio::picture::Figure;

use crate::arguments::{PackageOptions, Resources, Settings};
use crate::exit::{Exit, Refusal};
use crate::{print, say};

#[derive(Args)]
pub struct StudioOptions {
    /// A package to open, or a folder of them [default: the current folder]
    package: Option<PathBuf>,
    /// The port on 127.0.0.1 [default: one that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    resources: Resources,
}

impl penstock_studio::Settings for StudioOptions {
    fn plugins(&self, package: &Package) -> Result<Plugins, Diagnostics> {
        self.settings.plugins.load_for(package)
    }

    fn bind<'a>(&self, package: &'a Package, plugins: &'a Plugins) -> Run<'a> {
        self.resources.bind(self.settings.bind(package, plugins))
    }
}

pub fn studio(options: StudioOptions) -> Result<Exit, Refusal> {
    let given = options.package.clone().unwrap_or_else(|| ".".into());
    let path = given.canonicalize().map_err(|error| Refusal::of_file("read", &given, &error))?;
    let (folder, first) = match path.extension() {
        _ if path.is_dir() => (&*path, None),
        Some(extension) if extension == "yaml" || extension == "yml" => {
            (path.parent().unwrap_or(Path::new("/")), path.file_name().map(|name| name.to_string_lossy().into()))
        }
        _ => {
            return Err(Refusal::usage(
                "the studio opens .yaml packages; `penstock import` makes one of an SSIS package",
            ));
        }
    };
    let port = options.port.unwrap_or(0);
    let studio = Studio::listen(folder, first, port, options).map(Arc::new).map_err(|error| {
        let message = format!("cannot listen on port {port}: {error}");
        Refusal::new(Exit::Failure, "studio.port", message, Some("choose another --port, or leave it out"))
    })?;
    let (stopped, is_stopping) = (studio.clone(), AtomicBool::new(false));
    ctrlc::set_handler(move || match is_stopping.swap(true, Relaxed) {
        true => std::process::exit(Exit::Cancelled as i32),
        false => stopped.stop(),
    })
    .ok();
    print(format!("{}\n", studio.address()));
    say("Open that address in a browser. Ctrl-C cancels any run, and ends the studio.");
    studio.serve();
    Ok(Exit::Success)
}

#[derive(Args)]
pub struct GraphOptions {
    #[command(flatten)]
    package: PackageOptions,
    #[arg(long, value_enum, default_value = "svg")]
    format: Format,
    /// Draw only this task or container, by its path
    #[arg(long, value_name = "PATH")]
    task: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Svg,
    Mermaid,
}

pub fn graph(options: &GraphOptions) -> Result<Exit, Refusal> {
    let (package, plugins) = options.package.load()?;
    let outline = options.package.settings.bind(&package, &plugins).outline(true)?;
    let task = options.task.as_deref().unwrap_or("");
    let missing = || Refusal::new(Exit::NotFound, "package.unknown_name", format!("there is no task `{task}`"), None);
    let figure = Figure::of(&outline.root, &plugins).into_part(task).ok_or_else(missing)?;
    let errors = outline.problems.iter().filter(|problem| !problem.is_warning).count();
    if errors > 0 {
        say(format_args!(
            "warning: the picture may lack parts; `penstock validate` shows the package's errors ({errors})"
        ));
    }
    Ok(print(match options.format {
        Format::Svg => figure.svg(),
        Format::Mermaid => figure.mermaid(),
    }))
}
