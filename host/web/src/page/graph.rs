//! Lays the plan's graph out: a column for each stage, wrapped like text to the page's width.

use planhost::journal::StepRecord;

use crate::text::clip;

const WIDTH: usize = 1128;
const MARGIN: usize = 6;
/// Past this many steps, nodes are small and carry their names as tooltips only.
const MOST_LABELLED: usize = 80;

#[derive(Clone, Copy)]
pub struct Shape {
    pub width: usize,
    pub height: usize,
    /// The least room between two columns, and the room between two rows.
    gap: (usize, usize),
    /// A stage with more steps takes several columns.
    rows: usize,
}

const LABELLED: Shape = Shape { width: 128, height: 42, gap: (34, 14), rows: 10 };
const SMALL: Shape = Shape { width: 14, height: 12, gap: (8, 4), rows: 20 };

pub struct Graph {
    pub width: usize,
    pub height: usize,
    pub shape: Shape,
    pub labelled: bool,
    /// One for each step.
    pub nodes: Vec<Node>,
    /// SVG path data.
    pub edges: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Node {
    pub x: usize,
    pub y: usize,
    pub id: String,
    pub action: String,
    band: usize,
    column: usize,
}

impl Graph {
    pub fn new(steps: &[StepRecord]) -> Self {
        let labelled = steps.len() <= MOST_LABELLED;
        let shape = if labelled { LABELLED } else { SMALL };
        let mut order: Vec<_> = (0..steps.len()).collect();
        order.sort_by_key(|&index| steps[index].stage);
        let stages = order.chunk_by(|&a, &b| steps[a].stage == steps[b].stage);
        let columns: Vec<_> = stages.flat_map(|stage| stage.chunks(shape.rows)).collect();

        let room = WIDTH - 2 * MARGIN - shape.width;
        let per_band = room / (shape.width + shape.gap.0) + 1;
        let across = (room / (columns.len().clamp(2, per_band) - 1)).min(2 * shape.width);
        let down = shape.height + shape.gap.1;
        let (mut nodes, mut top) = (vec![Node::default(); steps.len()], shape.height / 2);
        for (band, columns) in columns.chunks(per_band).enumerate() {
            let rows = columns.iter().map(|column| column.len()).max().unwrap_or(0);
            for (column, members) in columns.iter().enumerate() {
                for (row, &index) in members.iter().enumerate() {
                    let (x, y) = (
                        MARGIN + column * across,
                        top + (rows - members.len()) * down / 2 + row * down,
                    );
                    let (id, action) = (clip(&steps[index].id, 14), clip(&steps[index].action, 17));
                    nodes[index] = Node { x, y, id, action, band, column };
                }
            }
            top += rows * down + shape.height * 3 / 4;
        }
        let edges = steps.iter().zip(&nodes).flat_map(|(step, to)| {
            step.needs
                .iter()
                .filter_map(|&needed| nodes.get(needed))
                .map(move |from| edge(from, to, shape))
        });
        Self {
            width: WIDTH,
            height: top - shape.height / 2,
            shape,
            labelled,
            edges: edges.collect(),
            nodes,
        }
    }
}

fn edge(from: &Node, to: &Node, Shape { width, height, .. }: Shape) -> String {
    if from.band != to.band {
        let (x1, y1, x2, y2) = (from.x + width / 2, from.y + height, to.x + width / 2, to.y);
        return format!(
            "M{x1} {y1}C{x1} {} {x2} {} {x2} {y2}",
            y1 + height,
            y2.saturating_sub(height)
        );
    }
    if from.y == to.y && to.column > from.column + 1 {
        // Over the nodes in between, which a straight line would seem to pass through.
        let (x1, x2, y, crest) =
            (from.x + width * 3 / 4, to.x + width / 4, to.y, to.y.saturating_sub(height * 3 / 5));
        return format!("M{x1} {y}C{} {crest} {} {crest} {x2} {y}", x1 + width / 4, to.x);
    }
    let (x1, y1, x2, y2) = (from.x + width, from.y + height / 2, to.x, to.y + height / 2);
    let middle = x1.midpoint(x2);
    format!("M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}")
}
