;; Copies its input into its own memory and back out, eight bytes at a time, as Extism's kits do.
;; It has no runtime of its own to set up, so no compiled guest would be quicker.
(module
  (import "extism:host/env" "input_length" (func $input_length (result i64)))
  (import "extism:host/env" "input_load_u64" (func $input_load_u64 (param i64) (result i64)))
  (import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
  (import "extism:host/env" "store_u64" (func $store_u64 (param i64 i64)))
  (import "extism:host/env" "output_set" (func $output_set (param i64 i64)))
  (memory (export "memory") 17)
  (func (export "echo") (result i32)
    (local $length i64) (local $at i64) (local $output i64)
    (local.set $length (call $input_length))
    (loop $copy_in
      (i64.store (i32.wrap_i64 (local.get $at)) (call $input_load_u64 (local.get $at)))
      (br_if $copy_in (i64.lt_u (local.tee $at (i64.add (local.get $at) (i64.const 8))) (local.get $length))))
    (local.set $output (call $alloc (local.get $length)))
    (local.set $at (i64.const 0))
    (loop $copy_out
      (call $store_u64 (i64.add (local.get $output) (local.get $at)) (i64.load (i32.wrap_i64 (local.get $at))))
      (br_if $copy_out (i64.lt_u (local.tee $at (i64.add (local.get $at) (i64.const 8))) (local.get $length))))
    (call $output_set (local.get $output) (local.get $length))
    (i32.const 0)))
