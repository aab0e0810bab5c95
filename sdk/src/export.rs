/// Makes the listed components this crate's plugin.
///
/// Built as a `cdylib`, the crate is a native library or, for `wasm32-unknown-unknown`, a sandboxed
/// guest. A program that embeds the host can instead link it, through the static `PLUGIN` that this
/// defines. Use it once in a crate.
#[macro_export]
macro_rules! export_plugin {
    ($($component:ty),+ $(,)?) => {
        struct PenstockPlugin;

        impl $crate::__private::contract::Plugin for PenstockPlugin {
            fn components() -> ::std::vec::Vec<$crate::__private::contract::Component> {
                ::std::vec![$(<$component as $crate::__private::Exportable<_>>::component()),+]
            }
        }

        /// This crate's components, for a host to link in.
        #[cfg(not(target_family = "wasm"))]
        #[unsafe(export_name = ::std::concat!("penstock_plugin_v1_", ::std::env!("CARGO_CRATE_NAME")))]
        pub static PLUGIN: $crate::__private::contract::native::LibHeader =
            $crate::__private::contract::native::header::<PenstockPlugin>();

        #[cfg(target_family = "wasm")]
        const _: () = {
            use $crate::__private::contract::{guest, wit};
            type Guest = guest::Guest<PenstockPlugin>;
            wit::export!(Guest with_types_in wit);
        };
    };
}
