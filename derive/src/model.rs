//! A user's type as a list of variants, of which a struct has one.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Data, DeriveInput, Error, Expr, Ident, Member, Result, Token, Type};

pub struct Model<'a> {
    pub item: &'a DeriveInput,
    pub variants: Vec<Variant<'a>>,
}

pub struct Variant<'a> {
    /// `None` for a struct.
    pub name: Option<&'a Ident>,
    pub discriminant: Option<&'a Expr>,
    pub syntax: &'a syn::Fields,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub syntax: &'a syn::Field,
    pub member: Member,
    /// The variable that generated code binds the field to.
    pub binding: Ident,
    pub conversion: Option<Conversion>,
}

/// The content of `#[colmerge(as = .., into = .., from = ..)]`.
pub struct Conversion {
    stored: Type,
    into: Option<Expr>,
    from: Option<Expr>,
}

impl<'a> Model<'a> {
    pub fn new(item: &'a DeriveInput) -> Result<Self> {
        let refuse = |message| Err(Error::new_spanned(&item.ident, message));
        if let Some(lifetime) = item.generics.lifetimes().next() {
            let message = "stored data cannot borrow: use an owned type such as `String`";
            return Err(Error::new_spanned(lifetime, message));
        }
        let variants = match &item.data {
            Data::Struct(data) => vec![Variant::new(item, None, None, &data.fields)?],
            Data::Enum(data) if data.variants.is_empty() => {
                return refuse("an enum with no variants has nothing to store");
            }
            Data::Enum(data) => (data.variants.iter())
                .map(|variant| {
                    let discriminant = variant.discriminant.as_ref().map(|(_, value)| value);
                    Variant::new(item, Some(&variant.ident), discriminant, &variant.fields)
                })
                .collect::<Result<_>>()?,
            Data::Union(_) => return refuse("a union has no order: use an enum"),
        };
        Ok(Self { item, variants })
    }

    pub fn is_enum(&self) -> bool {
        matches!(self.item.data, Data::Enum(_))
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }
}

impl<'a> Variant<'a> {
    fn new(
        item: &DeriveInput,
        name: Option<&'a Ident>,
        discriminant: Option<&'a Expr>,
        syntax: &'a syn::Fields,
    ) -> Result<Self> {
        let fields = syntax.iter().zip(syntax.members()).enumerate().map(|(index, (syntax, member))| {
            let conversion = Conversion::parse(syntax)?;
            if conversion.is_none() && mentions(&syntax.ty, &item.ident) {
                let message = "a recursive type has no fixed columns: store this field as bytes or \
                               an id, with `#[colmerge(as = .., into = .., from = ..)]`";
                return Err(Error::new_spanned(&syntax.ty, message));
            }
            Ok(Field { syntax, member, binding: format_ident!("__field{index}"), conversion })
        });
        Ok(Self { name, discriminant, syntax, fields: fields.collect::<Result<_>>()? })
    }

    /// This variant of `owner`, as a pattern or an expression, with `value` for each field.
    pub fn with(
        &self,
        owner: impl quote::ToTokens,
        value: impl Fn(&Field) -> TokenStream,
    ) -> TokenStream {
        let name = self.name.map(|name| quote!(::#name));
        let members = self.fields.iter().map(|field| &field.member);
        let values = self.fields.iter().map(value);
        quote!(#owner #name { #(#members: #values),* })
    }
}

fn mentions(ty: &Type, name: &Ident) -> bool {
    struct Search<'a>(&'a Ident, bool);
    impl Visit<'_> for Search<'_> {
        fn visit_path(&mut self, path: &syn::Path) {
            let first = &path.segments[0].ident;
            self.1 |= path.segments.len() == 1 && (first == self.0 || first == "Self");
            syn::visit::visit_path(self, path);
        }
    }
    let mut search = Search(name, false);
    search.visit_type(ty);
    search.1
}

impl Conversion {
    fn parse(field: &syn::Field) -> Result<Option<Self>> {
        const USAGE: &str =
            "write `#[colmerge(as = Type)]`, optionally with `into = ..` and `from = ..`";
        let (mut stored, mut into, mut from, mut seen) = (None, None, None, None);
        for attribute in
            field.attrs.iter().filter(|attribute| attribute.path().is_ident("colmerge"))
        {
            seen = Some(attribute);
            attribute.parse_nested_meta(|meta| {
                match meta.path.get_ident().map(Ident::to_string).as_deref() {
                    _ if !meta.input.peek(Token![=]) => return Err(meta.error(USAGE)),
                    Some("as") => stored = Some(meta.value()?.parse()?),
                    Some("into") => into = Some(meta.value()?.parse()?),
                    Some("from") => from = Some(meta.value()?.parse()?),
                    _ => return Err(meta.error(USAGE)),
                }
                Ok(())
            })?;
        }
        let complete = |attribute| match stored {
            Some(stored) => Ok(Self { stored, into, from }),
            None => Err(Error::new_spanned(attribute, USAGE)),
        };
        seen.map(complete).transpose()
    }
}

impl Field<'_> {
    pub fn bound(&self) -> TokenStream {
        let binding = &self.binding;
        quote!(#binding)
    }

    /// The type in the columns.
    pub fn stored(&self) -> TokenStream {
        let ty = self.conversion.as_ref().map_or(&self.syntax.ty, |conversion| &conversion.stored);
        quote!(#ty)
    }

    /// A reference to the stored value, given the binding as a reference to the field.
    pub fn to_stored(&self) -> TokenStream {
        let (binding, ty) = (&self.binding, &self.syntax.ty);
        match &self.conversion {
            None => quote!(#binding),
            Some(Conversion { stored, into: Some(into), .. }) => {
                quote!(&::core::convert::identity::<fn(&#ty) -> #stored>(#into)(#binding))
            }
            Some(Conversion { stored, .. }) => quote_spanned! {stored.span()=>
                &<#ty as ::core::convert::Into<#stored>>::into(::core::clone::Clone::clone(#binding))
            },
        }
    }

    /// The field, given the binding as the stored value.
    pub fn to_field(&self) -> TokenStream {
        let (binding, ty) = (&self.binding, &self.syntax.ty);
        match &self.conversion {
            None => quote!(#binding),
            Some(Conversion { stored, from: Some(from), .. }) => {
                quote!(::core::convert::identity::<fn(#stored) -> #ty>(#from)(#binding))
            }
            Some(Conversion { stored, .. }) => {
                quote_spanned!(stored.span()=> <#stored as ::core::convert::Into<#ty>>::into(#binding))
            }
        }
    }
}
