//! The index against a search of every row.

use crate::folder::{Folder, dice, package};

#[test]
fn the_index_finds_what_an_exhaustive_search_does() {
    let (folder, mut random) = (Folder::new(), dice(7));
    let syllables = ["an", "ber", "co", "del", "er", "fi", "gar", "lo", "mi", "son", "ta", "vo"];
    let mut word = || (0..2 + random(2)).map(|_| syllables[random(syllables.len())]).collect::<String>();
    let names: Vec<_> = (0..2000).map(|_| format!("{} {}", word(), word())).collect();
    let misspelt = names.iter().take(100).map(|name| {
        let at = random(name.len());
        format!("{}{}{}\n", &name[..at], ["", "x", "ee"][random(3)], &name[at + 1..])
    });
    folder.write("in.csv", misspelt.fold("who\n".to_owned(), |text, name| text + &name));
    folder.write("names.csv", format!("name\n{}\n", names.join("\n")));
    let [indexed, exhaustive] = [false, true].map(|exhaustive| {
        let flow = format!(
            "flow:
  read: {{use: flat-file-source, with: {{path: in.csv, columns: {{who: string}}}}}}
  names: {{use: flat-file-source, with: {{path: names.csv, columns: {{name: string}}}}}}
  near: {{use: fuzzy-lookup, from: {{input: read, reference: names}}, with: {{keys: {{who: name}}, add: [name], exhaustive: {exhaustive}}}}}
  save: {{use: flat-file-destination, from: near, with: {{path: '-', columns: [similarity]}}}}"
        );
        folder.write("package.yaml", package(&flow)).penstock(&["run", "package.yaml"]).expect(0, &[]).stdout
    });
    let agreed = indexed.lines().zip(exhaustive.lines()).skip(1).filter(|(a, b)| a == b).count();
    assert!(agreed >= 98, "{agreed}");
}
