use penstock_columns::Field;
use penstock_contract::{ColumnSource, OutputColumn};

use super::{NewColumn, OutputId, Plan};

impl Plan {
    /// Transforms: declares an output that computes `fields` apart from the other outputs, so that one row can have
    /// different values in each. A field takes the place of the input's column of exactly its name, or else comes
    /// after them. Use this for all of a transform's outputs, or for none.
    pub fn output_with(&mut self, name: &str, fields: &[Field]) -> (OutputId, Vec<NewColumn>) {
        let column = |field: &Field, source| OutputColumn { field: field.into(), source };
        let mut columns: Vec<_> =
            (0..).zip(self.fields()).map(|(position, field)| column(field, ColumnSource::Passed(position))).collect();
        let compute = |field: &Field| {
            let new = self.computes(field.clone(), None);
            let computed = column(field, ColumnSource::Computed(new.0 as u32));
            match self.inputs[0].exact_position(&field.name) {
                Some(position) => columns[position] = computed,
                None => columns.push(computed),
            }
            new
        };
        let computed = fields.iter().map(compute).collect();
        (self.declare(name, Some(columns)), computed)
    }
}
