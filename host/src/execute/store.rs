//! Setting variables, with all that follows from it.

use std::sync::Arc;

use penstock_expr::ExprError;

use super::{Details, Frame};
use crate::eval::Environment;
use crate::package::Kind;
use crate::secrets::MASK;
use crate::variables::{Found, Held, Spelled};

/// Why an assignment failed.
pub(crate) enum Unassigned {
    Expression(ExprError),
    Variable(String),
}

impl Frame {
    /// `from_secret` says that the value may have been made from one.
    pub fn set(self: &Arc<Self>, name: &str, value: Held, from_secret: bool) -> Result<(), String> {
        let found = self.scope.find_writable(name)?;
        if self.put(found, value, from_secret)? {
            self.announce(found);
        }
        Ok(())
    }

    pub fn set_quietly(self: &Arc<Self>, name: &str, value: Held) -> Result<(), String> {
        self.put(self.scope.find_writable(name)?, value, false).map(drop)
    }

    /// Carries out `@name = expression` in one step or, unless `for_real`, only checks it.
    pub fn assign(
        self: &Arc<Self>,
        text: &str,
        environment: &Environment<'_>,
        for_real: bool,
    ) -> Result<(), Unassigned> {
        let alone = self.package.assigning.lock();
        let Some((name, value)) = environment.assignment(text).map_err(Unassigned::Expression)? else { return Ok(()) };
        if !(environment.allows)(&name) {
            return Err(Unassigned::Variable(format!("`{name}` is not granted")));
        }
        let found = self.scope.find_writable(&name).map_err(Unassigned::Variable)?;
        let changed = for_real
            && self.put(found, Held::Scalar(value), environment.saw_secret.get()).map_err(Unassigned::Variable)?;
        drop(alone);
        if changed {
            self.announce(found);
        }
        Ok(())
    }

    /// Gives a variable the value that a line of the checkpoint has, unless a later line has been here.
    pub(super) fn restore(self: &Arc<Self>, name: &str, value: &Spelled, line: usize) -> Result<(), String> {
        let found = self.scope.find_writable(name)?;
        if found.0.content.lock().restored_from < line {
            self.put(found, value.held()?, false)?;
            found.0.content.lock().restored_from = line;
        }
        Ok(())
    }

    /// As [`Self::restore`], for a variable whose value the checkpoint could not keep.
    pub(super) fn lose(self: &Arc<Self>, name: &str, line: usize) -> Result<(), String> {
        let found = self.scope.find_writable(name)?;
        let mut content = found.0.content.lock();
        if content.restored_from < line {
            (content.is_lost, content.sensitive, content.restored_from) = (true, true, line);
            drop(content);
            self.note_write(found);
        }
        Ok(())
    }

    /// Says whether there is a change to announce.
    fn put(self: &Arc<Self>, (slot, owner): Found<'_>, value: Held, from_secret: bool) -> Result<bool, String> {
        let secrets = &self.package.shared.secrets;
        let is_secret = from_secret || slot.declared.sensitive;
        if let Some(text) = value.summary().filter(|_| is_secret && matches!(value, Held::Scalar(_))) {
            if slot.declared.sensitive { secrets.add(&text) } else { secrets.add_derived(&text) }
        }
        let value = slot.fit(value)?;
        let sensitive = is_secret || value.any_text(|text| secrets.are_in(text));
        let mut content = slot.content.lock();
        let changed = slot.declared.raises_changed && content.value != value;
        (content.value, content.sensitive, content.is_lost) = (value, sensitive, false);
        drop(content);
        self.note_write((slot, owner));
        Ok(changed)
    }

    fn note_write(self: &Arc<Self>, (slot, owner): Found<'_>) {
        let inner = self
            .outwards()
            .take_while(|frame| Arc::ptr_eq(&frame.package, &self.package) && frame.scope.depth() > owner.depth());
        if slot.declared.at.is_some() {
            inner.filter_map(|frame| frame.mark.as_ref()).for_each(|mark| mark.note_write(&slot.declared.name));
        }
    }

    fn announce(self: &Arc<Self>, (slot, owner): Found<'_>) {
        self.raise_above(owner.depth(), Kind::OnVariableValueChanged, || {
            let (name, content) = (slot.declared.written_name(), slot.content.lock());
            let value = if content.sensitive { Some(MASK.into()) } else { content.value.summary() };
            Details::new(format!("{name} = {}", value.as_deref().unwrap_or("NULL")))
                .with("variable", name)
                .with_any("value", value)
        });
    }
}
