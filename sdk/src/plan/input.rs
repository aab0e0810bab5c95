use std::collections::HashMap;
use std::marker::PhantomData;

use penstock_columns::{DataType, Field, SortKey, nearest};
use penstock_contract::{self as contract, InputPlan, ReceivedColumn};

use crate::{Any, Cell, Error, Result};

/// A column that a component receives, to be read as `T`.
pub struct InputColumn<T: ?Sized = Any> {
    pub(crate) slot: usize,
    data_type: DataType,
    cell: PhantomData<fn(&T)>,
}

impl<T: ?Sized> InputColumn<T> {
    pub fn data_type(self) -> DataType {
        self.data_type
    }
}

impl<T: ?Sized> Clone for InputColumn<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for InputColumn<T> {}

/// One input of a component that is being planned.
pub struct Input {
    name: String,
    fields: Vec<Field>,
    order: Vec<SortKey>,
    positions: HashMap<String, usize>,
    /// For each field, its place among the columns received.
    slots: Vec<Option<usize>>,
    pub(super) plan: InputPlan,
}

impl Input {
    pub(super) fn new(input: &contract::Input) -> Self {
        Self {
            name: input.name.clone(),
            fields: input.fields.iter().map(Field::from).collect(),
            order: input.order.iter().map(SortKey::from).collect(),
            positions: input
                .fields
                .iter()
                .enumerate()
                .map(|(position, field)| (field.name.clone(), position))
                .collect(),
            slots: vec![None; input.fields.len()],
            plan: InputPlan { columns: Vec::new(), side: false },
        }
    }

    /// The input's name or, where a component takes any number, what `from` calls it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// What its rows are known to be sorted by, as positions among [`Input::fields`].
    pub fn order(&self) -> &[SortKey] {
        &self.order
    }

    /// Reads a key such as `amount desc`, as [`SortKey::parse`] does.
    pub fn sort_key(&self, text: &str) -> Result<SortKey> {
        SortKey::parse(text, |name| self.position(name)).map(|key| key.for_type(self.fields[key.column].data_type))
    }

    /// Where a column is among [`Input::fields`]: by its exact name, or else by the one that differs
    /// only in case. The error suggests the nearest name.
    pub fn position(&self, name: &str) -> Result<usize> {
        if let Some(position) = self.exact_position(name) {
            return Ok(position);
        }
        let names = || self.fields.iter().map(|field| field.name.as_str());
        let lower = name.to_lowercase();
        let mut alike = names().enumerate().filter(|(_, other)| other.to_lowercase() == lower);
        if let (Some((position, _)), None) = (alike.next(), alike.next()) {
            return Ok(position);
        }
        let help = match nearest(name, names()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("its columns are {}", names().take(40).collect::<Vec<_>>().join(", ")),
        };
        Err(Error::new("column.unknown", format!("`{}` has no column `{name}`", self.name)).column(name).help(help))
    }

    pub(super) fn exact_position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// Asks for a column, which must be readable as `T`. Only such columns reach the component.
    pub fn reads<T: Cell + ?Sized>(&mut self, name: &str) -> Result<InputColumn<T>> {
        let position = self.position(name)?;
        let data_type = self.fields[position].data_type;
        if !T::accepts(data_type) {
            let message = format!("`{name}` is {data_type}, and the component needs {}", T::NEEDS);
            return Err(Error::new("column.type", message)
                .column(name)
                .help("convert the column first, or declare it with that type"));
        }
        Ok(self.receive(position, true))
    }

    /// Makes this a side input: a [`Transform`](crate::Transform) gets all of it in `build` before any
    /// row of its first input.
    pub fn side(&mut self) -> &mut Self {
        self.plan.side = true;
        self
    }

    pub(super) fn receive<T: ?Sized>(&mut self, position: usize, read: bool) -> InputColumn<T> {
        let columns = &mut self.plan.columns;
        let slot = *self.slots[position].get_or_insert_with(|| {
            columns.push(ReceivedColumn { field: position as u32, read });
            columns.len() - 1
        });
        columns[slot].read |= read;
        InputColumn { slot, data_type: self.fields[position].data_type, cell: PhantomData }
    }
}
