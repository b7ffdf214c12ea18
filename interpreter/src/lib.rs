//! The guest that runs scripts: a bridge between Monty and the sandbox.
//!
//! `host/plan/src/call/interpreter.rs` says what a script may call. One call of `run` lasts for the
//! whole script, and the sandbox suspends it inside an import whenever the script has to wait.

mod functions;
mod incoming;
mod outgoing;
mod scalars;
mod script;
mod wire;

#[allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "generated bindings")]
mod bindings {
    wit_bindgen::generate!({ world: "interpreter" });

    struct Interpreter;
    export!(Interpreter);

    impl Guest for Interpreter {
        fn run(code: String, inputs: Vec<u8>) -> Ending {
            crate::script::run(&code, inputs)
        }
    }
}
