//! The harness, with components that use each ability. Those that `penstock plugin new` makes cover the plain kinds.

/// The members that a component without properties must have.
macro_rules! named {
    ($name:literal $($more:tt)*) => {
        type Properties = NoProperties;

        fn provide_component_properties() -> ComponentInfo {
            ComponentInfo::new($name, "")$($more)*
        }
    };
}

mod ends;
mod transforms;
mod world;

fn panic_of<T>(test: impl FnOnce() -> T) -> String {
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(test)).err().expect("the test must fail");
    *panic.downcast().unwrap()
}
