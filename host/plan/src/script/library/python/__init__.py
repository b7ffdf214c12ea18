"""The parts of Python's library that the interpreter lacks. See ../prelude.rs for how they are named."""
