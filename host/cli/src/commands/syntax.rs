//! `--syntax`, which says how one command's plans are read.

use planhost::{ActionList, Catalog, CheckOptions, PlanSyntax, Rejected, Source};

use crate::setup::Calls;

/// The values of `--syntax`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum SyntaxName {
    Json,
    Python,
}

impl From<SyntaxName> for PlanSyntax {
    fn from(name: SyntaxName) -> Self {
        match name {
            SyntaxName::Json => Self::Json,
            SyntaxName::Python => Self::Python,
        }
    }
}

#[derive(Clone, Copy, clap::Args)]
#[command(about = None, long_about = None)]
pub struct SyntaxFlag {
    /// Read the plan as this, whatever its name and text suggest
    #[arg(long)]
    syntax: Option<SyntaxName>,
}

impl SyntaxFlag {
    /// Checks one plan. The host's own options never hold a syntax, so tasks and nested plans keep theirs.
    pub fn check(
        self,
        catalog: &Catalog,
        plan: Source,
        mut options: CheckOptions,
    ) -> Result<ActionList, Rejected> {
        options.syntax = self.syntax.map(PlanSyntax::from);
        catalog.check_with(plan, options)
    }

    /// What `plans` call. That is worked out from their text alone, which the flag overrules.
    pub fn calls(self, plans: &[Source]) -> Calls<'_> {
        if self.syntax.is_some() { Calls::Anything } else { Calls::Plans(plans) }
    }
}
