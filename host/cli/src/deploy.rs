//! `penstock deploy`, and running what it makes.

use std::path::{Path, PathBuf};

use clap::Args;
use penstock_host::bundle::{NATIVE, SecretKey, Trust, replace_file};
use penstock_host::deploy::{Deployment, EXTENSION};
use penstock_host::{Diagnostic, Diagnostics, Package, Plugins};

use crate::exit::{Exit, Refusal};
use crate::loading::{PluginOptions, linked_plugins};
use crate::{print, say};

#[derive(Args)]
pub struct DeployOptions {
    /// A package, or a project's file
    file: PathBuf,
    /// The file to make [default: FILE's name with .deploy, in this folder]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Sign it with the secret key in this file
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Encrypt it, with PENSTOCK_KEY_FILE or PENSTOCK_PASSWORD
    #[arg(long)]
    encrypt: bool,
    /// Encrypt it to this age public key; may be repeated
    #[arg(long, value_name = "KEY")]
    recipient: Vec<String>,
}

/// For a command that is given a deployment in the place of a package.
#[derive(Args)]
pub struct DeploymentOptions {
    /// In a deployment or an .ispac file: which of its packages
    #[arg(long = "package", value_name = "NAME", id = "chosen")]
    pub chosen: Option<String>,
    /// Take only a deployment that a trusted key has signed
    #[arg(long)]
    pub trusted: bool,
}

fn is_deployment(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == EXTENSION)
}

pub fn deploy(DeployOptions { file, out, key, encrypt, recipient }: &DeployOptions) -> Result<Exit, Refusal> {
    let out = out.clone().unwrap_or_else(|| Path::new(file.file_name().unwrap_or_default()).with_extension(EXTENSION));
    if !is_deployment(&out) {
        return Err(Refusal::usage(format!("a deployment's name ends in .{EXTENSION}")));
    }
    let key = key.as_deref().map(SecretKey::read).transpose()?;
    let deployment = Deployment::gather(file, linked_plugins()?)?;
    let recipients = (*encrypt || !recipient.is_empty()).then_some(&recipient[..]);
    replace_file(&out, &deployment.to_bytes(key.as_ref(), recipients)?)?;
    deployment.files().for_each(|file| say(format_args!("  {}", file.display())));
    say(match deployment.settable() {
        [] => "an installation may set nothing".into(),
        paths => format!("an installation may set {}", paths.join(", ")),
    });
    Ok(print(format!("{}\n", out.display())))
}

fn refuse<T>(message: String, help: &str) -> Result<T, Diagnostics> {
    let mut problem = Diagnostic::default();
    (problem.code, problem.message, problem.help) = ("deployment.refused".into(), message, Some(help.into()));
    Err([problem].into_iter().collect())
}

impl DeploymentOptions {
    /// `None` for a file that is a package.
    pub fn load(&self, path: &Path, options: &PluginOptions) -> Result<Option<(Package, Plugins)>, Diagnostics> {
        if !is_deployment(path) {
            let refusal =
                || refuse(format!("{} is not a deployment", path.display()), "--package and --trusted are for those");
            return if self.trusted || self.chosen.is_some() { refusal() } else { Ok(None) };
        }
        if !options.plugins.is_empty() || options.grants.iter().any(|grant| *grant != NATIVE) {
            return refuse(
                "a deployment has its own plugins and grants".into(),
                "change them in its project, and deploy that",
            );
        }
        let deployment = Deployment::open(path)?;
        let is_trusted = Trust::read()?.name_of(deployment.signer).is_some();
        if self.trusted && !is_trusted {
            let signer = deployment.signer.map_or("nobody".into(), |key| format!("{key}, a key that you do not trust"));
            return refuse(
                format!("{} is signed by {signer}", path.display()),
                "`penstock plugin key list` shows whom you trust",
            );
        }
        let allows_native = is_trusted || !options.grants.is_empty();
        let plugins = options.load_with(|plugins| Ok(deployment.load_bundles(plugins, allows_native)?))?;
        Ok(Some((deployment.package(self.chosen.as_deref())?, plugins)))
    }
}
