//! Runs templates. Its stack is on the heap, so deep recursion cannot overflow the thread's.

use std::rc::Rc;

use penstock_sdk::Result;

use super::instruction::{Action, Arguments, Capture, ComputedName, Instruction, Routine, Sort};
use super::runtime::Runtime;
use super::stylesheet::Rule;
use super::{invalid, sort};
use crate::tree::{Builder, Kind, MAX_MEMORY, Name, Node, is_name, past_limit, resolve};
use crate::xpath::{Context, Environment, Evaluator, Expr, Value};

const MAX_RECURSION: usize = 100_000;

#[derive(Clone)]
struct Focus<'s> {
    node: Node,
    position: usize,
    size: usize,
    rule: Option<&'s Rule>,
}

impl Focus<'_> {
    fn context(&self) -> Context<'_> {
        Context { node: &self.node, position: self.position, size: self.size }
    }
}

type Passed<'s> = Rc<[(&'s str, Value)]>;

#[derive(Clone)]
enum Visit<'s> {
    Body(&'s [Instruction]),
    Templates(&'s str, Passed<'s>),
}

enum Work<'s> {
    Run(&'s [Instruction], Focus<'s>),
    /// The nodes, and how many have been visited.
    Each(Rc<Vec<Node>>, usize, Visit<'s>),
    Enter(&'s Routine, Focus<'s>),
    Leave,
    Release(usize),
    EndElement,
    /// With the builder to go back to.
    Captured(&'s Capture, &'s Node, Focus<'s>, Box<Builder>),
}

/// The variables of one call of a template, and the bytes that each alone holds.
struct Frame {
    values: Vec<Option<Value>>,
    sizes: Vec<usize>,
}

pub struct Machine<'s> {
    runtime: &'s Runtime<'s>,
    work: Vec<Work<'s>>,
    frames: Vec<Frame>,
    out: Box<Builder>,
}

impl<'s> Machine<'s> {
    fn new(runtime: &'s Runtime<'s>) -> Self {
        Self { runtime, work: Vec::new(), frames: Vec::new(), out: Builder::new("").into() }
    }

    pub fn transform(runtime: &'s Runtime<'s>) -> Result<Node> {
        for index in 0..runtime.sheet.globals.len() {
            runtime.global(index)?;
        }
        let mut machine = Self::new(runtime);
        machine.work.push(Work::Each(vec![runtime.source.clone()].into(), 0, Visit::Templates("", Rc::new([]))));
        machine.run()?;
        Ok(machine.out.finish())
    }

    /// The value of a global variable.
    pub fn compute(runtime: &'s Runtime<'s>, routine: &'s Routine) -> Result<Value> {
        let mut machine = Self::new(runtime);
        machine.enter(routine, Focus { node: runtime.source.clone(), position: 1, size: 1, rule: None }, &[])?;
        // The frame outlives the body, to be read.
        machine.work.retain(|work| !matches!(work, Work::Leave));
        machine.run()?;
        Ok(machine.frames[0].values[0].take().expect("the body sets slot 0"))
    }

    fn run(&mut self) -> Result<()> {
        while let Some(work) = self.work.pop() {
            self.runtime.meter().tick(1)?;
            match work {
                Work::Run([], _) => {}
                Work::Run([first, rest @ ..], focus) => {
                    if !rest.is_empty() {
                        self.work.push(Work::Run(rest, focus.clone()));
                    }
                    self.perform(first, focus).map_err(|error| first.source.locate(error))?;
                }
                Work::Each(nodes, done, visit) => {
                    let Some(node) = nodes.get(done).cloned() else { continue };
                    let focus = Focus { node, position: done + 1, size: nodes.len(), rule: None };
                    self.work.push(Work::Each(nodes, done + 1, visit.clone()));
                    match visit {
                        Visit::Body(body) => self.work.push(Work::Run(body, focus)),
                        Visit::Templates(mode, passed) => self.apply(mode, None, focus, &passed)?,
                    }
                }
                Work::Enter(routine, focus) => self.enter(routine, focus, &[])?,
                Work::Leave => {
                    let frame = self.frames.pop().expect("each Leave has its frame");
                    self.release(frame.sizes.iter().sum());
                }
                Work::Release(bytes) => self.release(bytes),
                Work::EndElement => self.out.end(),
                Work::Captured(capture, source, focus, outer) => {
                    self.release(outer.size());
                    let tree = std::mem::replace(&mut self.out, outer).finish();
                    self.finish(capture, tree, source, &focus).map_err(|error| source.locate(error))?;
                }
            }
        }
        Ok(())
    }

    fn hold(&self, bytes: usize) -> Result<()> {
        self.runtime.held.update(|held| held + bytes);
        if self.runtime.held.get() + self.out.size() > MAX_MEMORY {
            return Err(past_limit(format!(
                "the stylesheet's variables and result take more than {} GiB",
                MAX_MEMORY >> 30
            )));
        }
        Ok(())
    }

    fn release(&self, bytes: usize) {
        self.runtime.held.update(|held| held - bytes);
    }

