"""Times LangGraph on graphs of plain functions.

Reads lines of `SHAPE NODES RUNS`, and answers each with the microseconds for one node.
"""

import sys
import time
from functools import cache
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph


def latest(_old: int, new: int) -> int:
    return new


class State(TypedDict):
    value: Annotated[int, latest]


def echo(state: State) -> State:
    return {"value": state["value"]}


@cache
def compile_graph(shape: str, nodes: int) -> CompiledStateGraph[State]:
    graph = StateGraph(State)
    for index in range(nodes):
        graph.add_node(f"s{index}", echo)
        before = f"s{index - 1}" if shape == "chain" else "s0"
        graph.add_edge(before if index else START, f"s{index}")
    return graph.compile()


def main() -> None:
    for line in sys.stdin:
        shape, nodes, runs = line.split()
        compiled = compile_graph(shape, int(nodes))
        began = time.perf_counter()
        for _ in range(int(runs)):
            result = compiled.invoke({"value": 1}, {"recursion_limit": int(nodes) + 1})
            assert result == {"value": 1}
        print((time.perf_counter() - began) * 1e6 / int(nodes) / int(runs), flush=True)


if __name__ == "__main__":
    main()
