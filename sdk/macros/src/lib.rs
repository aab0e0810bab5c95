//! The `properties` attribute of `penstock-sdk`, which documents it.

use proc_macro::{Delimiter, TokenStream, TokenTree};

#[proc_macro_attribute]
pub fn properties(arguments: TokenStream, item: TokenStream) -> TokenStream {
    if !arguments.is_empty() {
        return r#"compile_error!("`properties` takes no arguments");"#.parse().into_iter().chain([item]).collect();
    }
    // A schema can show a default only if it can be written.
    let serialize = if needs_words(&item) { "::penstock_sdk::serde::Serialize" } else { "" };
    let attributes = format!(
        r#"
        #[derive(::penstock_sdk::serde::Deserialize, ::penstock_sdk::schemars::JsonSchema, {serialize})]
        #[serde(crate = "::penstock_sdk::serde", deny_unknown_fields, rename_all = "snake_case")]
        #[schemars(crate = "::penstock_sdk::schemars")]
        "#
    );
    attributes.parse::<TokenStream>().into_iter().chain([item]).collect()
}

/// It is an enum whose variants hold nothing, and does not derive `Serialize` itself.
fn needs_words(item: &TokenStream) -> bool {
    let tokens: Vec<TokenTree> = item.clone().into_iter().collect();
    let Some((TokenTree::Group(body), head)) = tokens.split_last() else { return false };
    let holds_fields = |token| matches!(token, TokenTree::Group(group) if group.delimiter() != Delimiter::Bracket);
    let mut head = head.iter().map(ToString::to_string);
    head.clone().any(|token| token == "enum")
        && !head.any(|token| token.starts_with("[derive") && token.contains("Serialize"))
        && !body.stream().into_iter().any(holds_fields)
}
