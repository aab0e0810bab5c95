//! The plugins in `plugins/examples`. Every test runs its packages natively and in the sandbox.

mod id_lookup;
mod pos_logs;
mod toolbox;

use std::process::Command;

use crate::builds::{Form, plugin};
use crate::folder::{Folder, Ran, repository, tool};

/// A copy of a plugin's `examples` folder, and one of its builds.
struct Example {
    folder: Folder,
    plugin: String,
    form: Form,
}

fn both_ways(name: &str) -> [Example; 2] {
    [Form::Native, Form::Wasm].map(|form| {
        let (folder, examples) = (Folder::new(), repository().join("plugins/examples").join(name).join("examples/."));
        assert!(Command::new("cp").arg("-R").arg(examples).arg(folder.path("")).status().unwrap().success());
        Example { folder, plugin: plugin(name, form), form }
    })
}

impl Example {
    fn run(&self, package: &str, flags: &[&str]) -> Ran {
        self.folder.penstock(&[&["run", package, "--plugins", &self.plugin], flags].concat())
    }

    fn sqlite(&self, database: &str, script: &str) -> String {
        self.folder.write("script.sql", script);
        let mut client = Command::new(tool("sqlite3"));
        let ran = client.current_dir(self.folder.path("")).args(["-bail", database, ".read script.sql"]).output();
        Ran::from(ran.unwrap()).expect(0, &[]).stdout
    }
}

struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % sides
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.roll(choices.len())]
    }
}

#[test]
fn every_example_passes_the_conformance_suite() {
    for name in repository().join("plugins/examples").read_dir().unwrap().map(|entry| entry.unwrap().file_name()) {
        let Some(name) = name.to_str().filter(|name| *name != "README.md") else { continue };
        let [native, guest] = both_ways(name);
        let packages = native.folder.names().into_iter().filter(|file| file.ends_with(".yaml")).collect::<Vec<_>>();
        let mut arguments = vec!["plugin", "conform", "--native", &native.plugin, "--wasm", &guest.plugin];
        arguments.extend(packages.iter().map(String::as_str));
        let ran = native.folder.penstock(&arguments);
        assert!(ran.exit == Some(0) && ran.stdout.contains("native = wasm  ok"), "{}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn running_total_balances_each_account() {
    for example in both_ways("running-total") {
        example.run("balances.yaml", &[]).expect(0, &[]);
        let written = example.folder.read("balances.csv");
        let balances: Vec<_> = written.lines().filter_map(|line| line.rsplit(',').next()).collect();
        assert_eq!(balances, ["balance", "10.00", "2.50", "6.75", "2.50"]);
        assert!(example.folder.read("rejects.csv").contains("Unknown payer,total.no_account"));
    }
}

#[test]
fn line_revenue_prices_each_line() {
    for example in both_ways("line-revenue") {
        example.run("revenue.yaml", &[]).expect(0, &[]);
        let lines = "10.50,0.10,1998-12-31,9.4500,1998\n200.00,0.00,2024-02-29,200.0000,2024\n,0.50,,,\n";
        assert_eq!(example.folder.read("revenue.csv"), format!("price,discount,shipped,revenue,ship_year\n{lines}"));
    }
}
