"""The fuzz targets on seeded damage, so that they keep working where atheris is not run."""

import random

import pytest

from fuzz import targets

PIECES = [b"", b"\n", b" ", b",", b'"', b"0", b"-1", b"9" * 20, b"nan", b"\xff", b"%", b"\t"]


@pytest.mark.parametrize("name", targets.TARGETS)
def test_damage_raises_only_input_errors(name):
    rng, seeds = random.Random(0), targets.seeds(name)
    for _ in range(60):
        data = rng.choice(seeds)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data = data[:at] + rng.choice(PIECES) + data[at + rng.randint(0, 2) :]
        targets.TARGETS[name](data)
