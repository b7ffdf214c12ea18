//! What several standard plugins need.

pub mod decimal;
pub mod encoding;
pub mod table;
