"""Measures the installed package, and prints Markdown rows as `make bench` does. It needs LangGraph as a peer."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import planhost

ROUNDS = 9
PEER = Path(__file__).parents[2] / "tests/.peers/langgraph_peer.py"
START = """
import time
began = time.perf_counter()
import planhost
def echo(value: int) -> int:
    return value
host = planhost.Host({tools})
print((time.perf_counter() - began) * 1000)
"""


def show(work: str, samples: list[float], unit: str, at_most: float | None = None) -> None:
    median = statistics.median(samples)
    spread = f" ({min(samples):.3g} to {max(samples):.3g})" if len(samples) > 1 else ""
    target = "" if at_most is None else f"≤ {at_most}{unit}: {'met' if median <= at_most else '**missed**'}"
    print(f"| {work} | {median:.3g}{unit}{spread} | {target} |", flush=True)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


@planhost.tool(effect="pure")
def echo(value: int) -> int:
    return value


@planhost.tool(effect="read")
def nap() -> None:
    time.sleep(0.05)


def start() -> None:
    for tools, work in (("", "`import planhost` and a warm host"), ("[echo]", "… with a typed tool")):
        command = [sys.executable, "-c", START.format(tools=tools)]
        samples = [float(subprocess.check_output(command, cwd="/")) for _ in range(ROUNDS + 1)]
        show(work, samples[1:], " ms", at_most=50)


def steps(host: planhost.Host) -> None:
    count = 2000
    values: list[object] = [1, *(f"ref:s{index}.result" for index in range(count - 1))]
    plan = host.check([{"id": f"s{n}", "action": "echo", "args": {"value": value}} for n, value in enumerate(values)])
    ours, theirs = [], []
    with subprocess.Popen([sys.executable, PEER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        assert peer.stdin and peer.stdout
        for _ in range(ROUNDS + 1):
            print("chain 20 100", file=peer.stdin, flush=True)
            theirs.append(float(peer.stdout.readline()))
            ours.append(seconds(lambda: host.run(plan).raise_for_status()) * 1e6 / count)
    show("A step on a Python function, in a 2,000-step chain", ours[1:], " µs")
    show("… against a LangGraph node", [a / b for a, b in zip(ours[1:], theirs[1:], strict=True)], "\u00d7", 0.25)


def threads(host: planhost.Host) -> None:
    """Four runs that did not overlap would take four times as long as one."""
    plan = host.check([{"action": "nap"}])

    def together(count: int) -> float:
        return seconds(lambda: list(pool.map(lambda _: host.run(plan).raise_for_status(), range(count))))

    with ThreadPoolExecutor(4) as pool:
        ratios = [together(4) / together(1) for _ in range(ROUNDS)]
    show("Four threads' runs of a tool that waits, against one", ratios, "\u00d7", at_most=1.2)


def memory(host: planhost.Host) -> None:
    def resident_mib() -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())])) / 1024

    def run(count: int) -> None:
        for value in range(count):
            host.run(host.check([{"action": "echo", "args": {"value": value}}])).raise_for_status()

    run(10_000)
    before = resident_mib()
    took = seconds(lambda: run(100_000))
    show("Checking and running a plan of one such step", [took * 10], " µs")
    show("The growth of memory over 100,000 such runs", [resident_mib() - before], " MiB", at_most=2)


def main() -> None:
    print("\n## The Python package\n\n| Work | Figure | Target |\n|---|---|---|")
    start()
    with planhost.Host([echo, nap]) as host:
        steps(host)
        threads(host)
        memory(host)


if __name__ == "__main__":
    main()
