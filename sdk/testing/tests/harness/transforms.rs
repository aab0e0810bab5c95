use penstock_sdk::prelude::*;
use penstock_testing::{Harness, harness};

use crate::panic_of;

/// Routes an `id` by whether the side input has it. It discards 0, rejects NULL and forgets what is negative.
struct Known {
    id: InputColumn<i64>,
    listed: Option<InputColumn<i64>>,
    ids: Vec<i64>,
    half: NewColumn,
    outputs: [OutputId; 2],
}

impl Transform for Known {
    named!("test/known".optional_input("list"));

    fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
        plan.stateless();
        let listed = (plan.inputs().len() > 1).then(|| plan.input(1).side().reads("id")).transpose()?;
        let (id, half) = (plan.reads("id")?, plan.adds("half", DataType::decimal(4, 2))?);
        Ok(Self { id, listed, ids: Vec::new(), half, outputs: [plan.output("unknown"), plan.output("known")] })
    }

    fn build(&mut self, rows: &mut Rows) -> Result<()> {
        rows.for_each(|row| {
            self.ids.push(row.get(self.listed.unwrap()).ok_or_else(|| Error::new("test.list", "NULL is listed"))?);
            Ok(())
        })
    }

    fn seal(&mut self) -> Result<Vec<Column>> {
        Ok(vec![Column::from_vec(DataType::Int64, std::mem::take(&mut self.ids))])
    }

    fn use_sealed(&mut self, state: Vec<Column>) -> Result<()> {
        self.ids = state[0].values().to_vec();
        Ok(())
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        assert_eq!(rows.buffer().columns().len(), 1, "only the columns that it reads reach it");
        rows.for_each(|row| {
            let id = row.get(self.id).ok_or_else(|| Error::new("test.null", "it has no id").column("id"))?;
            row.set(self.half, Decimal { units: i128::from(id) * 5, scale: 1 });
            match id {
                0 => row.discard(),
                1.. => row.send(self.outputs[usize::from(self.ids.contains(&id))]),
                _ => {}
            }
            Ok(())
        })
    }
}

fn known() -> Harness {
    harness!(Known).named_input("list", "id: int32 \n 1 \n 2 \n 3").input(
        "id: int64 | name
         1         | a
         NULL      | b
         3         | 'c | d'
         4         | ''
         0         | e
         900       | f",
    )
}

#[test]
fn rows_are_routed_rejected_and_discarded() {
    let ran = known().run();
    ran.assert_output("known", "id | name | half: decimal(4,2) \n 1 | a | 0.5 \n 3 | 'c | d' | 1.5")
        .assert_unordered("known", "id \n 3 \n 1")
        .assert_output("unknown", "id | name \n 4 | ''")
        .assert_output(
            "error",
            "name | error_code | error_column \n b | test.null | id \n f | convert.overflow | half",
        );
    assert_eq!(ran.discarded, 1);
}

#[test]
fn an_ignored_row_goes_where_it_was_sent_or_to_the_first_output() {
    let ran = known().ignoring_errors().run();
    ran.assert_output("unknown", "id | half \n NULL | NULL \n 4 | 2 \n 900 | NULL").assert_output("error", "id");
}

