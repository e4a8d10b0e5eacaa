//! The `#[colmerge::data]` attribute. Use it through the `colmerge` crate.

use proc_macro::TokenStream;
use quote::quote;
use syn::{DeriveInput, parse_macro_input};

mod derives;
mod emit;
mod model;

/// Lets a struct or enum be a key, value or diff, on the same fast path as a tuple of its fields.
///
/// Write it above `#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]`. Only a key needs
/// `Hash`. The four comparisons must be derived, as colmerge sorts by fields and would not call
/// ones written by hand.
///
/// For a type `Name` it also declares `NameRef`, which is what cursors and closures are given: the
/// same fields and variants, each field as its own `Ref`.
///
/// A field of a type that colmerge does not support can be stored as one that it does, with
/// `#[colmerge(as = Type)]`. The conversions default to `Into`; `into = ..` names a function from
/// `&Field` to `Type`, and `from = ..` one back. They must preserve order and lose nothing.
#[proc_macro_attribute]
pub fn data(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item as DeriveInput);
    let checked = derives::check(arguments.into(), &item);
    let error = checked.err().map(syn::Error::into_compile_error);
    // The work is left to a derive, which sees the fields after `#[cfg]` has removed some.
    quote!(#error #[derive(::colmerge::__private::ColumnData)] #item).into()
}

#[doc(hidden)]
#[proc_macro_derive(ColumnData, attributes(colmerge))]
pub fn column_data(item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item as DeriveInput);
    let model = model::Model::new(&item);
    model.map_or_else(syn::Error::into_compile_error, |model| emit::emit(&model)).into()
}
