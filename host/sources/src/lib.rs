//! Fetches, verifies and publishes plugins.
