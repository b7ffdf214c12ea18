//! Runs that wait for a person's approval or answer.

mod commands;
mod library;
