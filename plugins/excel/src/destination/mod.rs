//! `excel-destination`. Workers turn buffers into XML, and the first instance numbers the rows and packs them.

mod cells;
mod properties;
mod styles;
mod workbook;

use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, Publish};

use self::properties::{IfWorkbookExists, Properties, SheetColumn};
use self::styles::Styles;
use self::workbook::Workbook;
use crate::counted;

pub struct ExcelDestination {
    properties: Properties,
    columns: Vec<SheetColumn>,
    styles: Styles,
    /// The first instance's, until it is complete.
    workbook: Option<Workbook>,
}

impl Destination for ExcelDestination {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("excel-destination", "Writes an xlsx workbook")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.encodes();
        let mut styles = Styles::default();
        let columns = properties.check(plan, &mut styles);
        Ok(Self { properties, columns, styles, workbook: None })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        let Properties { path, if_exists, keep_on_failure, header, .. } = &self.properties;
        let if_exists = match if_exists {
            IfWorkbookExists::Replace => IfExists::Replace,
            IfWorkbookExists::Fail => IfExists::Fail,
        };
        let file = host.create_file(path, if_exists, Publish::keeping(*keep_on_failure));
        let (file, sheet) = (file.map_err(|error| error.property(["path"]))?, self.properties.sheet());
        self.workbook = Some(Workbook::start(file, sheet, &self.columns, &self.styles, *header != Some(false))?);
        Ok(())
    }

    fn encode(&mut self, rows: &mut Rows) -> Result<Bytes> {
        Ok(cells::encode(&self.columns, rows).into())
    }

    fn write_encoded(&mut self, rows: Bytes) -> Result<()> {
        let workbook = self.workbook.as_mut().expect("pre_execute has run");
        workbook.write_rows(&rows).map_err(|error| error.file(&*self.properties.path))
    }

    fn prepare(&mut self, host: &Host) -> Result<()> {
        let Some(workbook) = self.workbook.take() else { return Ok(()) };
        if workbook.blank_rows > 0 {
            let rows = counted(workbook.blank_rows, "blank row");
            host.warn(format!("{} has {rows}, which a reader skips", self.properties.path));
        }
        workbook.finish()
    }

    fn abort(&mut self, _: &Host) -> Result<()> {
        // Dropping the archive would complete it too, but print any error.
        let finished = self.workbook.take().map_or(Ok(()), Workbook::finish);
        if self.properties.keep_on_failure { finished } else { Ok(()) }
    }
}