#[test]
fn a_side_input_may_be_left_out_and_its_errors_fail_the_flow() {
    harness!(Known).input("id: int64 \n 1").run().assert_output("unknown", "id \n 1");
    harness!(Known).input("id: int64").input("id: int64 \n NULL").fails_with("test.list");
    assert!(panic_of(|| harness!(Known).run()).contains(r#"has the inputs ["input", "list"], and the test gives []"#));
}

#[test]
fn a_row_that_goes_nowhere_fails_the_run_and_is_shown() {
    let failure = panic_of(|| harness!(Known).input("id: int64 | name \n 1 | a \n -2 | b").run());
    assert!(failure.contains("error[flow.rows_lost]") && failure.contains("nor discarded: -2 | b"), "{failure}");
}

#[test]
fn a_difference_is_shown_with_the_rejected_rows() {
    let ran = known().run();
    let failure = panic_of(|| ran.assert_output("known", "id | name \n 1 | a \n 3 | c"));
    let shown = "the rows of the output `known` differ (- expected, + actual):

  id | name
  1  | a
- 3  | c
+ 3  | 'c | d'

These were rejected:
";
    assert!(failure.starts_with(shown) && failure.contains("it has no id"), "{failure}");
    for (output, table, part) in [
        ("known", "id \n 3 \n 1", "differ"),
        ("known", "id: int32 \n 1 \n 3", "`id` is int64, and int32 was expected"),
        ("known", "idd \n 1 \n 3", "there is no column `idd`"),
        ("known", "id \n one \n 3", "in row 1, `id` is int64 and cannot be `one`"),
        ("output", "id", r#"there are ["unknown", "known", "error"]"#),
    ] {
        assert!(panic_of(|| ran.assert_output(output, table)).contains(part), "{part}");
    }
    assert!(panic_of(|| known().fails_with("test.null")).contains("and did not"));
    assert!(panic_of(|| harness!(Known).input("id").fails_with("test.null")).contains("error[column.type]"));
}

/// Claims to be stateless, and is not.
struct Number(NewColumn, i32);

impl Transform for Number {
    named!("test/number");

    fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
        plan.stateless();
        Ok(Self(plan.adds("n", DataType::Int32)?, 0))
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        rows.for_each(|row| {
            self.1 += 1;
            row.set(self.0, self.1);
            Ok(())
        })
    }
}

#[test]
fn a_stateless_transform_gets_two_instances() {
    harness!(Number).input("x \n a \n b \n c").run().assert_rows("n \n 1 \n 2 \n 1");
    harness!(Number).input("x \n a \n b \n c").buffer_rows(3).run().assert_rows("n \n 1 \n 2 \n 3");
}

/// Sends its second input and then its first.
struct Swap {
    texts: [InputColumn<str>; 2],
    output: OutputId,
}

impl AsyncTransform for Swap {
    named!("test/swap".inputs(&["first", "second"]));

    fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
        let texts = [plan.input(0).reads("x")?, plan.input(1).reads("x")?];
        Ok(Self { texts, output: plan.produces("output", &[Field::new("x", DataType::STRING)]) })
    }

    fn process_input(&mut self, rows: &mut Rows, output: &mut Output) -> Result<()> {
        output.send(self.output, Buffer::new(rows.count(), vec![rows.column(self.texts[rows.input()]).clone()]));
        Ok(())
    }

    fn prime_output(&mut self, _: &mut Output) -> Result<Next> {
        Ok(Next::Input(1))
    }
}

#[test]
fn an_asynchronous_transform_gets_the_input_that_it_asks_for() {
    harness!(Swap).input("x \n a \n b").input("x \n c \n d \n e").run().assert_rows("x \n c \n d \n e \n a \n b");
}

/// The rows that it saw itself, and all of them.
struct Count([i64; 2], OutputId);

impl AsyncTransform for Count {
    named!("test/count");

    fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
        plan.mergeable();
        Ok(Self([0; 2], plan.produces("output", &["own", "all"].map(|name| Field::new(name, DataType::Int64)))))
    }

    fn process_input(&mut self, rows: &mut Rows, _: &mut Output) -> Result<()> {
        self.0 = self.0.map(|count| count + rows.count() as i64);
        Ok(())
    }

    fn partial(&mut self) -> Result<Vec<Column>> {
        Ok(vec![Column::from_vec(DataType::Int64, vec![self.0[1]])])
    }

    fn merge(&mut self, state: Vec<Column>) -> Result<()> {
        self.0[1] += state[0].values::<i64>()[0];
        Ok(())
    }

    fn end_of_input(&mut self, _: usize, output: &mut Output) -> Result<()> {
        output.add_row(self.1, &self.0.map(Value::from));
        Ok(())
    }
}

#[test]
fn partial_results_are_merged_before_the_end_which_a_cancelled_run_never_hears() {
    harness!(Count).input("x \n a \n b \n c").run().assert_rows("own | all \n 2 | 3");
    harness!(Count).input("x").cancelled().fails_with("stopped").assert_rows("all");
}
