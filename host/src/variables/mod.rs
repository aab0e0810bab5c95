//! Parameters and variables: typed, named values in nested scopes.

mod system;
mod value;

use std::sync::Arc;

use parking_lot::Mutex;
use penstock_columns::nearest;

pub(crate) use self::system::{Identity, Place, stable_id, system_variable};
pub(crate) use self::value::{Held, Spelled, convert, text_of};
use crate::diagnostic::Location;
use crate::secrets::{MASK, Secrets};
use crate::yaml::Yaml;

pub(crate) const USER: &str = "User::";
pub(crate) const EVENT: &str = "Event::";

/// A parameter or a variable, as declared.
#[derive(Clone)]
pub(crate) struct Declaration {
    /// In full, as in `User::total`.
    pub name: String,
    /// `None` for the host's own.
    pub at: Option<Location>,
    pub nature: Nature,
    /// This also gives the type.
    pub initial: Held,
    pub expression: Option<Yaml>,
    pub sensitive: bool,
    pub raises_changed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nature {
    Variable,
    /// A parameter, or something that the host knows.
    Fixed,
    /// Its value cannot be had, which validation bears with.
    Unset,
}

impl Declaration {
    pub fn bare_name(&self) -> &str {
        bare(&self.name)
    }

    /// What a checkpoint may keep of its first value, to tell whether that has changed. Text may just happen to hold a secret.
    pub fn comparable(&self, secrets: &Secrets) -> Option<Spelled> {
        match self.initial.spelled() {
            Spelled::Scalar(Some(text)) if self.initial.any_text(|text| secrets.are_in(text)) => {
                let masked = secrets.mask(&text);
                (masked.trim() != MASK).then(|| Spelled::Scalar(Some(masked.into())))
            }
            _ if self.sensitive || self.initial.any_text(|text| secrets.are_in(text)) => None,
            value => Some(value),
        }
    }

    /// As the report and messages have it.
    pub fn written_name(&self) -> &str {
        self.name.strip_prefix(USER).unwrap_or(&self.name)
    }
}

pub(crate) struct Slot {
    pub declared: Arc<Declaration>,
    /// A parallel item's own copy. Whatever reads the original on the item's behalf gets this instead.
    is_copy: bool,
    pub content: Mutex<Content>,
}

#[derive(Clone)]
pub(crate) struct Content {
    pub value: Held,
    pub sensitive: bool,
    /// The line of the checkpoint that it was last restored from.
    pub restored_from: usize,
    /// An earlier run set it to a secret, in a task that must not run again.
    pub is_lost: bool,
}

/// The values that one container declares.
#[derive(Default)]
pub(crate) struct Scope {
    parent: Option<Arc<Scope>>,
    depth: usize,
    slots: Vec<Slot>,
    /// Seen from here, the scopes deeper than this offer only their copies.
    floor: Option<usize>,
    /// For the `System::` variables.
    place: Option<Place>,
}

/// A slot, and the scope that has it.
pub(crate) type Found<'a> = (&'a Slot, &'a Scope);

fn slot(declared: &Arc<Declaration>) -> Slot {
    let (value, sensitive) = (declared.initial.clone(), declared.sensitive);
    let content = Content { value, sensitive, restored_from: 0, is_lost: false };
    Slot { declared: declared.clone(), is_copy: false, content: content.into() }
}

impl Scope {
    fn inner(self: &Arc<Self>, slots: Vec<Slot>) -> Self {
        Self { parent: Some(self.clone()), depth: self.depth + 1, slots, floor: None, place: None }
    }

    pub fn with(self: &Arc<Self>, declared: &[Arc<Declaration>], place: Option<Place>) -> Arc<Self> {
        Arc::new(Self { place, ..self.inner(declared.iter().map(slot).collect()) })
    }

    /// For a parallel item: copies of this scope's own variables, and of these others.
    pub fn with_copies(self: &Arc<Self>, others: &[&str]) -> Arc<Self> {
        let others =
            others.iter().filter_map(|name| self.find(name, None).ok()).filter(|(_, owner)| owner.depth < self.depth);
        let copy = |slot: &Slot| Slot {
            declared: slot.declared.clone(),
            is_copy: true,
            content: slot.content.lock().clone().into(),
        };
        Arc::new(self.inner(self.slots.iter().chain(others.map(|(slot, _)| slot)).map(copy).collect()))
    }

