//! An input or output: its entry in the manifest, and the code that moves its value.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DeriveInput, Error, Expr, ExprLit, FnArg, Lit, LitStr, MetaNameValue, Pat,
    Token, Type, parse_quote_spanned,
};

use crate::syntax::{description, is_named, take, take_all, type_argument};

pub struct Port {
    pub name: String,
    pub description: String,
    /// The type that crosses the boundary: owned, and without its `Option`.
    ty: Type,
    optional: bool,
    borrowed: bool,
    default: Option<TokenStream>,
    keywords: Vec<(String, TokenStream)>,
}

impl Port {
    /// Takes from `attributes` those that Rust does not allow on a parameter.
    pub fn new(
        name: &Ident,
        declared: &Type,
        attributes: &mut Vec<Attribute>,
    ) -> syn::Result<Self> {
        let in_option = type_argument(declared, "Option");
        let written = in_option.unwrap_or(declared);
        let mut port = Self {
            name: name.unraw().to_string(),
            description: description(&take_all(attributes, "doc")),
            ty: owned(written)?,
            optional: in_option.is_some(),
            borrowed: matches!(written, Type::Reference(_)),
            default: None,
            keywords: Vec::new(),
        };
        for attribute in take_all(attributes, "schema") {
            attribute.parse_nested_meta(|meta| {
                let keyword = meta.path.require_ident()?.unraw().to_string();
                port.keywords.push((keyword, meta.value()?.parse::<Expr>()?.into_token_stream()));
                Ok(())
            })?;
        }
        if let Some(attribute) = take(attributes, "syntax")? {
            port.keywords.extend(syntax_keywords(&attribute)?);
        }
        if let Some(attribute) = take(attributes, "default")? {
            if port.optional {
                return Err(Error::new_spanned(
                    declared,
                    "an input with a default always has a value: drop `Option`",
                ));
            }
            let ty = &port.ty;
            let value = match attribute.parse_args()? {
                Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => quote!(<#ty>::from(#text)),
                other => quote!(::core::convert::identity::<#ty>(#other)),
            };
            port.keywords.push(("default".into(), value.clone()));
            port.default = Some(value);
        }
        Ok(port)
    }

    pub fn parameter(parameter: &mut FnArg) -> syn::Result<Self> {
        match parameter {
            FnArg::Typed(typed) => match &*typed.pat {
                Pat::Ident(name) => Self::new(&name.ident, &typed.ty, &mut typed.attrs),
                pattern => Err(Error::new_spanned(
                    pattern,
                    "a parameter needs a plain name, which names the input",
                )),
            },
            FnArg::Receiver(receiver) => {
                Err(Error::new_spanned(receiver, "an action is a free function"))
            }
        }
    }

    /// An expression for the manifest's entry. `direction` is the trait `Input` or `Output`.
    pub fn describe(&self, direction: &str) -> TokenStream {
        let Self { name, description, ty, .. } = self;
        let required = !self.optional && self.default.is_none();
        let direction = Ident::new(direction, ty.span());
        let schema =
            quote_spanned!(ty.span()=> <#ty as ::planhost_sdk::glue::#direction>::schema());
        let schema = self.keywords.iter().fold(
            schema,
            |schema, (keyword, value)| quote!(::planhost_sdk::glue::with_keyword(#schema, #keyword, #value)),
        );
        quote!(::planhost_sdk::glue::port(#name, #description, #required, #schema))
    }

    /// An expression that takes the argument out of `inputs`.
    pub fn take_from(&self, inputs: &Ident) -> TokenStream {
        let Self { name, ty, .. } = self;
        let optional = quote!(::planhost_sdk::glue::optional::<#ty>(&mut #inputs, #name)?);
        self.borrow_if_needed(match &self.default {
            Some(default) => quote!(#optional.unwrap_or_else(|| #default)),
            None if self.optional => optional,
            None => quote!(::planhost_sdk::glue::required::<#ty>(&mut #inputs, #name)?),
        })
    }

    /// An expression that reads the argument from a cleanup token.
    pub fn read_token(&self, token: &Ident) -> TokenStream {
        let ty = &self.ty;
        self.borrow_if_needed(quote!(::planhost_sdk::glue::token::<#ty>(#token)?))
    }

    fn borrow_if_needed(&self, value: TokenStream) -> TokenStream {
        match (self.borrowed, self.optional) {
            (false, _) => value,
            (true, false) => quote!(&#value),
            (true, true) => quote!(#value.as_deref()),
        }
    }

    /// A statement that adds `value` to `outputs`.
    fn put(&self, value: TokenStream) -> TokenStream {
        let Self { name, ty, .. } = self;
        let value =
            if self.optional { value } else { quote!(::core::option::Option::Some(#value)) };
        let own = self.borrowed.then(|| quote!(.map(|value| <#ty>::from(value.to_owned()))));
        quote!(::planhost_sdk::glue::put::<#ty>(&mut outputs, #name, #value #own)?;)
    }
}

/// The schema's keywords for `#[syntax("regex")]` or `#[syntax("regex", unless = "literal")]`.
fn syntax_keywords(attribute: &Attribute) -> syn::Result<Vec<(String, TokenStream)>> {
    let parsed = attribute.parse_args_with(|input: ParseStream| {
        let syntax: LitStr = input.parse()?;
        let mut keywords = vec![("x-planhost-syntax".into(), quote!(#syntax))];
        if input.parse::<Option<Token![,]>>()?.is_some() {
            let MetaNameValue { path, value, .. } = input.parse()?;
            if !path.is_ident("unless") {
                return Err(input.error("expected `unless`"));
            }
            keywords.push(("x-planhost-syntax-unless".into(), quote!(#value)));
        }
        Ok(keywords)
    });
    let usage = r#"write `#[syntax("regex")]` or `#[syntax("regex", unless = "a_boolean_input")]`"#;
    parsed.map_err(|_| Error::new_spanned(attribute, usage))
}

fn owned(ty: &Type) -> syn::Result<Type> {
    if type_argument(ty, "Vec").is_some_and(|item| is_named(item, "u8")) {
        return Err(Error::new_spanned(
            ty,
            "this would be a list of numbers: for binary data use `planhost_sdk::Bytes`",
        ));
    }
    let Type::Reference(reference) = ty else { return Ok(ty.clone()) };
    match &*reference.elem {
        target if is_named(target, "str") => {
            Ok(parse_quote_spanned!(ty.span()=> ::std::string::String))
        }
        Type::Slice(slice) if is_named(&slice.elem, "u8") => {
            Ok(parse_quote_spanned!(ty.span()=> ::planhost_sdk::Bytes))
        }
        _ => Err(Error::new_spanned(
            ty,
            "only `&str` and `&[u8]` can be borrowed: take this by value",
        )),
    }
}

/// Expressions for the outputs' entries in the manifest, and for their values.
pub fn outputs(ports: &[(Port, TokenStream)]) -> (TokenStream, TokenStream) {
    let entries = ports.iter().map(|(port, _)| port.describe("Output"));
    let puts = ports.iter().map(|(port, value)| port.put(value.clone()));
    let count = ports.len();
    let values = quote!({
        let mut outputs = ::std::vec::Vec::with_capacity(#count);
        #(#puts)*
        ::core::result::Result::Ok(outputs)
    });
    (quote!(::std::vec![#(#entries),*]), values)
}

pub fn derive_outputs(item: DeriveInput) -> syn::Result<TokenStream> {
    let name = &item.ident;
    let unnamed = || {
        Error::new_spanned(
            name,
            "`Outputs` needs a struct with named fields, which name the outputs",
        )
    };
    let Data::Struct(mut data) = item.data else { return Err(unnamed()) };
    let mut ports = Vec::new();
    for field in &mut data.fields {
        let ident = field.ident.as_ref().ok_or_else(unnamed)?;
        ports.push((Port::new(ident, &field.ty, &mut field.attrs)?, quote!(self.#ident)));
    }
    let (entries, values) = outputs(&ports);
    Ok(quote! {
        impl ::planhost_sdk::glue::Outputs for #name {
            fn ports() -> ::std::vec::Vec<::planhost_sdk::glue::Port> { #entries }
            fn into_values(self) -> ::planhost_sdk::Result<::planhost_sdk::glue::Values> #values
        }
    })
}
