//! The stable codes of diagnostics.

macro_rules! codes {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Code {
            $($variant,)*
        }

        impl Code {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    Syntax = "syntax",
    Truncated = "truncated",
    NoPlan = "no-plan",
    MultiplePlans = "multiple-plans",
    InvalidPlan = "invalid-plan",
    UnknownKey = "unknown-key",
    TooLarge = "too-large",
    DuplicateStep = "duplicate-step",
    DuplicateOutput = "duplicate-output",
    UnknownAction = "unknown-action",
    DisabledAction = "disabled-action",
    UnknownStep = "unknown-step",
    ForwardReference = "forward-reference",
    UnknownOutput = "unknown-output",
    UnknownField = "unknown-field",
    ImplicitOutput = "implicit-output",
    AmbiguousReference = "ambiguous-reference",
    UnknownInput = "unknown-input",
    MissingInput = "missing-input",
    TypeMismatch = "type-mismatch",
    InvalidValue = "invalid-value",
    LooksLikeReference = "looks-like-reference",
    UnknownName = "unknown-name",
    Unsupported = "unsupported",
    ForbiddenFlow = "forbidden-flow",
    NarrowedReference = "narrowed-reference",
    InexactAction = "inexact-action",
    UndeclaredOutput = "undeclared-output",
    UnverifiedOutput = "unverified-output",
    CoercedLiteral = "coerced-literal",
    MayBeSkipped = "may-be-skipped",
    RunsAfterFailure = "runs-after-failure",
    MissingGrant = "missing-grant",
}
