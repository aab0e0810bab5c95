//! The `properties` attribute of `penstock-sdk`, which documents it.

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn properties(_arguments: TokenStream, item: TokenStream) -> TokenStream {
    let attributes = r#"
        #[derive(::penstock_sdk::serde::Deserialize, ::penstock_sdk::schemars::JsonSchema)]
        #[serde(crate = "::penstock_sdk::serde", deny_unknown_fields, rename_all = "snake_case")]
        #[schemars(crate = "::penstock_sdk::schemars")]
    "#;
    attributes.parse::<TokenStream>().into_iter().chain([item]).collect()
}
