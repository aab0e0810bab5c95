//! dtexec's command line.

use std::path::PathBuf;

use penstock_import::{Direct, Setting};

/// Each with the part that must be written before its `[`, and how many values it takes at the least and at the most.
const SWITCHES: [(&str, usize, usize); 30] = [
    ("F[ile]", 1, 1),
    ("Proj[ect]", 1, 1),
    ("Pack[age]", 1, 1),
    ("Set[]", 1, 1),
    ("Par[ameter]", 1, 1),
    ("Conf[igFile]", 1, 1),
    ("Conn[ection]", 1, 1),
    ("Va[lidate]", 0, 0),
    ("W[arnAsError]", 0, 0),
    ("CheckP[ointing]", 0, 1),
    ("CheckF[ile]", 1, 1),
    ("Res[tart]", 0, 1),
    ("Rep[orting]", 1, 1),
    ("L[ogger]", 1, 1),
    ("M[axConcurrent]", 1, 1),
    ("Map[ping]", 1, 1),
    ("Rem[]", 0, 1),
    ("X86[]", 0, 0),
    ("Su[m]", 0, 0),
    ("Cons[oleLog]", 0, 2),
    ("De[crypt]", 1, 1),
    ("CallerInfo[]", 0, 1),
    ("DumpOnErr[or]", 0, 0),
    ("Dump[]", 0, 1),
    ("IS[Server]", 1, 1),
    ("SQ[L]", 1, 1),
    ("DT[S]", 1, 1),
    ("Ser[ver]", 1, 1),
    ("Env[Reference]", 1, 1),
    ("H[elp]", 0, 1),
];

pub const HELP: &str = "\
Runs an SSIS package, with the switches and exit codes of dtexec.

  /File FILE.dtsx, or /Project FILE.ispac /Package NAME
  /Set PATH;VALUE          /Par NAME;VALUE             /Connection NAME;STRING
  /ConfigFile FILE         /Logger CLASS;CONNECTION    /Reporting LEVELS
  /CheckPointing on|off    /CheckFile FILE             /Restart deny|force|ifPossible
  /Validate                /WarnAsError                /MaxConcurrent N
  /Mapping FILE            The mapping file; by default, the one that PENSTOCK_MAPPING names

Exit codes: 0 success, 1 failed, 3 cancelled, 4 not found, 5 cannot be loaded, 6 wrong command line.
";

pub struct Switches {
    pub direct: Direct,
    pub mapping: Option<PathBuf>,
    pub validates_only: bool,
    pub fails_on_warning: bool,
    /// The letters of `/Reporting`, in capitals.
    pub levels: String,
    pub wants_help: bool,
}

/// The switch that an argument is, by its whole name in lower case.
fn switch(argument: &str) -> Option<(String, usize, usize)> {
    let written = argument.strip_prefix(['/', '-'])?.trim_start_matches('-').replace('?', "h").to_lowercase();
    SWITCHES.iter().find_map(|(name, least, most)| {
        let (whole, shortest) = (name.replace(['[', ']'], "").to_lowercase(), name.find('[')?);
        (written.len() >= shortest && whole.starts_with(&written)).then_some((whole, *least, *most))
    })
}

/// Takes off the quotes that a shell has left, as SQL Server Agent's lines have several layers of them.
fn unquoted(mut text: &str) -> String {
    while let Some(inner) = ["\\\"", "\""].iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)) {
        text = inner;
    }
    text.into()
}

/// `NAME;VALUE`. An error does not show it, as it may hold a password.
fn pair(name: &str, text: &str) -> Result<(String, String), String> {
    let halves = text.split_once(';').map(|(name, value)| (unquoted(name), unquoted(value)));
    halves.ok_or_else(|| {
        format!("/{name} takes a name, a semicolon and a value; quote them, or the shell ends the command there")
    })
}

fn of_package(property: &str, value: &str) -> Result<Setting, String> {
    Setting::new(&format!(r"\Package.Properties[{property}]"), value)
}

/// `$Project::name(Int32)`, `name` or `CM.connection.Property`. `None` for an option of the SSIS server.
fn parameter(name: &str, value: &str) -> Result<Option<Setting>, String> {
    let name = name.strip_suffix(')').and_then(|name| name.rsplit_once('(')).map_or(name, |(name, _)| name);
    let own = name.rsplit("::").next().unwrap_or(name);
    match own.strip_prefix("CM.").and_then(|rest| rest.rsplit_once('.')) {
        _ if name.starts_with("$ServerOption::") => Ok(None),
        Some((connection, property)) => {
            Setting::new(&format!(r"\Package.Connections[{connection}].Properties[{property}]"), value).map(Some)
        }
        None => Setting::new(&format!(r"\Package.Parameters[{name}]"), value).map(Some),
    }
}