    fn set(&mut self, slot: usize, value: Value, own_tree: usize) -> Result<()> {
        let size = match &value {
            Value::Text(text) if Rc::strong_count(text) == 1 => text.len(),
            Value::Nodes(nodes) if Rc::strong_count(nodes) == 1 => size_of_val(&nodes[..]) + own_tree,
            _ => 0,
        };
        let frame = self.frames.last_mut().expect("instructions run in a frame");
        frame.values[slot] = Some(value);
        let replaced = std::mem::replace(&mut frame.sizes[slot], size);
        self.release(replaced);
        self.hold(size)
    }

    fn enter(&mut self, routine: &'s Routine, focus: Focus<'s>, passed: &[(&str, Value)]) -> Result<()> {
        if self.frames.len() == MAX_RECURSION {
            let error = past_limit(format!("templates call each other more than {MAX_RECURSION} deep"))
                .help("look for a recursion that never ends");
            return Err(routine.body.first().map_or(error.clone(), |first| first.source.locate(error)));
        }
        let mut values = vec![None; routine.slots];
        for (name, slot) in &routine.parameters {
            values[*slot] = passed.iter().find(|(given, _)| given == name).map(|(_, value)| value.clone());
        }
        self.frames.push(Frame { values, sizes: vec![0; routine.slots] });
        self.work.extend([Work::Leave, Work::Run(&routine.body, focus)]);
        Ok(())
    }

    /// Runs the best rule for a node: of all, or of those that the stylesheet of `importer` imports.
    fn apply(
        &mut self,
        mode: &'s str,
        importer: Option<&Rule>,
        focus: Focus<'s>,
        passed: &[(&str, Value)],
    ) -> Result<()> {
        let Runtime { sheet, patterns, .. } = self.runtime;
        for rule in sheet.rules.get(mode).into_iter().flatten() {
            if importer.is_none_or(|importer| importer.imported.contains(&rule.imported.end))
                && rule.pattern.matches(&focus.node, self.evaluator(&focus.node), patterns)?
            {
                return self.enter(&sheet.routines[rule.routine], Focus { rule: Some(rule), ..focus }, passed);
            }
        }
        match focus.node.kind() {
            Kind::Root | Kind::Element => {
                self.work.push(Work::Each(
                    Rc::new(focus.node.children().collect()),
                    0,
                    Visit::Templates(mode, Rc::new([])),
                ));
                Ok(())
            }
            Kind::Text | Kind::Attribute => self.out.text(&focus.node.value(), false),
            _ => Ok(()),
        }
    }

    fn evaluator<'a>(&'a self, current: &'a Node) -> Evaluator<'a> {
        Evaluator { environment: self.runtime, locals: self.frames.last().map_or(&[], |frame| &frame.values), current }
    }

    fn evaluate(&self, expr: &Expr, focus: &Focus) -> Result<Value> {
        self.evaluator(&focus.node).evaluate(expr, focus.context())
    }

    fn join(&self, pieces: &[Expr], focus: &Focus) -> Result<String> {
        self.evaluator(&focus.node).join(pieces, focus.context())
    }

