"""The manual's examples print what it shows."""

import pytest
from support import examples, is_for_a_framework, output_of

EXAMPLES = [example for example in examples() if not is_for_a_framework(example[0])]


@pytest.mark.parametrize("index", range(len(EXAMPLES)))
def test_an_example_prints_what_is_shown(index):
    code, shown = EXAMPLES[index]
    assert shown
    assert output_of(code) == shown


def test_the_examples_are_found():
    assert len(EXAMPLES) >= 6
