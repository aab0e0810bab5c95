use penstock_sdk::prelude::*;

use crate::criteria::Criteria;
use crate::database::Asker;
use crate::file::Reader;
use crate::origin::{Origin, REFERENCE};
use crate::properties::{Cache, Properties};
use crate::route::Router;
use crate::shelf::{Intake, Reference};

pub struct Lookup {
    origin: Origin,
    criteria: Criteria,
    router: Router,
    intake: Intake,
    /// The whole reference, once it is sealed, unless the cache is partial or none.
    whole: Option<Reference>,
    /// Asks the database for the keys that are not in that.
    asker: Option<Asker>,
}

impl Transform for Lookup {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("lookup", "Adds columns from the reference row that has the same key")
            .optional_input("reference")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let router = Router::plan(properties.on_no_match, plan)?;
        let origin = Origin::plan(&properties, plan)?;
        let mut criteria = Criteria::plan(&properties, &origin, plan);
        let asker = match &origin {
            Origin::Input => {
                // The side input's buffers then have just these columns, in this order.
                criteria
                    .fields
                    .iter()
                    .try_for_each(|field| plan.input(REFERENCE).reads::<Any>(&field.name).map(drop))?;
                None
            }
            Origin::File { .. } => None,
            // With a key missing, its problem is reported and nothing more can be planned.
            Origin::Database(_) if criteria.keys.len() < properties.keys.len() => None,
            Origin::Database(reference) => Asker::plan(&properties, reference, &mut criteria, plan)?,
        };
        // One instance has one cache, and inserts each key once and in input order.
        if asker.is_some() {
            plan.resumable()
        } else {
            plan.stateless()
        }
        Ok(Self { intake: Intake::new(&criteria, plan), origin, criteria, router, whole: None, asker })
    }

    fn build(&mut self, rows: &mut Rows) -> Result<()> {
        self.intake.push(&self.criteria, rows.buffer().clone())
    }

    fn seal(&mut self) -> Result<Vec<Column>> {
        let (criteria @ Criteria { host, fields, .. }, intake) = (&self.criteria, &mut self.intake);
        match &self.origin {
            Origin::Input => {}
            Origin::File { path, .. } => Reader::open(host, path)?.read(fields, |rows| {
                host.go_on()?;
                intake.push(criteria, rows)
            })?,
            Origin::Database(reference) if reference.cache != Cache::Full => return Ok(Vec::new()),
            Origin::Database(reference) => reference.read_all(fields, |rows| intake.push(criteria, rows))?,
        }
        intake.finish(criteria)
    }

    fn use_sealed(&mut self, state: Vec<Column>) -> Result<()> {
        self.whole = Reference::from_columns(&state);
        Ok(())
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let criteria = &self.criteria;
        let probe = Buffer::new(rows.count(), criteria.probed.iter().map(|(_, at)| rows.column(*at).clone()).collect());
        let whole = match &self.whole {
            Some(Reference::Held(index)) => Some(&**index),
            Some(Reference::Shelved(shelf)) => Some(&shelf.index_for(criteria, &probe)?),
            None => None,
        };
        let answer = match (&mut self.asker, whole) {
            (Some(asker), whole) => asker.answer(criteria, whole, &probe)?,
            (None, whole) => whole.expect("the host seals the reference first").answer(criteria, &probe)?,
        };
        self.router.route(criteria, &probe, answer, rows);
        Ok(())
    }
}
