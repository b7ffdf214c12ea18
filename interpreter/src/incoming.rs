//! Values that come to a script.

use monty_types::unstable::{self, MontyGraph, MontyNode, NodeId};
use monty_types::{MontyException, MontyObject};

use crate::wire::{Reader, SLOTS, Token};

pub fn object(message: Vec<u8>) -> Result<MontyObject, MontyException> {
    let damaged = || MontyException::runtime_error("the host sent a damaged value");
    let mut builder =
        Builder { reader: Reader(&message), nodes: Vec::with_capacity(8), slots: Vec::new() };
    let root = builder.value().ok_or_else(damaged)?;
    let graph = MontyGraph::from_nodes(builder.nodes).map_err(|_| damaged())?;
    unstable::object_from_graph(graph, root).map_err(|_| damaged())
}

struct Builder<'a> {
    reader: Reader<'a>,
    nodes: Vec<MontyNode>,
    slots: Vec<NodeId>,
}

impl Builder<'_> {
    fn value(&mut self) -> Option<NodeId> {
        let node = match self.reader.token()? {
            Token::Null => MontyNode::None,
            Token::Bool(flag) => MontyNode::Bool(flag),
            Token::Int(number) => MontyNode::Int(number),
            Token::Uint(number) => MontyNode::BigInt(number.into()),
            Token::Float(number) => MontyNode::Float(number),
            Token::Text(text) => MontyNode::String(text.into()),
            Token::Remember(slot, text) => {
                self.slots.resize(SLOTS, NodeId(0));
                self.slots[usize::from(slot)] = self.next_id();
                MontyNode::String(text.into())
            }
            Token::Recall(slot) => return self.slots.get(usize::from(slot)).copied(),
            Token::Bytes(bytes) => MontyNode::Bytes(bytes.into()),
            Token::Array(count) => MontyNode::List(self.values(count)?),
            Token::Tuple(count) => MontyNode::Tuple(self.values(count)?),
            Token::Object(count) => {
                let mut pairs = Vec::with_capacity(count);
                for _ in 0..count {
                    pairs.push((self.value()?, self.value()?));
                }
                MontyNode::Dict(pairs)
            }
        };
        let id = self.next_id();
        self.nodes.push(node);
        Some(id)
    }

    fn values(&mut self, count: usize) -> Option<Vec<NodeId>> {
        let mut ids = Vec::with_capacity(count);
        for _ in 0..count {
            ids.push(self.value()?);
        }
        Some(ids)
    }

    fn next_id(&self) -> NodeId {
        NodeId(self.nodes.len() as u32)
    }
}
