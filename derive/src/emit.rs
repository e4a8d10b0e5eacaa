//! Writes a type's `Ref`, and its conversions to and from the tuple that is stored:
//!
//! ```text
//! struct   (field, field, ..)
//! enum     (tag, Option<(field, ..)>, ..)      one `Option` for each variant that has fields
//! ```

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Generics, Ident, parse_quote};

use crate::model::{Field, Model, Variant};

/// A tuple type, pattern or expression, nested where it would be longer than `columnar` supports.
fn tuple(items: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let items: Vec<_> = items.into_iter().collect();
    match items.len() {
        0..=8 => quote!((#(#items,)*)),
        _ => tuple(items.chunks(8).map(|chunk| tuple(chunk.to_vec())).collect::<Vec<_>>()),
    }
}

impl Variant<'_> {
    fn tuple(&self, item: impl Fn(&Field) -> TokenStream) -> TokenStream {
        tuple(self.fields.iter().map(item))
    }

    fn stored(&self) -> TokenStream {
        self.tuple(|field| field.stored())
    }

    fn bindings(&self) -> TokenStream {
        self.tuple(|field| field.bound())
    }

    fn pattern(&self, owner: impl quote::ToTokens) -> TokenStream {
        self.with(owner, |field| field.bound())
    }

    /// Pushes the bound fields to `columns`, the container of their tuple.
    fn push(&self, columns: TokenStream) -> TokenStream {
        if self.fields.is_empty() {
            return quote!(__p::push_owned(#columns, &()););
        }
        let column = |field: &Field| {
            let name = format_ident!("{}_column", field.binding);
            quote!(#name)
        };
        let pushes = self.fields.iter().map(|field| {
            let (stored, column, value) = (field.stored(), column(field), field.to_stored());
            quote!(__p::push_owned::<#stored>(#column, #value);)
        });
        let pattern = self.tuple(column);
        quote!(let #pattern = #columns; #(#pushes)*)
    }

    /// Writes the lanes of the bound fields.
    fn write(&self) -> TokenStream {
        let writes = self.fields.iter().map(|field| {
            let (stored, value) = (field.stored(), field.to_stored());
            quote!(<#stored as ::colmerge::ColumnData>::write(#value, __sink);)
        });
        quote!(#(#writes)*)
    }
}

/// The parts of the impls in which structs and enums differ.
struct Bodies {
    items: TokenStream,
    stored: TokenStream,
    push: TokenStream,
    write: TokenStream,
    from_fields: TokenStream,
    copy_fields: Option<TokenStream>,
    is_valid: TokenStream,
    wrap: TokenStream,
    unwrap: TokenStream,
}

fn struct_bodies(variant: &Variant, ref_name: &Ident) -> Bodies {
    let (own, borrowed) = (variant.pattern(quote!(Self)), variant.pattern(ref_name));
    let (bindings, push, write) =
        (variant.bindings(), variant.push(quote!(__columns)), variant.write());
    let built = variant.with(quote!(Self), |field| field.to_field());
    let copies = variant.fields.iter().map(|field| {
        let (member, binding, stored) = (&field.member, &field.binding, field.stored());
        let converted = field.to_field();
        match field.conversion {
            None => {
                quote!(<#stored as ::colmerge::Columnar>::copy_from(&mut self.#member, #binding);)
            }
            Some(_) => quote! {
                let #binding = <#stored as ::colmerge::Columnar>::into_owned(#binding);
                self.#member = #converted;
            },
        }
    });
    Bodies {
        items: quote!(),
        stored: variant.stored(),
        push: quote!(let #own = self; #push),
        write: quote!(let #own = self; #write),
        from_fields: quote!(let #bindings = __fields; #built),
        copy_fields: Some(quote!(let #bindings = __fields; #(#copies)*)),
        is_valid: quote!(true),
        wrap: quote!(let #bindings = __fields; #borrowed),
        unwrap: quote!(let #borrowed = __item; #bindings),
    }
}

/// Declares each variant's tag: its place in the order of discriminants, which `Ord` follows.
fn tag_constants(model: &Model, tag_type: &TokenStream, tags: &[Ident]) -> TokenStream {
    let indices = 0..tags.len();
    if model.variants.iter().all(|variant| variant.discriminant.is_none()) {
        return quote!(#(const #tags: #tag_type = #indices as #tag_type;)*);
    }
    // Only an enum with no fields can be cast, so cast a copy that has none.
    let reprs = model.item.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let mut int_repr = None;
    for repr in reprs {
        let _ = repr.parse_nested_meta(|meta| {
            let name =
                meta.path.get_ident().filter(|name| name.to_string().starts_with(['i', 'u']));
            int_repr = int_repr.take().or(name.map(|name| quote!(#[repr(#name)])));
            Ok(())
        });
    }
    let names: Vec<_> = model.variants.iter().map(|variant| variant.name).collect();
    let values =
        model.variants.iter().map(|variant| variant.discriminant.map(|value| quote!(= #value)));
    quote! {
        #int_repr
        enum __Discriminants { #(#names #values),* }
        const __DISCRIMINANTS: &[i128] = &[#(__Discriminants::#names as i128),*];
        #(const #tags: #tag_type = __p::rank_among(__DISCRIMINANTS, #indices) as #tag_type;)*
    }
}

fn enum_bodies(model: &Model, ref_name: &Ident) -> Bodies {
    let variants = &model.variants;
    let tag_type = if variants.len() <= 256 { quote!(u8) } else { quote!(u32) };
    let tags: Vec<_> = (0..variants.len()).map(|index| format_ident!("__TAG{index}")).collect();
    let slot = |index: usize| format_ident!("__variant{index}");
    let carriers = || variants.iter().enumerate().filter(|(_, variant)| !variant.fields.is_empty());
    // The stored tuple, given its tag and something for each variant that has fields.
    let whole = |tag: TokenStream, part: &dyn Fn(usize, &Variant) -> TokenStream| {
        tuple([tag].into_iter().chain(carriers().map(|(index, variant)| part(index, variant))))
    };
    let slots = whole(quote!(__tag), &|index, _| quote::ToTokens::into_token_stream(slot(index)));
    let tag_of = |owner: TokenStream, value: TokenStream| {
        let names = variants.iter().map(|variant| variant.name);
        quote!(match #value { #(#owner::#names { .. } => &#tags,)* })
    };
    let decode = |tag: TokenStream, build: &dyn Fn(&Variant) -> TokenStream| {
        let arms = variants.iter().enumerate().map(|(index, variant)| {
            let (slot, bindings, built) = (slot(index), variant.bindings(), build(variant));
            let fields = quote!(let #bindings = #slot.expect("a variant has its fields"););
            let fields = (!variant.fields.is_empty()).then_some(fields);
            quote!({ #fields #built })
        });
        quote! {
            let #slots = __fields;
            match #tag { #(#tags => #arms)* _ => ::core::unreachable!("a stored tag is valid") }
        }
    };

    let own_tag = tag_of(quote!(Self), quote!(self));
    let pushes = carriers().map(|(index, variant)| {
        let (slot, own) = (slot(index), variant.pattern(quote!(Self)));
        let push = variant.push(quote!(&mut #slot.somes));
        quote! {
            #slot.indexes.push(::core::matches!(self, #own));
            if let #own = self { #push }
        }
    });
    let writes = carriers().map(|(_, variant)| {
        let (own, stored, write) =
            (variant.pattern(quote!(Self)), variant.stored(), variant.write());
        let bindings = variant.bindings();
        quote! {
            __p::write_option(
                if let #own = self { __Some(#bindings) } else { __None },
                <#stored as ::colmerge::ColumnData>::LANES,
                __sink,
                |#bindings, __sink| { #write },
            );
        }
    });
    let presences = carriers().map(|(index, _)| {
        let (slot, tag) = (slot(index), &tags[index]);
        quote!(#slot.is_some() == (*__tag == #tag))
    });
    Bodies {
        items: tag_constants(model, &tag_type, &tags),
        stored: whole(tag_type.clone(), &|_, variant| {
            let stored = variant.stored();
            quote!(::core::option::Option<#stored>)
        }),
        push: quote!(let #slots = __columns; __p::push_owned::<#tag_type>(__tag, #own_tag); #(#pushes)*),
        write: quote!(<#tag_type as ::colmerge::ColumnData>::write(#own_tag, __sink); #(#writes)*),
        from_fields: decode(quote!(__tag), &|variant| {
            variant.with(quote!(Self), |field| field.to_field())
        }),
        copy_fields: None,
        is_valid: quote!(let #slots = __fields; ::core::matches!(*__tag, #(#tags)|*) #(&& #presences)*),
        wrap: decode(quote!(*__tag), &|variant| variant.pattern(ref_name)),
        unwrap: whole(tag_of(quote!(#ref_name), quote!(__item)), &|_, variant| {
            let (borrowed, bindings) = (variant.pattern(ref_name), variant.bindings());
            quote!(if let #borrowed = __item { __Some(#bindings) } else { __None })
        }),
    }
}

/// Declares the `Ref`: the same shape as the type, with each field borrowed.
fn declare_ref(model: &Model, ref_name: &Ident, generics: &Generics) -> TokenStream {
    let shape = |variant: &Variant| {
        let fields = variant.fields.iter().map(|field| {
            let (visibility, stored) = (&field.syntax.vis, field.stored());
            let name = field.syntax.ident.as_ref().map(|name| quote!(#name:));
            quote!(#visibility #name ::colmerge::Ref<'__a, #stored>)
        });
        match variant.syntax {
            syn::Fields::Named(_) => quote!({ #(#fields),* }),
            syn::Fields::Unnamed(_) => quote!((#(#fields),*)),
            syn::Fields::Unit => quote!(),
        }
    };
    let (first, bounds) = (&model.variants[0], &generics.where_clause);
    let (names, shapes) =
        (model.variants.iter().map(|variant| variant.name), model.variants.iter().map(shape));
    let declaration = match first.syntax {
        _ if model.is_enum() => quote!(enum #ref_name #generics #bounds { #(#names #shapes),* }),
        syn::Fields::Named(_) => quote!(struct #ref_name #generics #bounds #(#shapes)*),
        _ => quote!(struct #ref_name #generics #(#shapes)* #bounds;),
    };
    let (visibility, doc) =
        (&model.item.vis, format!("A [`{}`] borrowed from columns.", model.item.ident));
    quote!(#[doc = #doc] #[allow(missing_docs, dead_code)] #visibility #declaration)
}

pub fn emit(model: &Model) -> TokenStream {
    let (name, ref_name) = (&model.item.ident, format_ident!("{}Ref", model.item.ident));
    let mut generics = model.item.generics.clone();
    generics
        .type_params_mut()
        .for_each(|param| param.bounds.push(parse_quote!(::colmerge::ColumnData)));
    // With these bounds the impls compile whatever the fields are, so that an unsupported one gets
    // the single error of its assertion. `for` stops the compiler from refusing a bound that is false.
    let declared = generics.clone();
    for stored in model.fields().map(Field::stored) {
        let bound = parse_quote!(for<'__any> #stored: ::colmerge::ColumnData);
        generics.make_where_clause().predicates.push(bound);
    }
    let assertions = model.fields().map(|field| {
        let stored = field.stored();
        quote!(__p::assert_supported::<#stored>();)
    });
    let (declared_params, _, declared_bounds) = declared.split_for_impl();
    let mut ref_generics = generics.clone();
    if model.fields().next().is_some() {
        ref_generics.params.insert(0, parse_quote!('__a));
    }
    let (params, arguments, bounds) = generics.split_for_impl();
    let (ref_params, ref_arguments, _) = ref_generics.split_for_impl();
    let (own, borrowed) = (quote!(#name #arguments), quote!(#ref_name #ref_arguments));

    let declaration = declare_ref(model, &ref_name, &ref_generics);
    let Bodies { items, stored, push, write, from_fields, copy_fields, is_valid, wrap, unwrap } =
        match model.is_enum() {
            true => enum_bodies(model, &ref_name),
            false => struct_bodies(&model.variants[0], &ref_name),
        };
    let copy_fields = copy_fields.map(|body| {
        quote!(#[inline] fn copy_fields(&mut self, __fields: ::colmerge::Ref<'_, Self::Fields>) { #body })
    });
    let mut shape = quote!(<#stored as ::colmerge::ColumnData>::SHAPE);
    if model.fields().any(|field| field.conversion.is_some()) {
        shape = quote!(__p::Shape::Unproven(&#shape));
    }

    quote! {
        #declaration

        #[allow(unused, irrefutable_let_patterns, clippy::all, clippy::pedantic)]
        const _: () = {
            use ::colmerge::__private as __p;
            use ::core::option::Option::{None as __None, Some as __Some};
            #items

            fn __assert_fields #declared_params () #declared_bounds { #(#assertions)* }

            impl #params __p::Record for #own #bounds {
                type Fields = #stored;
                type Ref<'__a> = #borrowed;

                #[inline]
                fn push_fields(&self, __columns: &mut ::colmerge::columnar::ContainerOf<Self::Fields>) { #push }
                #[inline]
                fn from_fields(__fields: Self::Fields) -> Self { #from_fields }
                #copy_fields
                #[inline]
                fn is_valid(__fields: ::colmerge::Ref<'_, Self::Fields>) -> bool { #is_valid }
                #[inline(always)]
                fn wrap<'__a>(__fields: ::colmerge::Ref<'__a, Self::Fields>) -> <Self as __p::Record>::Ref<'__a> { #wrap }
                #[inline(always)]
                fn unwrap<'__a>(__item: <Self as __p::Record>::Ref<'__a>) -> ::colmerge::Ref<'__a, Self::Fields> { #unwrap }
            }

            impl #params ::colmerge::Columnar for #own #bounds {
                ::colmerge::__record_columnar!();
            }

            impl #params ::colmerge::ColumnData for #own #bounds {
                const SHAPE: __p::Shape = #shape;
                #[inline(always)]
                fn write(&self, __sink: &mut impl __p::Sink) { #write }
                ::colmerge::__record_data!();
            }

            ::colmerge::__record_ref!([#ref_params] #borrowed, #own, [#bounds]);
        };
    }
}
