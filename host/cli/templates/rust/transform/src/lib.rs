use penstock_sdk::prelude::*;

// What a package writes under `with`. Doc comments become its documentation.
#[properties]
struct Properties {
    /// The text column to trim.
    column: String,
}

struct Trim {
    text: InputColumn<str>,
    trimmed: NewColumn,
}

impl Transform for Trim {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("@@component@@", "Trims whitespace from a column")
    }

    // Declares the columns that it reads and makes. No others reach it.
    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        // No row depends on another, so every worker can have an instance.
        plan.stateless();
        let text = plan.reads(&properties.column)?;
        let trimmed = plan.replaces(&properties.column, text.data_type())?;
        Ok(Self { text, trimmed })
    }

    // An error from the closure rejects just that row, for the package's `on_error` to settle.
    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        rows.for_each(|row| {
            row.set(self.trimmed, row.get(self.text).map(str::trim));
            Ok(())
        })
    }
}

export_plugin!(Trim);

#[cfg(test)]
mod tests {
    use penstock_testing::harness;

    use super::*;

    #[test]
    fn trims_and_keeps_nulls() {
        harness!(Trim, {"column": "name"})
            .input(
                "id: int32 | name
                 1         | '  Ada '
                 2         | NULL
                 3         | '   '",
            )
            .run()
            .assert_rows(
                "id | name
                 1  | Ada
                 2  | NULL
                 3  | ''",
            );
    }

    #[test]
    fn needs_text() {
        harness!(Trim, {"column": "id"})
            .input("id: int32")
            .fails_with("column.type");
    }
}
