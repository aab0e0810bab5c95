//! The README's example.

use std::fs::read_to_string;

use crate::folder::{Folder, repository};

#[test]
fn the_readme_example_prints_what_the_readme_shows_each_time() {
    let (folder, example) = (Folder::new(), repository().join("examples/star"));
    let days = ["2024-03-01", "2024-03-02"].map(|day| [format!("{day}/customers.csv"), format!("{day}/sales.csv")]);
    for name in days.iter().flatten().map(String::as_str).chain(["star.yaml", "schema.sql", "products.csv"]) {
        folder.write(name, read_to_string(example.join(name)).unwrap());
    }
    let readme = read_to_string(repository().join("README.md")).unwrap();
    for log in ["0 new, 3 changed (type 2: 1, type 1: 1, inferred: 1), 0 unchanged", "0 new, "] {
        let ran = folder.penstock(&["run", "star.yaml"]).expect(0, &[log]);
        assert!(readme.contains(&format!("```csv\n{}```", ran.stdout)), "{}", ran.stdout);
        let rejects = folder.read("2024-03-02/rejects.csv");
        assert!(rejects.lines().count() == 2 && rejects.contains("6,2024-03-02,C2,P1,forty"), "{rejects}");
    }
}
