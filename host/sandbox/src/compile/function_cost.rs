//! The most that compiling one function is expected to take.
//!
//! The weights lie above what Cranelift was measured to need for functions that repeat one kind of
//! instruction. Check them when wasmtime is updated.

use wasmparser::{FrameKind, FuncValidator, FunctionBody, Operator, ValidatorResources};

pub(super) const KIB: f64 = 1024.0;

/// The compiler's time grows at least with the memory that it fills.
pub(super) const SECONDS_PER_BYTE: f64 = 1e-8;
/// Some of its passes are quadratic.
const SECONDS_PER_SQUARE_BYTE: f64 = 1e-17;
/// Moving code out of loops is cubic in their depth.
const SECONDS_PER_LOOPED_WEIGHT: f64 = 1e-9;
/// The compiler keeps a table of every variable's value in every block.
const BYTES_PER_VARIABLE_AND_BLOCK: f64 = 8.0;

/// Memory, and time in which the compiler cannot be stopped.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub bytes: f64,
    pub seconds: f64,
}

/// What a function's cost depends on.
#[derive(Default)]
pub(super) struct Shape {
    /// The working memory for its instructions alone, in KiB.
    pub weight: f64,
    /// Locals, and the values that blocks take or give.
    variables: f64,
    /// The basic blocks that the compiler makes of it.
    blocks: f64,
    /// The sum, over all branches, of the values that may be live there.
    live_at_branches: f64,
    /// The sum of the instructions' weights, each times the square of its depth in loops.
    looped_weight: f64,
}

impl Shape {
    /// A function without branches.
    pub fn straight(weight: f64) -> Self {
        Self { weight, ..Self::default() }
    }

    /// Validates the function on the way. Stops early once it needs more than `max_bytes`.
    pub fn of(
        validator: &mut FuncValidator<ValidatorResources>,
        body: &FunctionBody,
        max_bytes: f64,
    ) -> wasmparser::Result<Self> {
        validator.read_locals(&mut body.get_binary_reader())?;
        let locals = f64::from(validator.len_locals());
        let mut shape = Self { weight: locals / 4.0, variables: locals, ..Self::default() };
        let mut loop_depth = 0.0;
        let mut operators = body.get_operators_reader()?;
        while !operators.eof() && shape.weight * KIB <= max_bytes {
            let (operator, offset) = operators.read_with_offset()?;
            let (taken, given) =
                operator.operator_arity(&validator.visitor(offset)).unwrap_or_default();
            let values = f64::from(taken + given);
            let weight = weight_of(&operator, values);
            shape.weight += weight;
            shape.blocks += blocks_of(&operator);
            shape.looped_weight += weight * loop_depth * loop_depth;
            let live = locals + f64::from(validator.operand_stack_height());
            shape.live_at_branches += branches_of(&operator) * live;
            match operator {
                Operator::Loop { .. } => {
                    loop_depth += 1.0;
                    shape.variables += f64::from(given);
                }
                Operator::Block { .. } | Operator::If { .. } => shape.variables += f64::from(given),
                Operator::End => {
                    if validator
                        .get_control_frame(0)
                        .is_some_and(|frame| frame.kind == FrameKind::Loop)
                    {
                        loop_depth -= 1.0;
                    }
                    shape.variables += f64::from(given);
                }
                _ => {}
            }
            if shape.weight * KIB <= max_bytes {
                validator.op(offset, &operator)?;
            }
        }
        Ok(shape)
    }

    pub fn cost(&self) -> Cost {
        let variable_table = self.variables * self.blocks * BYTES_PER_VARIABLE_AND_BLOCK;
        let bytes = (self.weight + self.live_at_branches) * KIB + variable_table;
        let seconds = bytes * SECONDS_PER_BYTE
            + bytes * bytes * SECONDS_PER_SQUARE_BYTE
            + self.looped_weight * SECONDS_PER_LOOPED_WEIGHT;
        Cost { bytes, seconds }
    }
}

/// In KiB. `values` is how many the instruction takes and gives.
fn weight_of(operator: &Operator, values: f64) -> f64 {
    use Operator::*;
    match operator {
        LocalGet { .. } | LocalSet { .. } | LocalTee { .. } | Drop | Nop => 0.1,
        I32Const { .. } | I64Const { .. } => 0.5,
        BrTable { targets } => 8.0 + f64::from(targets.len()) * values,
        Call { .. } | ReturnCall { .. } | Block { .. } | End | Else | Br { .. } | Return => {
            4.0 + values
        }
        If { .. } | BrIf { .. } => 8.0 + values,
        // These come with checks of fuel, time, bounds or types.
        Loop { .. } | CallIndirect { .. } | ReturnCallIndirect { .. } => 28.0 + values,
        TableGet { .. } | TableSet { .. } | RefFunc { .. } | MemoryGrow { .. } => 28.0,
        MemoryCopy { .. } | MemoryFill { .. } | MemoryInit { .. } => 64.0,
        TableCopy { .. } | TableFill { .. } | TableInit { .. } | TableGrow { .. } => 96.0,
        _ => 3.0,
    }
}

fn blocks_of(operator: &Operator) -> f64 {
    match operator {
        Operator::Block { .. } | Operator::BrIf { .. } | Operator::Else => 1.0,
        Operator::BrTable { targets } => f64::from(targets.len()) + 1.0,
        // Only the heavy instructions hide branches.
        _ => match weight_of(operator, 0.0) {
            weight @ 8.0.. => weight / 4.0,
            _ => 0.0,
        },
    }
}

fn branches_of(operator: &Operator) -> f64 {
    use Operator::*;
    match operator {
        BrTable { targets } => f64::from(targets.len()) + 1.0,
        Loop { .. } | If { .. } | Else | Br { .. } | BrIf { .. } => 1.0,
        _ => 0.0,
    }
}
