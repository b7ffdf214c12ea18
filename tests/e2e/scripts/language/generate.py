"""Writes a JSON list of random scripts that nest loops, generators, handlers and cleanup: `generate.py SEED COUNT`."""

import json
import random
import sys
from dataclasses import dataclass, replace

START = """\
from contextlib import contextmanager
class Outer(Exception): pass
class Inner(Outer): pass
def flip():
    global state
    state = state * 75 % 65537
    return state % 5 < 3
class Manager:
    def __enter__(self): print("enter")
    def __exit__(self, kind, error, traceback):
        print("exit", kind and kind.__name__)
        return flip()
@contextmanager
def managed():
    try:
        yield
    except Inner:
        print("caught")
    finally:
        echo.write(0)"""

HANDLERS = ["Outer", "Inner", "ActionError", "(ValueError, ZeroDivisionError)", "Exception"]
USES = ["[x for x in %s]", "list(%s)", "any(flip() for x in %s)", "next(iter(%s), 0)", "[*zip(range(2), %s)]"]


@dataclass(frozen=True)
class Place:
    """What a statement may use."""

    depth: int
    functions: int
    generators: int
    returns: bool = False
    yields: bool = False
    in_loop: bool = False
    in_handler: bool = False


def value():
    number = random.randrange(100)
    return str(number) if number >= 10 else f'"bad {number}"'


def condition():
    return random.choice(["flip()", "not flip()", f"echo.write({random.randrange(9)}).v % 2"])


def items(place):
    plain = ["range(2)", "(echo.write(z).v for z in [1, 2])", "map(abs, [1, -2])"]
    return random.choice(plain + [f"g{index}()" for index in range(place.generators)])


def suite(head, place, first=(), **changes):
    inner = replace(place, depth=place.depth - 1, **changes)
    body = [*first, *[line for _ in range(random.randint(1, 3)) for line in statement(inner)]]
    return [f"{head}:", *["    " + line for line in body]]


def sometimes(head, place):
    return suite(head, place) if random.random() < 0.4 else []


def simple(place):
    error = random.choice(["Outer", "Inner", "ValueError", "KeyError"])
    choices = [f"echo.write({value()})"] * 4 + [f"print({value()})", f"print({random.choice(USES) % items(place)})"]
    choices += [f"if {condition()}: {random.choice([f'raise {error}({value()})', 'print(1 // 0)'])}"]
    choices += [f"print(f{index}())" for index in range(place.functions)]
    choices += [f"if {condition()}: raise"] * place.in_handler
    choices += [f"if {condition()}: {random.choice(['break', 'continue'])}"] * place.in_loop
    choices += [f"if {condition()}: return {value()}"] * place.returns
    choices += [f"yield {value()}", f"yield {value()}", f"yield from {items(place)}"] * place.yields
    return [random.choice(choices)]


def guarded(place):
    has_finally = random.random() < 0.4
    place = replace(place, yields=place.yields and not has_finally)
    lines, handlers = suite("try", place), random.sample(HANDLERS, random.randint(not has_finally, 2))
    for handler in handlers:
        lines += suite(f"except {handler} as e", place, ["print(type(e).__name__)"], in_handler=True)
    lines += sometimes("else", place) if handlers else []
    # Deeply nested `finally` blocks grow past the size that the checker accepts.
    cleanup = replace(place, depth=min(place.depth, 1 + (random.random() < 0.3)), in_handler=False)
    return lines + (suite("finally", cleanup) if has_finally else [])


def statement(place):
    match random.randrange(20) if place.depth > 0 else None:
        case 0:
            return suite(f"if {condition()}", place) + sometimes("elif flip()", place) + sometimes("else", place)
        case 1 | 2:
            head = random.choice([f"for v in {items(place)}", f"for i, v in enumerate({items(place)})"])
            return suite(head, place, ["print(v)"], in_loop=True) + sometimes("else", place)
        case 3:
            return suite("while flip()", place, in_loop=True) + sometimes("else", place)
        case 4 | 5 | 6:
            return guarded(place)
        case 7:
            return suite(f"with {random.choice(['Manager()', 'managed()'])}", place, yields=False)
        case _:
            return simple(place)


def script():
    lines = [START, f"state = {random.randrange(1, 9999)}"]
    for index in range(2):
        lines += [*suite(f"def g{index}()", Place(4, index, index, returns=True, yields=True)), "    yield 0"]
        lines += suite(f"def f{index}()", Place(3, index, index + 1, returns=True))
    attempt = [*suite("try", Place(4, 2, 2)), "    print(list(g1()))", "except Exception as e: print(type(e).__name__)"]
    lines += ["for k in range(4):", *["    " + line for line in attempt], *statement(Place(2, 2, 2))]
    return "\n".join([*lines, "pass\n"])


random.seed(int(sys.argv[1]))
json.dump([script() for _ in range(int(sys.argv[2]))], sys.stdout)
