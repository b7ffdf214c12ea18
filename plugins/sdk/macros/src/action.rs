//! A function marked `#[action]`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Error, ItemFn, LitStr, Meta, Signature, Token, Type};

use crate::port::{self, Port};
use crate::syntax::{description, success_type, take};

const EFFECTS: [(&str, &str); 3] = [("pure", "Pure"), ("read", "Read"), ("write", "Write")];
const HINTS: [&str; 2] = ["idempotent", "destructive"];
const NEEDS_EFFECT: &str = "an action has one effect: `#[action(pure)]` for no files and no network, \
    `#[action(read)]` to read them, or `#[action(write)]` to change them";

pub struct Action {
    pub name: String,
    pub pure: bool,
    /// An expression for the manifest's entry.
    pub entry: TokenStream,
    /// An expression that calls the function.
    pub call: TokenStream,
}

impl Action {
    /// `inputs` is the variable that will hold the call's values.
    pub fn new(marker: &Attribute, function: &mut ItemFn, inputs: &Ident) -> syn::Result<Self> {
        require_plain(&function.sig)?;
        let (effect, annotations) = read_marker(marker)?;
        let parameters =
            function.sig.inputs.iter_mut().map(Port::parameter).collect::<syn::Result<Vec<_>>>()?;
        let (returned, try_operator) = success_type(&function.sig.output);
        let value = Ident::new("value", Span::mixed_site());
        let (output_entries, output_values) = match take(&mut function.attrs, "output")? {
            Some(attribute) => {
                port::outputs(&[(single_output(&attribute, &returned)?, quote!(#value))])
            }
            None => {
                let outputs =
                    quote_spanned!(returned.span()=> <#returned as ::planhost_sdk::glue::Outputs>);
                (quote!(#outputs::ports()), quote!(#outputs::into_values(#value)))
            }
        };

        let ident = &function.sig.ident;
        let (name, description) = (ident.unraw().to_string(), description(&function.attrs));
        let input_entries = parameters.iter().map(|port| port.describe("Input"));
        let arguments = parameters.iter().map(|port| port.take_from(inputs));
        let entry = quote!(::planhost_sdk::glue::Action {
            name: #name.into(),
            description: #description.into(),
            inputs: ::std::vec![#(#input_entries),*],
            outputs: #output_entries,
            effect: ::planhost_sdk::glue::Effect::#effect,
            annotations: ::std::vec![#(#annotations),*],
        });
        let call = quote!({
            let #value = self::#ident(#(#arguments),*)#try_operator;
            #output_values
        });
        Ok(Self { name, pure: effect == "Pure", entry, call })
    }
}

pub fn require_plain(signature: &Signature) -> syn::Result<()> {
    if let Some(keyword) = signature.asyncness {
        return Err(Error::new_spanned(
            keyword,
            "drop `async`: a plugin may block, and the host runs other steps meanwhile",
        ));
    }
    match signature.generics.type_params().next() {
        Some(generic) => Err(Error::new_spanned(
            generic,
            "the manifest needs concrete types: `Json` takes any value",
        )),
        None => Ok(()),
    }
}

/// The effect, and an expression for each annotation.
fn read_marker(marker: &Attribute) -> syn::Result<(Ident, Vec<TokenStream>)> {
    let (mut effects, mut annotations) = (Vec::new(), Vec::new());
    if !matches!(marker.meta, Meta::Path(_)) {
        marker.parse_nested_meta(|meta| {
            let key = meta.path.require_ident()?.to_string();
            if meta.input.peek(Token![=]) {
                let value: LitStr = meta.value()?.parse()?;
                annotations.push(quote!((#key.into(), #value.into())));
            } else if HINTS.contains(&key.as_str()) {
                annotations.push(quote!((#key.into(), "true".into())));
            } else if let Some((_, variant)) = EFFECTS.iter().find(|(word, _)| *word == key) {
                effects.push(Ident::new(variant, Span::call_site()));
            } else {
                return Err(meta.error("expected `pure`, `read`, `write`, `idempotent`, `destructive` or `key = \"…\"`"));
            }
            Ok(())
        })?;
    }
    let [effect] = effects.try_into().map_err(|_| Error::new_spanned(marker, NEEDS_EFFECT))?;
    Ok((effect, annotations))
}

fn single_output(attribute: &Attribute, returned: &Type) -> syn::Result<Port> {
    let parsed = attribute.parse_args_with(|input: syn::parse::ParseStream| {
        let (name, _, text) =
            (Ident::parse_any(input)?, input.parse::<Token![=]>()?, input.parse::<LitStr>()?);
        input.parse::<Option<Token![,]>>()?;
        Ok((name, text))
    });
    let usage = "write `#[output(name = \"What it is.\")]`; for several outputs, return a struct that derives `Outputs`";
    let (name, text) = parsed.map_err(|_| Error::new_spanned(attribute, usage))?;
    let mut port = Port::new(&name, returned, &mut Vec::new())?;
    port.description = text.value();
    Ok(port)
}
