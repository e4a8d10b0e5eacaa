//! Refuses a type whose order might not be that of its fields.

use proc_macro2::TokenStream;
use syn::punctuated::Punctuated;
use syn::{DeriveInput, Error, Path, Result, Token};

pub fn check(arguments: TokenStream, item: &DeriveInput) -> Result<()> {
    if !arguments.is_empty() {
        return Err(Error::new_spanned(arguments, "write `#[colmerge::data]` with no arguments"));
    }
    let mut derived = Vec::new();
    for attribute in item.attrs.iter().filter(|attribute| attribute.path().is_ident("derive")) {
        let paths = attribute.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)?;
        derived
            .extend(paths.into_iter().filter_map(|path| Some(path.segments.last()?.ident.clone())));
    }
    if let Some(columnar) = derived.iter().find(|name| *name == "Columnar") {
        let message = "remove `Columnar` from the derive: `#[colmerge::data]` implements it";
        return Err(Error::new_spanned(columnar, message));
    }
    let mut missing = vec!["PartialEq", "Eq", "PartialOrd", "Ord"];
    missing.retain(|needed| !derived.iter().any(|name| name == needed));
    if missing.is_empty() {
        return Ok(());
    }
    let message = format!(
        "write `#[derive({})]` below `#[colmerge::data]`\n\
         colmerge sorts by fields, so a comparison written by hand would give other answers than \
         stock differential dataflow does.\n\
         For a descending field use `colmerge::Desc<T>`, and for a float `colmerge::F64`.",
        missing.join(", ")
    );
    Err(Error::new_spanned(&item.ident, message))
}
