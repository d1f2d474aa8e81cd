"""Kernels that are prepared once for a task serve later runs, other shapes and several threads at once."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import parse_model
from library import Session

# Strings are made inside each model, by looking up the input in `words`.
WORDS = np.array(["Ab", "the", "é", "THE"], object)
CASES = {
    "RegexFullMatch": (
        r"""w = Gather(words, x)  y = RegexFullMatch<pattern = "(?i)the|é">(w)""",
        lambda x: x != 0,
    ),
    "StringNormalizer": (
        """w = Gather(words, x)
        kept = StringNormalizer<stopwords = ["The"], case_change_action = "UPPER">(w)
        upper = Constant<value_string = "É">()
        y = Equal(kept, upper)""",
        lambda x: x[x % 2 == 0] == 2,
    ),
    "TfIdfVectorizer": (
        """y = TfIdfVectorizer<mode = "TF", min_gram_length = 1, max_gram_length = 1, max_skip_count = 0,
                             pool_int64s = [0, 1, 2, 3], ngram_counts = [0], ngram_indexes = [0, 1, 2, 3]>(x)""",
        lambda x: np.bincount(x, minlength=4),
    ),
    "Einsum": ("""y = Einsum<equation = "i,j->ij">(x, x)""", lambda x: np.outer(x, x)),
}


@pytest.mark.parametrize(("nodes", "reference"), CASES.values(), ids=CASES)
def test_many_runs_at_once(nodes, reference):
    session = Session(parse_model(f"model (int64[n] x) => (y) {{ {nodes} }}", weights={"words": WORDS}))
    generator = np.random.default_rng(0)
    inputs = [np.append(generator.integers(0, 4, 50 + run % 3), 2) for run in range(200)]
    with ThreadPoolExecutor(4) as pool:
        for x, (y,) in zip(inputs, pool.map(session.run, inputs), strict=True):
            np.testing.assert_array_equal(y, reference(x))
