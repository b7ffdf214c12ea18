//! What several standard plugins need.

pub mod decimal;
pub mod encoding;
pub mod fence;
pub mod header;
pub mod pattern;
pub mod table;
