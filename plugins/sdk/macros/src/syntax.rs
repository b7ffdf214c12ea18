//! Reading attributes and types.

use syn::{
    Attribute, Expr, ExprLit, GenericArgument, Lit, PathArguments, ReturnType, Type, parse_quote,
};

/// Removes the attributes called `name`, and returns them.
pub fn take_all(attributes: &mut Vec<Attribute>, name: &str) -> Vec<Attribute> {
    attributes.extract_if(.., |attribute| attribute.path().is_ident(name)).collect()
}

/// Removes the one attribute called `name`, if it is there.
pub fn take(attributes: &mut Vec<Attribute>, name: &str) -> syn::Result<Option<Attribute>> {
    let mut found = take_all(attributes, name);
    match found.get(1) {
        Some(second) => {
            Err(syn::Error::new_spanned(second, format!("`#[{name}]` may stand here only once")))
        }
        None => Ok(found.pop()),
    }
}

/// A doc comment, with each paragraph on one line.
pub fn description(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) if attribute.path().is_ident("doc") => {
            Some(line.value())
        }
        _ => None,
    };
    let lines: Vec<_> =
        attributes.iter().filter_map(line).map(|line| line.trim().to_owned()).collect();
    let paragraphs = lines.split(String::is_empty).filter(|lines| !lines.is_empty());
    paragraphs.map(|lines| lines.join(" ")).collect::<Vec<_>>().join("\n\n")
}

/// The `T` of `wrapper<T, …>`.
pub fn type_argument<'a>(ty: &'a Type, wrapper: &str) -> Option<&'a Type> {
    let Type::Path(path) = ty else { return None };
    let segment = path.path.segments.last().filter(|segment| segment.ident == wrapper)?;
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    let GenericArgument::Type(inner) = arguments.args.first()? else { return None };
    Some(inner)
}

pub fn is_named(ty: &Type, name: &str) -> bool {
    matches!(ty, Type::Path(path) if path.path.is_ident(name))
}

/// What a function gives when it succeeds, and the `?` to put after a call if it can fail.
pub fn success_type(returned: &ReturnType) -> (Type, Option<syn::Token![?]>) {
    let ReturnType::Type(_, ty) = returned else { return (parse_quote!(()), None) };
    type_argument(ty, "Result")
        .map_or_else(|| ((**ty).clone(), None), |inner| (inner.clone(), Some(Default::default())))
}
