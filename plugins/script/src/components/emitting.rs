//! The outputs of a script that makes rows of its own.

use std::time::Duration;

use penstock_sdk::columns::Bitmap;
use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::{Value as Json, json};
use rquickjs::Array;

use super::{described, fields_of};
use crate::engine::Engine;
use crate::natives::BadRow;
use crate::values::{Bridge, Misfits};

pub struct Emitting {
    outlets: Vec<Outlet>,
    max_rows: usize,
    max_bytes: usize,
}

struct Outlet {
    name: String,
    id: OutputId,
    fields: Vec<Field>,
    /// The property that declares its columns.
    property: Vec<String>,
}

impl Emitting {
    /// Each output has the columns `kept`, with its own in their places or after them.
    pub fn plan(columns: &Map<TypeName>, others: &Map<Map<TypeName>>, kept: &[Field], plan: &mut Plan) -> Result<Self> {
        let has_main = !columns.is_empty() || (others.is_empty() && !kept.is_empty());
        let main = has_main.then(|| ("output", columns, vec!["columns".into()]));
        let others =
            others.iter().map(|(name, columns)| (name.as_str(), columns, vec!["outputs".into(), name.clone()]));
        let outlet = |(name, columns, property): (&str, &Map<TypeName>, _)| {
            let mut fields: Map<_> = kept.iter().map(|field| (field.name.clone(), field.clone())).collect();
            fields.extend(fields_of(columns).into_iter().map(|field| (field.name.clone(), field)));
            let fields: Vec<_> = fields.into_values().collect();
            Outlet { name: name.into(), id: plan.produces(name, &fields), fields, property }
        };
        let outlets: Vec<_> = main.into_iter().chain(others).map(outlet).collect();
        if outlets.is_empty() {
            return Err(Error::new("property.missing", "give the `columns` of the rows that the script makes"));
        }
        Ok(Self { outlets, max_rows: plan.max_rows(), max_bytes: plan.max_bytes() })
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.outlets.iter().flat_map(|outlet| &outlet.fields)
    }

    pub fn described(&self) -> Json {
        self.outlets.iter().map(|outlet| json!({"name": outlet.name, "columns": described(&outlet.fields)})).collect()
    }

    /// Sends about a buffer of what the script yields, and says whether there is more.
    pub fn pump(&self, engine: &Engine, output: &mut Output) -> Result<bool> {
        // A slow script returns early, so that its limit is the time between two rows.
        let time = (engine.world().guard.limits.time_per_call / 4).min(Duration::from_secs(1));
        engine.enter(|bridge| {
            let has_more = bridge.call("pump", (self.max_rows, self.max_bytes, time.as_millis() as u32))?;
            self.collect(bridge, engine.world().take_bad_rows(), None, output).map(|()| has_more)
        })
    }

    /// Sends what has been emitted. `rejected` are rows of the first output. A row that does not fit is the error of
    /// the row of `input` that it was made from, if there is one.
    pub fn collect<'js>(
        &self,
        bridge: &Bridge<'_, 'js>,
        mut rejected: Vec<BadRow>,
        mut input: Option<&mut Rows>,
        output: &mut Output,
    ) -> Result<()> {
        for (outlet, emitted) in self.outlets.iter().zip(bridge.call::<_, Vec<Array<'js>>>("take", ())?) {
            let origins: Array<'js> = emitted.get(0)?;
            let (mut buffer, misfits) = outlet.buffer(bridge, &emitted, origins.len())?;
            let mut kept = Bitmap::filled(buffer.rows(), true);
            for (row, error) in misfits {
                match (&mut input, usize::try_from(origins.get::<i32>(row)?)) {
                    (Some(input), Ok(origin)) => {
                        kept.set(row, kept.get(row) && input.ignores(&error));
                        input.reject(origin, error);
                    }
                    _ => rejected.push(BadRow { row, error, raw: bridge.call("record", (emitted.clone(), row))? }),
                }
            }
            if kept.count_ones() < buffer.rows() {
                let rows = kept.ones();
                rejected.iter_mut().for_each(|bad| bad.row = rows.partition_point(|row| (*row as usize) < bad.row));
                buffer = buffer.take(&rows);
            }
            if buffer.rows() > 0 {
                let mut batch = Batch::from(buffer);
                rejected.drain(..).for_each(|BadRow { row, error, raw }| batch.reject(row, error, raw));
                output.send(outlet.id, batch);
            }
        }
        Ok(())
    }
}

impl Outlet {
    fn buffer<'js>(&self, bridge: &Bridge<'_, 'js>, emitted: &Array<'js>, rows: usize) -> Result<(Buffer, Misfits)> {
        let (mut columns, mut all) = (Vec::new(), Vec::new());
        for (index, field) in self.fields.iter().enumerate() {
            let (column, misfits) = bridge.column(&emitted.get(index + 1)?, rows, field.data_type, None)?;
            let blame = |error: Error| error.column(&field.name).property(self.property.iter().chain([&field.name]));
            all.extend(misfits.into_iter().map(|(row, error)| (row, blame(error))));
            columns.push(column);
        }
        Ok((Buffer::new(rows, columns), all))
    }
}
