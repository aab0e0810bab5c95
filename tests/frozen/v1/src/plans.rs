use crate::penstock::plugin::types::*;

pub fn of(kind: Kind) -> Plan {
    let field = Field { name: "n".into(), data_type: DataType::Int64 };
    let input = InputPlan { columns: vec![ReceivedColumn { field: 0, read: true }], side: false };
    let output = |source| OutputPlan {
        name: "output".into(),
        columns: vec![OutputColumn { field: field.clone(), source }],
        order: vec![],
    };
    let (inputs, computed, outputs) = match kind {
        Kind::Source | Kind::Enumerator => (vec![], vec![], vec![output(ColumnSource::Produced(vec![]))]),
        Kind::Transform => (vec![input], vec![field.clone()], vec![output(ColumnSource::Computed(0))]),
        Kind::Destination => (vec![input], vec![], vec![]),
        Kind::Task | Kind::Connection | Kind::LogProvider => (vec![], vec![], vec![]),
    };
    let (asynchronous, blocking, stateless, mergeable, splittable, resumable, encodes) = Default::default();
    let protocol = (kind == Kind::Connection).then(|| "echo".into());
    Plan {
        inputs,
        computed,
        outputs,
        abilities: Abilities { asynchronous, blocking, stateless, mergeable, splittable, resumable, encodes },
        offer: Offer { protocol, settings: "{}".into(), files: Files::None, database: None },
        writes: vec![],
        commit_every: None,
        encode_rows: None,
        warnings: vec![],
    }
}
