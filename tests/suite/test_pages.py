"""The layout of the proofs' map, the evidence tables, and where a verdict is put."""

import re
from itertools import combinations

import numpy as np
import pytest

pytest.importorskip("papermill")

from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from reprolib import checks
from reprolib.checks.display import checks_table
from reprolib.checks.records import MIME_TYPE
from reprolib.suite import chapter, proofs


@pytest.mark.parametrize("seed", range(10))
def test_the_map_keeps_every_dependence_and_its_boxes_apart(seed):
    rng = np.random.default_rng(seed)
    uses = {f"r{i}": [f"r{j}" for j in range(i) if rng.random() < 0.12] for i in range(20)}
    drawn = {id: [] for id in uses}
    for island in proofs.draw(uses, dict.fromkeys(uses, ("", "", "confirmed", "#"))).split("<svg")[
        1:
    ]:
        boxes = re.findall(r'data-id="(\w+)".*?<rect x="(.*?)" y="(.*?)"', island)
        at = {id: np.array([x, y], dtype=float) for id, x, y in boxes}
        for one, other in combinations(at.values(), 2):
            assert (abs(one - other) >= [proofs.WIDTH, proofs.HEIGHT]).any()
        for used, id in re.findall(r'data-from="(\w+)" data-to="(\w+)"', island):
            assert at[used][1] < at[id][1] and used in uses[id]
            drawn[id].append(used)
    assert proofs.foundations(drawn) == proofs.foundations(uses)


def test_a_row_of_evidence_says_what_was_compared_and_how_close_it_came():
    close, far = (checks.identity("a|b", x, 1, tolerance=0.1) for x in (1.025, 2))
    rows = checks_table([c.to_json() for c in (close, checks.control(far), far)]).splitlines()[2:]
    assert "Measured 1.025, where the oracle predicts 1" in rows[0]
    assert "25% of tolerance" in rows[0]
    assert "wrong on purpose" in rows[1] and "✓" in rows[1] and "✗" not in rows[1]
    assert "**fails**" in rows[2] and "off by 10 tolerances" in rows[2]


@pytest.mark.parametrize(
    ("id", "heading"),
    [("p:lem-7", "## Lemmas 7 and 8"), ("p:lem-7.1", "## Lemma 7.1"), ("p:other", "### The test")],
)
def test_a_verdict_goes_under_the_heading_that_names_its_result(id, heading):
    text = "# Page\n\n## Lemmas 7 and 8\n\n## Lemma 7.1\n\n### The test\n\n```\n# code\n```"
    shown = new_output("display_data", {MIME_TYPE: {"id": id}, "text/markdown": "EVIDENCE"})
    cells = [new_markdown_cell(text), new_code_cell(outputs=[shown])]
    chapter.label_claims(cells, lambda id: "VERDICT")
    assert f")=\n{heading}\n\nVERDICT" in cells[0].source