    fn pass(&self, arguments: &'s Arguments) -> Passed<'s> {
        let values = &self.frames.last().expect("instructions run in a frame").values;
        arguments.iter().filter_map(|(name, slot)| Some((name.as_str(), values[*slot].clone()?))).collect()
    }

    fn perform(&mut self, Instruction { action, source }: &'s Instruction, focus: Focus<'s>) -> Result<()> {
        let sheet = self.runtime.sheet;
        match action {
            Action::Write(value, is_raw) => {
                let value = self.evaluate(value, &focus)?;
                self.out.text(&value.text(), *is_raw)?;
            }
            Action::CopyOf(value) => match self.evaluate(value, &focus)? {
                Value::Nodes(nodes) => nodes.iter().try_for_each(|node| self.out.copy(node))?,
                plain => self.out.text(&plain.text(), false)?,
            },
            Action::Copy(attribute_sets, body) => {
                self.out.copy_one(&focus.node)?;
                match focus.node.kind() {
                    Kind::Element => {
                        self.work.extend([
                            Work::EndElement,
                            Work::Run(body, focus.clone()),
                            Work::Run(attribute_sets, focus),
                        ]);
                    }
                    Kind::Root => self.work.push(Work::Run(body, focus)),
                    _ => {}
                }
            }
            Action::StartLiteral(name, scope) => {
                self.out.start(name, scope.iter().map(|(prefix, uri)| (&**prefix, &**uri)))?
            }
            Action::LiteralAttribute(name, value) => {
                let value = self.join(value, &focus)?;
                self.out.attribute(name, &value)?;
            }
            Action::Start(name) => {
                let name = self.name(name, source, &focus)?;
                self.out.start(&name, std::iter::empty())?;
            }
            Action::End => self.out.end(),
            Action::Capture(body, capture) => {
                let outer = std::mem::replace(&mut self.out, Builder::new("").into());
                self.hold(outer.size())?;
                self.work.extend([Work::Captured(capture, source, focus.clone(), outer), Work::Run(body, focus)]);
            }
            Action::Set(slot, value) => self.set(*slot, self.evaluate(value, &focus)?, 0)?,
            Action::Default(slot, body) => {
                if self.evaluator(&focus.node).locals[*slot].is_none() {
                    self.work.push(Work::Run(body, focus));
                }
            }
            Action::Choose(branches) => {
                for (test, body) in branches {
                    if self.evaluate(test, &focus)?.truth() {
                        self.work.push(Work::Run(body, focus));
                        break;
                    }
                }
            }
            Action::ForEach(select, sorts, body) => self.each(select, sorts, &focus, Visit::Body(body))?,
            Action::Apply { select, sorts, mode, arguments } => {
                self.each(select, sorts, &focus, Visit::Templates(mode, self.pass(arguments)))?;
            }
            Action::ApplyImports => {
                let rule =
                    focus.rule.ok_or_else(|| invalid("xsl:apply-imports works only where a template has matched"))?;
                self.apply(&rule.mode, Some(rule), focus, &[])?;
            }
            Action::Call(name, arguments) => {
                let routine = sheet.named.get(name).ok_or_else(|| invalid(format!("there is no template `{name}`")))?;
                self.enter(&sheet.routines[*routine], focus, &self.pass(arguments))?;
            }
            Action::UseAttributeSet(name) => {
                let parts = sheet
                    .attribute_sets
                    .get(name)
                    .ok_or_else(|| invalid(format!("there is no attribute set `{name}`")))?;
                self.work.extend(parts.iter().rev().map(|part| Work::Enter(&sheet.routines[*part], focus.clone())));
            }
            Action::Number(numbering) => {
                let text = numbering.text(self.evaluator(&focus.node), focus.context())?;
                self.out.text(&text, false)?;
            }
            Action::Fail(error) => return Err(error.clone()),
        }
        Ok(())
    }

    fn finish(&mut self, capture: &Capture, tree: Node, source: &Node, focus: &Focus) -> Result<()> {
        let text = || match tree.children().find(|child| child.kind() != Kind::Text) {
            Some(_) => Err(invalid(format!("xsl:{} may make only text", source.local()))),
            None => Ok(tree.value()),
        };
        match capture {
            Capture::Variable(slot) => self.set(*slot, tree.clone().into(), tree.tree_size()),
            Capture::Attribute(name) => {
                let name = self.name(name, source, focus)?;
                self.out.attribute(&name, &text()?)
            }
            Capture::Comment => match text()? {
                text if text.contains("--") || text.ends_with('-') => {
                    Err(invalid("a comment cannot hold `--` or end with `-`").value(text))
                }
                text => self.out.comment(&text),
            },
            Capture::Instruction(target) => match (self.join(target, focus)?, text()?) {
                (target, text) if !is_name(&target) || target.eq_ignore_ascii_case("xml") || text.contains("?>") => {
                    Err(invalid("this is not a valid processing instruction").value(format!("<?{target} {text}?>")))
                }
                (target, text) => self.out.instruction(&target, &text),
            },
            Capture::Message { terminates: true } => {
                Err(invalid(format!("the stylesheet stopped: {}", tree.value().trim())))
            }
            Capture::Message { terminates: false } => {
                (self.runtime.surroundings.inform)(tree.value().trim());
                Ok(())
            }
        }
    }

    fn name(&mut self, computed: &ComputedName, source: &Node, focus: &Focus) -> Result<Rc<Name>> {
        let written = self.join(&computed.name, focus)?;
        let (prefix, local) = written.split_once(':').unwrap_or(("", &written));
        if !written.splitn(2, ':').all(is_name) || written == "xmlns" || prefix == "xmlns" {
            return Err(invalid(format!("this is not a valid name for an {}", source.local())).value(&written));
        }
        let uri = match (&computed.namespace, resolve(source.scope(), prefix)) {
            (Some(uri), _) => self.join(uri, focus)?,
            (None, _) if prefix.is_empty() && source.local() == "attribute" => String::new(),
            (None, Some(uri)) => uri.into(),
            (None, None) if prefix.is_empty() => String::new(),
            (None, None) => return Err(invalid(format!("the prefix `{prefix}` is not declared")).value(&written)),
        };
        let name = Name::new(if uri.is_empty() { "" } else { prefix }, local, &uri);
        self.out.count_name(&name);
        Ok(name)
    }

    fn each(&mut self, select: &Expr, sorts: &[Sort], focus: &Focus, visit: Visit<'s>) -> Result<()> {
        let mut nodes = self.evaluate(select, focus)?.nodes()?;
        if !sorts.is_empty() {
            nodes = sort::sorted(&nodes, sorts, self.evaluator(&focus.node), focus.context())?.into();
        }
        // A recursion keeps the list of every level.
        let size = if Rc::strong_count(&nodes) == 1 { size_of_val(&nodes[..]) } else { 0 };
        self.hold(size)?;
        self.work.extend([Work::Release(size), Work::Each(nodes, 0, visit)]);
        Ok(())
    }
}
