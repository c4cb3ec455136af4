"""A short, seeded run of the properties that `python -m fuzz` explores at length."""

import random

import pytest

from fuzz.properties import PROPERTIES


@pytest.mark.parametrize("name", PROPERTIES)
def test_property_holds_for_seeded_inputs(name):
    source = random.Random(name)
    for _ in range(300):
        PROPERTIES[name](source.randbytes(256))
