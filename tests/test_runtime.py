"""The seed, the deadline and the workers of a run."""

import pickle
import time

import joblib
import numpy as np
import pytest

import tightcut as tc
from tests import gallery
from tightcut.runtime import Run


@pytest.mark.parametrize("source", [np.random.RandomState, np.random.default_rng])
def test_a_numpy_generator_is_drawn_from_for_the_seed(source):
    generator = source(5)
    first, second = Run(random_state=generator).seed, Run(random_state=generator).seed
    assert Run(random_state=source(5)).seed == first != second
    assert tc.best_cut(gallery.two_triangles(), random_state=generator).size == 3


def test_setting_the_clock_does_not_move_a_deadline(monkeypatch):
    run = Run(time_limit=1000)
    monkeypatch.setattr(time, "time", lambda: 1e12)
    assert not run.expired


def test_a_deadline_reaches_a_machine_that_started_at_another_time(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1000.0)
    monkeypatch.setattr(time, "monotonic", lambda: 5.0)
    sent = pickle.dumps(Run(time_limit=60))
    monkeypatch.setattr(time, "time", lambda: 1010.0)
    monkeypatch.setattr(time, "monotonic", lambda: 777.0)
    assert pickle.loads(sent).seconds_left == 50


@pytest.mark.subprocess
@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_a_closure_reaches_the_workers_of_a_joblib_backend(backend):
    offset = 10
    with joblib.parallel_config(backend):
        assert Run().map(lambda item: item + offset, range(3)) == [10, 11, 12]
