"""What was released keeps working: its names and arguments, and what users stored with it."""

import gzip
import pickle
import runpy
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

HERE = Path(__file__).parent
STORED = pickle.loads(gzip.decompress((HERE / "format-1.pickle.gz").read_bytes()))


@pytest.mark.parametrize("name", STORED)
def test_a_pickled_estimator_opens_and_answers_as_it_did(name):
    answers = runpy.run_path(str(HERE / "store.py"))["answers"]
    pickled, expected = STORED[name]
    again = pickle.dumps(pickle.loads(pickled))
    for model in map(pickle.loads, (pickled, again)):
        for found, stored in zip(answers(model), expected, strict=True):
            assert_allclose(found, stored, rtol=1e-6, atol=1e-9)
