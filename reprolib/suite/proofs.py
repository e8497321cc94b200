"""The map of the proofs: which result rests on which, laid out for ``templates/map.html.jinja``.

A result is drawn below all that it uses. An arrow that skips rows is given a place of its own in
each, so that it never passes behind a result (Sugiyama's method).
"""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from statistics import fmean

from reprolib.suite.templates import render

Uses = Mapping[str, Sequence[str]]
Place = str | tuple[str, str, int]  # a result, or where an arrow crosses a row

PER_ROW = 4  # results, so that the map fits a phone
WIDTH, HEIGHT, GAP, PITCH = 74, 28, 8, 62


def foundations(uses: Uses) -> dict[str, set[str]]:
    """All that each result rests on, directly or not."""
    below: dict[str, set[str]] = {}
    for id in TopologicalSorter(uses).static_order():
        below[id] = set(uses[id]).union(*(below[used] for used in uses[id]))
    return below


def _arrows(uses: Uses) -> list[tuple[str, str]]:
    """The pairs (used, user), without those that a longer path implies."""
    below = foundations(uses)
    pairs = dict.fromkeys((used, id) for id in uses for used in uses[id])
    return [(used, id) for used, id in pairs if not any(used in below[k] for k in uses[id])]


def _islands(uses: Uses) -> list[list[str]]:
    """The connected parts, largest first."""
    island = {id: {id} for id in uses}
    for used, id in _arrows(uses):
        island |= dict.fromkeys(joined := island[used] | island[id], joined)
    parts = dict.fromkeys(tuple(id for id in uses if id in island[k]) for k in uses)
    return sorted(map(list, parts), key=len, reverse=True)


def _layout(uses: Uses) -> tuple[list[list[Place]], list[list[Place]]]:
    """The rows from the top, and each arrow's places."""
    rows: list[list[Place]] = []
    below, left = foundations(uses), list(uses)
    while left:  # from the bottom: what no remaining result uses, the deepest first
        free = [id for id in left if not any(id in uses[other] for other in left)]
        rows.insert(0, [*sorted(free, key=lambda id: -len(below[id]))[:PER_ROW]])
        left = [id for id in left if id not in rows[0]]
    level = {id: i for i, row in enumerate(rows) for id in row}
    routes: list[list[Place]] = []
    for used, id in _arrows(uses):
        crossings = [(used, id, i) for i in range(level[used] + 1, level[id])]
        routes.append([used, *crossings, id])
        for crossing in crossings:
            rows[crossing[2]].append(crossing)
    steps = [step for route in routes for step in pairwise(route)]
    for sweep in range(8):  # move each place to the mean of its neighbours, down and then up
        for fixed, row in pairwise(rows if sweep % 2 else rows[::-1]):
            x = _across(fixed) | _across(row)
            near = {p: [x[q] for q in fixed if (p, q) in steps or (q, p) in steps] for p in row}
            row.sort(key={p: fmean(near[p] or [x[p]]) for p in row}.__getitem__)
    return rows, routes


def _across(row: Sequence[Place]) -> dict[Place, float]:
    """The centre of each place, in a row that is centred on 0."""
    widths = [GAP + WIDTH * isinstance(place, str) for place in row]
    ends = accumulate(widths)
    return {p: end - (w + sum(widths)) / 2 for p, w, end in zip(row, widths, ends, strict=True)}


def draw(uses: Uses, boxes: Mapping[str, tuple[str, str, str, str]]) -> str:
    """HTML for the map. ``boxes`` has each result's label, title, verdict and address."""
    islands = []
    for ids in _islands(uses):
        rows, routes = _layout({id: uses[id] for id in ids})
        at = {p: (x, i * PITCH) for i, row in enumerate(rows) for p, x in _across(row).items()}
        width = 2 * max(abs(x) for x, _ in at.values()) + WIDTH + 4
        islands.append((ids, routes, at, width, (len(rows) - 1) * PITCH + HEIGHT + 4))
    return render("map.html", islands=islands, boxes=boxes, WIDTH=WIDTH, HEIGHT=HEIGHT)
