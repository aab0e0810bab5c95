use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::i256;
use arrow_schema::Field as ArrowField;
use penstock_columns::arrow_60::{column_from_arrow, column_to_arrow, field_from_arrow, field_to_arrow};
use penstock_columns::{Column, DataType, Field};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::{any_column, config};

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_slice_comes_back_as_it_went(column in any_column(), ends in any::<[Index; 2]>()) {
        let field = Field::new("a", column.data_type());
        let (arrow_field, array) = (field_to_arrow(&field), column_to_arrow(&column));
        prop_assert_eq!(arrow_field.data_type(), array.data_type());
        prop_assert_eq!(field_from_arrow(&arrow_field), Ok(field));
        let [a, b] = ends.map(|end| end.index(column.len() + 1));
        let (back, bad) = column_from_arrow(&array.slice(a.min(b), a.abs_diff(b)), &arrow_field, column.data_type()).unwrap();
        prop_assert!(bad.is_empty());
        prop_assert_eq!(back, column.slice(a.min(b)..a.max(b)));
    }
}

/// The column and its bad values as text, read as `target` or else as its nearest type.
fn shown(array: &dyn Array, target: Option<&str>) -> String {
    let field = ArrowField::new("a", array.data_type().clone(), true);
    let target = target.map_or_else(|| field_from_arrow(&field).unwrap().data_type, |name| name.parse().unwrap());
    let (column, bad) = column_from_arrow(array, &field, target).unwrap();
    let values: Vec<_> = column.iter().map(|value| value.to_string()).collect();
    let bad: String = bad.iter().map(|bad| format!("; row {} is {}: {}", bad.row, bad.text, bad.misfit)).collect();
    format!("{target} [{}]{bad}", values.join("|"))
}

#[test]
fn memory_is_shared_where_layouts_agree() {
    let column = Column::from_vec(DataType::Timestamp, vec![1i64, 2]);
    let field = field_to_arrow(&Field::new("a", DataType::Timestamp));
    let (back, _) = column_from_arrow(&column_to_arrow(&column), &field, DataType::Timestamp).unwrap();
    assert_eq!(back.values::<i64>().as_ptr(), column.values::<i64>().as_ptr());
}

#[test]
fn other_layouts_are_normalised() {
    let texts = vec![Some("skipped"), Some("longer than a view holds"), None, Some("é")];
    let expected = "string [longer than a view holds||é]";
    assert_eq!(shown(&LargeStringArray::from(texts.clone()).slice(1, 3), None), expected);
    assert_eq!(shown(&StringViewArray::from(texts.clone()).slice(1, 3), None), expected);
    assert_eq!(shown(&texts.into_iter().collect::<Int8DictionaryArray>().slice(1, 3), None), expected);
    assert_eq!(shown(&NullArray::new(2), None), "string [|]");
    assert_eq!(shown(&Date64Array::from(vec![-86_400_000]), None), "date [1969-12-31]");
    assert_eq!(shown(&Time32MillisecondArray::from(vec![1_500]), None), "time [00:00:01.5]");
    assert_eq!(shown(&TimestampSecondArray::from(vec![-1]), None), "timestamp [1969-12-31 23:59:59]");
    let hundreds = Decimal32Array::from(vec![-12]).with_precision_and_scale(3, -2).unwrap();
    assert_eq!(shown(&hundreds, None), "decimal(5,0) [-1200]");
}

#[test]
fn values_that_do_not_fit_are_reported() {
    assert_eq!(
        shown(&TimestampNanosecondArray::from(vec![100, -1]), None),
        "timestamp(7) [1970-01-01 00:00:00.0000001|1969-12-31 23:59:59.9999999]; \
         row 1 is -0.000000001 seconds from 1970: timestamp(7) holds 7 digits of a second"
    );
    let days = Int8DictionaryArray::new(vec![1, 0].into(), Arc::new(Date32Array::from(vec![3_000_000, 0, i32::MIN])));
    assert_eq!(
        shown(&days, None),
        "date [1970-01-01|]; row 1 is 259200000000 seconds from 1970: years run from 1 to 9999"
    );
    let wide =
        Decimal256Array::from(vec![i256::from(150), i256::from_parts(0, 1)]).with_precision_and_scale(60, 2).unwrap();
    assert_eq!(
        shown(&wide, None),
        "decimal(38,2) [1.50|]; row 1 is 3402823669209384634633746074317682114.56: decimal(38,2) holds 36 digits before the point"
    );
    assert_eq!(shown(&Int8Array::from(vec![-1, 1]), Some("uint8")), "uint8 [|1]; row 0 is -1: uint8 holds 0 to 255");
    assert_eq!(
        shown(&StringArray::from(vec!["éé", "abc"]), Some("string(2)")),
        "string(2) [éé|ab]; row 1 is abc: string(2) holds at most 2 characters"
    );
}

#[test]
fn what_lies_under_a_null_is_not_judged() {
    let days = Date32Array::new(vec![i32::MAX, 0].into(), Some(vec![false, true].into()));
    assert_eq!(shown(&days, Some("timestamp")), "timestamp [|1970-01-01 00:00:00]");
}

#[test]
fn another_kind_is_refused() {
    let field = field_to_arrow(&Field::new("a", DataType::Int32));
    let refusal = column_from_arrow(&Int32Array::from(vec![1]), &field, DataType::Date).unwrap_err();
    assert_eq!(refusal, "int32 cannot be read as date");
}
