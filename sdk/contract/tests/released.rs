//! A native plugin that was built for version 1 keeps loading, and understanding the host.

use std::collections::BTreeSet;

use abi_stable::StableAbi;
use abi_stable::abi_stability::abi_checking::check_layout_compatibility;
use abi_stable::library::AbiHeader;
use penstock_columns::{Column, DataType};
use penstock_contract as contract;
use serde_json::json;
use serde_reflection::{ContainerFormat, Tracer, TracerConfig};

/// A copy that never changes.
#[allow(dead_code, unsafe_code, reason = "only its layout is used")]
mod version_1 {
    use std::ffi::c_void;

    use abi_stable::StableAbi;
    use abi_stable::std_types::{RStr, RVec};

    #[repr(C)]
    #[derive(StableAbi)]
    #[sabi(kind(Prefix(prefix_ref = TableRef)), missing_field(panic))]
    pub struct Table {
        describe: extern "C" fn() -> Frame,
        names: extern "C" fn() -> Frame,
        create: extern "C" fn(name: RStr<'_>, host: HostTable) -> *mut c_void,
        call: unsafe extern "C" fn(instance: *mut c_void, call: Frame) -> Frame,
        #[sabi(last_prefix_field)]
        drop: unsafe extern "C" fn(instance: *mut c_void),
    }

    #[repr(C)]
    #[derive(StableAbi)]
    pub struct HostTable {
        context: *mut c_void,
        call: unsafe extern "C" fn(context: *mut c_void, call: Frame) -> Frame,
        drop: unsafe extern "C" fn(context: *mut c_void),
    }

    #[repr(C)]
    #[derive(StableAbi)]
    pub struct Frame {
        message: RVec<u8>,
        types: RVec<u8>,
        arrays: RVec<ArrowArray>,
    }

    #[repr(C)]
    #[derive(StableAbi)]
    struct ArrowArray {
        length: i64,
        null_count: i64,
        offset: i64,
        n_buffers: i64,
        n_children: i64,
        buffers: *const *const u8,
        children: *mut c_void,
        dictionary: *mut c_void,
        release: Option<unsafe extern "C" fn(*mut c_void)>,
        private_data: *mut c_void,
    }
}

#[test]
fn the_table_is_as_it_was() {
    // The check at load also compares the name and version of each type's crate.
    assert_eq!((env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION_MAJOR")), ("penstock-contract", "1"));
    // It refuses a library of another abi_stable too.
    assert_eq!((AbiHeader::VALUE.abi_major, AbiHeader::VALUE.abi_minor), (0, 11));
    assert_eq!(contract::native::SYMBOL_PREFIX, "penstock_plugin_v1_");
    check_layout_compatibility(contract::native::TableRef::LAYOUT, version_1::TableRef::LAYOUT).unwrap();
}

/// A line for each record, and for each variant of a message.
fn shapes() -> BTreeSet<String> {
    // The tracer makes up messages that each mention one column of one row. Writing these leaves them at hand.
    let columns = vec![Column::from_vec(DataType::UInt8, vec![0u8]); 1000];
    serde_json::to_string(&contract::Call::Merge(columns)).unwrap();
    let mut tracer = Tracer::new(TracerConfig::default().default_u64_value(1));
    macro_rules! trace {
        ($($name:ident)*) => { $(tracer.trace_simple_type::<contract::$name>().unwrap();)* };
    }
    trace!(DataType Kind ColumnSource Files Selection Next Level IfExists Publish Effect Direction SqlRequest SqlReply);
    tracer.trace_simple_type::<Result<contract::Plan, Vec<contract::Error>>>().unwrap();
    trace!(ComponentInfo Call Reply HostCall HostReply);
    let lines = tracer.registry().unwrap().into_iter().flat_map(|(name, shape)| match shape {
        ContainerFormat::Enum(variants) => {
            variants.values().map(|variant| format!("{name} {}", json!(variant))).collect()
        }
        record => vec![format!("{name} {}", json!(record))],
    });
    lines.collect()
}

#[test]
fn the_messages_have_only_grown() {
    let (now, released) = (shapes(), include_str!("messages-v1.txt"));
    let changed: Vec<&str> = released.lines().filter(|line| !now.contains(*line)).collect();
    assert!(released.lines().count() > 100 && changed.is_empty(), "add a variant, and keep these: {changed:#?}");
}