pub fn read(arguments: &[String]) -> Result<Switches, String> {
    let direct = Direct { file: PathBuf::new(), package: None, settings: Vec::new(), loggers: Vec::new() };
    let mut read = Switches {
        direct,
        mapping: None,
        validates_only: false,
        fails_on_warning: false,
        levels: "EWP".into(),
        wants_help: false,
    };
    let (mut arguments, mut restart) = (arguments.iter().enumerate().peekable(), None);
    while let Some((position, argument)) = arguments.next() {
        let Some((name, least, most)) = switch(argument) else {
            let is_word = argument.len() < 30
                && argument.chars().skip(1).all(char::is_alphanumeric)
                && argument.starts_with(['/', '-']);
            return Err(if is_word {
                format!("{argument} is not a switch")
            } else {
                format!("argument {} is not a switch", position + 1)
            });
        };
        let mut values = Vec::new();
        while let Some((_, value)) =
            arguments.next_if(|(_, next)| values.len() < least || values.len() < most && !next.starts_with(['/', '-']))
        {
            values.push(value.as_str());
        }
        if values.len() < least {
            return Err(format!("{argument} needs a value"));
        }
        let (written, settings) = (values.first().copied().unwrap_or(""), &mut read.direct.settings);
        let value = unquoted(written);
        match (&*name, &*value.to_lowercase()) {
            ("file" | "project", _) => read.direct.file = value.into(),
            ("package", _) => read.direct.package = Some(value),
            ("mapping", _) => read.mapping = Some(value.into()),
            ("set", _) => settings.push(pair("Set", written).and_then(|(path, value)| Setting::new(&path, &value))?),
            ("parameter", _) => {
                settings.extend(pair("Par", written).and_then(|(name, value)| parameter(&name, &value))?)
            }
            ("connection", _) => {
                let (connection, text) = pair("Connection", written)?;
                settings.push(Setting::new(&format!(r"\Package.Connections[{connection}].ConnectionString"), &text)?);
            }
            ("configfile", _) => settings.extend(Setting::read(value.as_ref())?.into_iter().map(Setting::optional)),
            ("logger", _) => read.direct.loggers.push(pair("Logger", written).unwrap_or((value, String::new()))),
            ("validate", _) => read.validates_only = true,
            ("warnaserror", _) => read.fails_on_warning = true,
            ("checkpointing", "" | "on") => {
                settings.extend([of_package("SaveCheckpoints", "true")?, of_package("CheckpointUsage", "always")?])
            }
            ("checkpointing", "off") => settings.push(of_package("SaveCheckpoints", "false")?),
            ("checkfile", _) => settings.push(of_package("CheckpointFileName", &value)?),
            ("restart", "" | "force") => restart = Some("always"),
            ("restart", "deny") => restart = Some("never"),
            ("restart", "ifpossible") => restart = Some("ifexists"),
            ("maxconcurrent", count) if count.parse::<i32>().is_ok_and(|count| count > 0 || count == -1) => {
                settings.push(of_package("MaxConcurrentExecutables", count)?);
            }
            ("reporting", levels)
                if levels
                    .split(';')
                    .next()
                    .is_some_and(|levels| levels.chars().all(|level| "newicdpv".contains(level))) =>
            {
                read.levels = levels.split(';').next().unwrap_or("").to_uppercase();
            }
            ("checkpointing" | "restart" | "maxconcurrent" | "reporting", _) => {
                return Err(format!("{argument} cannot be `{value}`"));
            }
            ("isserver" | "sql" | "dts" | "server" | "envreference", _) => {
                return Err(format!(
                    "{argument} needs an SSIS server; export the package or its project, and give /File or /Project"
                ));
            }
            ("help", _) => read.wants_help = true,
            // The others tune Windows' dtexec, and change no result.
            _ => {}
        }
    }
    read.direct.settings.extend(restart.map(|usage| of_package("CheckpointUsage", usage)).transpose()?);
    if read.direct.file.as_os_str().is_empty() && !read.wants_help {
        return Err("give /File, or /Project and /Package".into());
    }
    Ok(read)
}
