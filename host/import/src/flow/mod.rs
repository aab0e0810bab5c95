//! A data flow: its components in the order of their paths, each as one node or a few.

mod blocking;
mod declared;
mod destinations;
mod dimension;
mod errors;
mod lookup;
mod reshaping;
mod sources;
mod step;
mod stream;
mod text;
mod transforms;

use std::collections::{HashMap, HashSet};

use self::step::Step;
use self::stream::Stream;
pub use self::stream::lineage;
use crate::classes::Class;
use crate::convert::{Converter, Outcome, description, in_order, plain_name, stop, unique};
use crate::doc::{Map, map};
use crate::script::Script;
use crate::types::Locale;
use crate::xml::Element;

/// What the steps of one flow share.
struct Flow<'a> {
    task: &'a Element,
    /// Those of all its nodes.
    names: HashSet<String>,
    /// By the id of the output that each leaves.
    streams: HashMap<&'a str, Stream>,
    /// The ids of the outputs that have a path.
    attached: HashSet<&'a str>,
    /// The lineage ids that some component reads.
    read: HashSet<&'a str>,
}

pub fn convert<'a>(converter: &mut Converter<'a>, task: &'a Element) -> Map {
    let pipeline = task.data();
    let components: Vec<&Element> = pipeline.all("component").collect();
    let feeds: HashMap<&str, &str> =
        pipeline.all("path").map(|path| (path.str("endId"), path.str("startId"))).collect();
    let outputs = |(position, component): (usize, &&'a Element)| {
        component.all("output").map(move |output| (output.id(), position))
    };
    let makers: HashMap<&str, usize> = components.iter().enumerate().flat_map(outputs).collect();
    let needs = |component: &&Element| {
        component.all("input").filter_map(|input| makers.get(feeds.get(input.id())?).copied()).collect()
    };
    let read = pipeline.descendants().filter(|own| own.tag == "inputColumn").map(|column| column.str("lineageId"));
    let mut flow = Flow {
        task,
        names: HashSet::new(),
        streams: HashMap::new(),
        attached: feeds.values().copied().collect(),
        read: read.collect(),
    };
    let names: Vec<String> = components.iter().map(|component| flow.name(component.name())).collect();

    let mut nodes = Map::default();
    for position in in_order(&components.iter().map(needs).collect::<Vec<_>>()) {
        let (component, name) = (components[position], &names[position]);
        let fed = |input: &'a Element| Some((input, flow.streams.get(feeds.get(input.id())?)?.clone()));
        let (class, inputs) = (Class::of(component), component.all("input").filter_map(fed).collect());
        let (mut made, remarks) = converter.within(name, |converter| {
            let locale = Locale::of(component.number("localeId")).unwrap_or(converter.locale);
            Step::new(converter, &mut flow, component, name, inputs, locale).run(&class)
        });
        if let Some(main) = made.0.iter_mut().find(|node| node.key == *name) {
            main.comments =
                description(component, &class.title()).into_iter().chain(remarks.comments.clone()).collect();
            if let crate::doc::Doc::Map(node) = &mut main.value {
                *node = map! {"todo" => remarks.todo()}.and(std::mem::take(node));
            }
        }
        nodes.0.extend(made.0);
    }
    if nodes.is_empty() {
        map! {"tasks" => nodes}
    } else {
        map! {"flow" => nodes}
    }
}

impl Flow<'_> {
    /// A name for a node.
    fn name(&mut self, wanted: &str) -> String {
        let name = unique(&plain_name(wanted, &['.']), |name| self.names.contains(name));
        self.names.insert(name.clone());
        name
    }
}

impl Step<'_, '_> {
    /// The component's nodes, or a placeholder that the nodes after it can refer to.
    fn run(mut self, class: &Class) -> Map {
        let inputs = self.inputs.clone();
        let converted = self.by_class(class).and_then(|()| self.error_output(&class.stock));
        let prefix = self.prefix();
        match converted {
            Ok(()) => {
                let uses: Vec<&str> = self.nodes.0.iter().filter_map(step::component_of).collect();
                if !uses.is_empty() {
                    self.converter.converted(&class.title(), &uses.join(", "));
                }
            }
            Err(stop) => {
                self.converter.forget(self.flow.task, &prefix);
                self.converter.give_up(self.component, &class.title(), &stop);
                (self.inputs, self.nodes) = (inputs, Map::default());
                self.placeholder();
            }
        }
        self.nodes
    }

    fn by_class(&mut self, class: &Class) -> Outcome<()> {
        let mapping = self.converter.mapping;
        if let Some(template) = mapping.of_class(class) {
            return self.declared(template, None);
        }
        match &*class.stock {
            "scriptcomponenthost" => {
                let script = Script::of(self.component);
                if let Some(template) = mapping.scripts.get(&script.id) {
                    return self.declared(template, Some(&script));
                }
                self.converter.give_up_script(&script, &class.title());
                self.placeholder();
                Ok(())
            }
            "oledbsource" | "datareadersourceadapter" | "ssisodbcsrc" if self.is_on_workbook() => self.excel_source(),
            "oledbsource" | "datareadersourceadapter" | "ssisodbcsrc" => self.sql_source(&class.stock),
            "flatfilesource" => self.flat_file_source(),
            "excelsource" => self.excel_source(),
            "rawsource" | "rawfilesource" => self.raw_source(),
            "xmlsourceadapter" => self.xml_source(),
            "oledbdestination" if self.is_on_workbook() => self.excel_destination(),
            "oledbdestination" | "sqlserverdestination" | "adonetdestination" | "ssisodbcdst" => {
                self.sql_destination(&class.stock)
            }
            "flatfiledestination" => self.flat_file_destination(),
            "exceldestination" => self.excel_destination(),
            "rawdestination" | "rawfiledestination" => self.raw_destination(),
            "derivedcolumn" => self.derived_column(),
            "dataconvert" => self.data_conversion(),
            "conditionalsplit" => self.conditional_split(),
            "copymap" => self.copy_column(),
            "charactermap" => self.character_map(),
            "lineage" => self.audit(),
            "bdd" => self.distributor(),
            "oledbcommand" => self.sql_command(),
            "lookup" => self.lookup(),
            "cache" => self.cache(),
            "scd" => self.changing_dimension(),
            "sort" => self.sort(),
            "aggregate" => self.aggregate(),
            "unionall" => self.union(false),
            "merge" => self.union(true),
            "mergejoin" => self.merge_join(),
            "pivot" => self.pivot(),
            "unpivot" => self.unpivot(),
            "inserter" => self.import_column(),
            "extractor" => self.export_column(),
            "fuzzylookup" | "bestmatch" => self.fuzzy_lookup(),
            "fuzzygrouping" | "groupdups" => self.fuzzy_grouping(),
            "termextraction" => self.term_extraction(),
            "termlookup" => self.term_lookup(),
            "datareaderdestinationadapter" => stop(
                "no .NET program can read rows from here; write them to a file, or take them by embedding Penstock",
            ),
            _ => stop(format!(
                "no plugin claims `{}`; install one, or name a component under `components` in the mapping file",
                class.written
            )),
        }
    }
}
