//! An order line's revenue and year of shipping: a stateless transform, written on whole columns.
//! The benchmark runs it natively and in the sandbox, to measure what the sandbox costs.

use penstock_sdk::prelude::*;

#[properties]
struct Properties {
    /// The price before discount: a decimal of up to 18 digits.
    price: String,
    /// The discount, as a fraction of 1: a decimal of up to 18 digits.
    discount: String,
    /// The date of shipping.
    shipped: String,
}

struct LineRevenue {
    price: InputColumn,
    discount: InputColumn,
    shipped: InputColumn<Date>,
    revenue: NewColumn,
    revenue_type: DataType,
    /// 1, in the discount's units.
    one: i64,
    year: NewColumn,
}

/// A decimal that is stored as `i64`, and its scale.
fn reads_decimal(plan: &mut Plan, name: &str) -> Result<(InputColumn, u8)> {
    let column = plan.reads(name)?;
    match column.data_type() {
        DataType::Decimal { precision: ..=DataType::MAX_PRECISION_64, scale } => Ok((column, scale)),
        other => {
            Err(Error::new("column.type", format!("`{name}` is {other}, not a decimal of up to 18 digits"))
                .column(name))
        }
    }
}

impl Transform for LineRevenue {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("example/line-revenue", "Adds `revenue`, the discounted price, and `ship_year`")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.stateless();
        let (price, price_scale) = reads_decimal(plan, &properties.price)?;
        let (discount, discount_scale) = reads_decimal(plan, &properties.discount)?;
        let revenue_type = DataType::decimal(38, price_scale + discount_scale);
        Ok(Self {
            price,
            discount,
            shipped: plan.reads(&properties.shipped)?,
            revenue: plan.adds("revenue", revenue_type)?,
            revenue_type,
            one: 10i64.pow(discount_scale.into()),
            year: plan.adds("ship_year", DataType::Int32)?,
        })
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let (price, discount, shipped) =
            (rows.column(self.price), rows.column(self.discount), rows.column(self.shipped));
        // A NULL row holds an arbitrary number, hence the wrapping subtraction.
        let discounted =
            |(price, discount): (&i64, &i64)| i128::from(*price) * i128::from(self.one.wrapping_sub(*discount));
        let revenue = price.values().iter().zip(discount.values()).map(discounted).collect();
        let revenue = Column::from_vec(self.revenue_type, revenue).with_nulls_of(price).with_nulls_of(discount);
        let years = shipped.values().iter().map(|days| Date { days: *days }.ymd().0).collect();
        let years = Column::from_vec(DataType::Int32, years).with_nulls_of(shipped);
        rows.set_column(self.revenue, revenue);
        rows.set_column(self.year, years);
        Ok(())
    }
}

export_plugin!(LineRevenue);

#[cfg(test)]
mod tests {
    use penstock_testing::{Harness, harness};

    use super::*;

    fn line_revenue() -> Harness {
        harness!(LineRevenue, {"price": "price", "discount": "off", "shipped": "day"})
    }

    #[test]
    fn revenue_is_exact_and_null_gives_null() {
        line_revenue()
            .input(
                "price: decimal(9,2) | off: decimal(3,2) | day: date
                 10.55               | 0.15              | 1998-12-31
                 NULL                | 0.15              | 2024-02-29
                 10.55               | NULL              | NULL",
            )
            .run()
            .assert_rows(
                "revenue: decimal(38,4) | ship_year
                 8.9675                 | 1998
                 NULL                   | 2024
                 NULL                   | NULL",
            );
    }

    #[test]
    fn a_float_is_no_price() {
        line_revenue().input("price: float64 | off: decimal(3,2) | day: date").fails_with("column.type");
    }
}
