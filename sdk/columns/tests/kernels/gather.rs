use penstock_columns::{Bitmap, Buffer, Column, NO_ROW, Value};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::{any_column, config};

proptest! {
    #![proptest_config(config())]

    #[test]
    fn slices_join_into_the_column(column in any_column(), cuts in prop::collection::vec(any::<Index>(), 0..5)) {
        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(column.len() + 1)).chain([0, column.len()]).collect();
        cuts.sort_unstable();
        let slices: Vec<_> = cuts.windows(2).map(|ends| column.slice(ends[0]..ends[1])).collect();
        prop_assert!(slices.iter().flat_map(Column::iter).eq(column.iter()));
        prop_assert_eq!(Column::concat(&slices), column);
    }

    #[test]
    fn take_or_null_gives_the_listed_cells(column in any_column(), picks in prop::collection::vec(any::<Option<Index>>(), 0..150)) {
        let rows: Vec<_> = picks.iter().map(|pick| Some(pick.filter(|_| !column.is_empty())?.index(column.len()))).collect();
        let taken = column.take_or_null(&rows.iter().map(|row| row.map_or(NO_ROW, |row| row as u32)).collect::<Vec<_>>());
        prop_assert!(taken.iter().eq(rows.iter().map(|row| row.map_or(Value::Null, |row| column.value(row)))));
        prop_assert_eq!(Column::from_parts(taken.data_type(), taken.len(), taken.to_parts()), Ok(taken));
    }

    #[test]
    fn a_filter_keeps_its_rows_however_long_their_runs(column in any_column(), gap in 1..60u32) {
        let rows: Vec<u32> = (0..column.len() as u32).filter(|row| row % gap != 1).collect();
        let taken = Buffer::new(column.len(), vec![column.clone()]).take(&rows);
        prop_assert!(taken.columns()[0].iter().eq(rows.iter().map(|row| column.value(*row as usize))));
    }

    #[test]
    fn bitmaps_agree_with_booleans(pairs in prop::collection::vec(any::<(bool, bool)>(), 0..200)) {
        let bitmap = |bit: fn(bool, bool) -> bool| pairs.iter().map(|(a, b)| bit(*a, *b)).collect::<Bitmap>();
        let (a, b) = (bitmap(|a, _| a), bitmap(|_, b| b));
        prop_assert_eq!(a.and(&b), bitmap(|a, b| a & b));
        prop_assert_eq!(a.or(&b), bitmap(|a, b| a | b));
        prop_assert_eq!(a.and_not(&b), bitmap(|a, b| a & !b));
        prop_assert_eq!(a.inverted(), bitmap(|a, _| !a));
        prop_assert_eq!(a.ones(), (0..pairs.len() as u32).filter(|row| pairs[*row as usize].0).collect::<Vec<_>>());
        prop_assert_eq!(Bitmap::from_bytes(a.as_bytes(), a.len()), Some(a));
    }
}
