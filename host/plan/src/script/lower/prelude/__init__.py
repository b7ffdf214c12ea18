"""The Python that a lowered script stands on. `pieces.rs` says how these files are read."""
