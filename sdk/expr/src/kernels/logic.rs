//! The operations that use an argument for some rows only.

use penstock_columns::{Bitmap, Column, Native, Value};

use super::Call;
use super::lanes::each_one;
use crate::datum::{present, spread};
use crate::graph::When;

/// `||` if `true` on either side decides, `&&` if `false` does.
pub fn connect(call: &mut Call, decider: bool) -> Column {
    let (left, right, rows) = (call.column(0), call.column(1), call.rows);
    let decides = |side| if decider { When::True } else { When::False }.rows(side, rows);
    call.inherit(0, None);
    if call.args[1].errors.rows.is_some() || call.args[1].cuts.rows.is_some() {
        call.inherit(1, Some(&decides(left).inverted()));
    }
    if left.validity().is_none() && right.validity().is_none() {
        let (left, right) = (spread(left.bits(), rows), spread(right.bits(), rows));
        return Column::from_bits(if decider { left.or(&right) } else { left.and(&right) });
    }
    let decided = decides(left).or(&decides(right));
    call.keep(&decided.or(&present(left, rows).and(&present(right, rows))));
    Column::from_bits(if decider { decided } else { decided.inverted() })
}

/// The position of an argument, and the rows that take its value.
type Arm = (usize, Bitmap);

pub fn choose(call: &mut Call) -> Column {
    let (rows, last) = (call.rows, call.args.len() - 1);
    let (mut remaining, mut valid) = (Bitmap::filled(rows, true), Bitmap::filled(rows, false));
    let mut arms: Vec<Arm> = Vec::new();
    for condition in (0..last).step_by(2) {
        call.inherit(condition, Some(&remaining));
        arms.push((condition + 1, remaining.and(&When::True.rows(call.column(condition), rows))));
        remaining = remaining.and(&When::False.rows(call.column(condition), rows));
    }
    arms.push((last, remaining));
    arms.retain(|(_, taken)| taken.any());
    for (arg, taken) in &arms {
        call.inherit(*arg, Some(taken));
        valid = valid.or(&taken.and(&present(call.column(*arg), rows)));
    }
    call.keep(&valid);

    match (arms.as_slice(), call.ty.storage().width()) {
        ([], _) => Column::nulls(call.ty.storage(), rows),
        ([(arg, _)], _) if call.column(*arg).len() == rows => call.column(*arg).clone(),
        (_, Some(1)) => merge::<u8>(call, &arms),
        (_, Some(2)) => merge::<u16>(call, &arms),
        (_, Some(4)) => merge::<u32>(call, &arms),
        (_, Some(8)) => merge::<u64>(call, &arms),
        (_, Some(_)) => merge::<i128>(call, &arms),
        _ if call.ty.is_textual() => {
            let (choices, texts) = (choices(&arms), Vec::from_iter(arms.iter().map(|(arg, _)| call.texts(*arg))));
            call.build_text(|row, out| out.put(texts[usize::from(choices[row])](row)))
        }
        _ if call.ty.is_binary() => {
            let (choices, values) = (choices(&arms), Vec::from_iter(arms.iter().map(|(arg, _)| call.binaries(*arg))));
            call.build_values(call.ty.storage(), |row| Ok(Value::Binary(values[usize::from(choices[row])](row))))
        }
        _ => {
            let bits = arms.iter().map(|(arg, taken)| taken.and(&spread(call.column(*arg).bits(), rows)));
            Column::from_bits(bits.fold(Bitmap::filled(rows, false), |all, bits| all.or(&bits)))
        }
    }
}

/// Each row's arm.
fn choices(arms: &[Arm]) -> Vec<u8> {
    let mut choices = vec![0; arms[0].1.len()];
    for (index, (_, taken)) in arms.iter().enumerate().skip(1) {
        each_one(taken, |row| choices[row] = index as u8);
    }
    choices
}

fn merge<T: Native + Default>(call: &Call, arms: &[Arm]) -> Column {
    let mut merged = vec![T::default(); call.rows];
    for (arg, taken) in arms {
        let value = call.natives::<T>(*arg);
        each_one(taken, |row| merged[row] = value(row));
    }
    Column::from_vec(call.ty.storage(), merged)
}