    /// For a handler of an event from this scope: its owner's variables as this scope has them, and the event's.
    pub fn for_handler(self: &Arc<Self>, owner: &Self, event: &[Arc<Declaration>]) -> Arc<Self> {
        Arc::new(Self { floor: Some(owner.depth), ..self.inner(event.iter().map(slot).collect()) })
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    fn outwards(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::successors(Some(self), |scope| scope.parent.as_deref())
    }

    /// Every slot in reach, nearest first, from above `floor` if there is one.
    pub fn visible(&self, floor: Option<usize>) -> impl Iterator<Item = Found<'_>> + Clone {
        let floors = self.outwards().scan(floor.unwrap_or(usize::MAX), |floor, scope| {
            let hidden = scope.depth > *floor;
            *floor = scope.floor.unwrap_or(usize::MAX).min(*floor);
            Some((scope, hidden))
        });
        floors.flat_map(|(scope, hidden)| {
            scope.slots.iter().filter(move |slot| slot.is_copy || !hidden).map(move |slot| (slot, scope))
        })
    }

    /// The nearest scope wins. A bare name must belong to one namespace there, and means one of the
    /// host's only if no other has it.
    pub fn find(&self, name: &str, floor: Option<usize>) -> Result<Found<'_>, String> {
        let visible = self.visible(floor);
        let named = visible.clone().filter(|(slot, _)| slot.declared.name == name || slot.declared.bare_name() == name);
        let mut declared = named.clone().filter(|(slot, _)| slot.declared.at.is_some());
        match declared.next().or_else(|| named.clone().next()) {
            Some((one, scope)) => match declared.next().filter(|(_, other)| other.depth == scope.depth) {
                Some((other, _)) => Err(format!(
                    "`{name}` could be `{}` or `{}`; write its namespace",
                    one.declared.name, other.declared.name
                )),
                None => Ok((one, scope)),
            },
            None => {
                let names = visible.map(|(slot, _)| slot.declared.name.as_str()).chain(system::NAMES);
                let near = nearest(bare(name), names.clone().map(bare))
                    .and_then(|near| names.clone().find(|full| bare(full) == near));
                Err(match near {
                    Some(near) => format!("there is no variable or parameter `{name}`; did you mean `{near}`?"),
                    None => format!(
                        "there is no variable or parameter `{name}`; declare it under `variables` or `parameters`"
                    ),
                })
            }
        }
    }

    pub fn find_writable(&self, name: &str) -> Result<Found<'_>, String> {
        let found = self.find(name, None).map_err(|unknown| match self.system(name) {
            Some(_) => format!("`{name}` is the host's, and cannot be set"),
            None => unknown,
        })?;
        match &found.0.declared {
            declared if declared.expression.is_some() => {
                Err(format!("`{name}` is computed by its expression, and cannot be set"))
            }
            declared if declared.nature == Nature::Fixed => {
                Err(format!("`{name}` is read-only; declare a variable to set"))
            }
            _ => Ok(found),
        }
    }
}

impl Slot {
    /// The value as this variable would hold it.
    pub fn fit(&self, value: Held) -> Result<Held, String> {
        let name = self.declared.written_name();
        match (&self.declared.initial, value) {
            (Held::Scalar(old), Held::Scalar(new)) => match convert(new.value(0), old.data_type()) {
                Ok(converted) => Ok(Held::Scalar(converted)),
                Err(misfit) => Err(format!("`{name}` cannot hold {}: {misfit}", new.value(0))),
            },
            (Held::Rowset(_), rowset @ Held::Rowset(_)) => Ok(rowset),
            (Held::Rowset(_), _) => Err(format!("`{name}` is a rowset, and cannot hold a single value")),
            (Held::Scalar(old), _) => {
                Err(format!("`{name}` is {}, and cannot hold rows; declare it as `rowset`", old.data_type()))
            }
        }
    }
}

pub(crate) fn bare(name: &str) -> &str {
    name.rsplit_once("::").map_or(name, |(_, bare)| bare)
}
