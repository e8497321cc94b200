"""A notebook's run: its checked parameters, its random streams and its verdicts."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import joblib
import numpy as np
from numpy.typing import ArrayLike

from reprolib._core.backend import set_backend, to_host
from reprolib._core.linalg import one_thread
from reprolib.checks import replication
from reprolib.checks.display import checks_table, say, verdict_line
from reprolib.checks.parameters import COMMON, Parameter, ParameterError, Real, read_parameters
from reprolib.checks.records import PRECISION, Evidence
from reprolib.checks.verdicts import ClaimError, flatten, judge

FULL_PROFILE_FACTOR = 8
_SIZING = {"REPROLIB_PRECISION": Real(1e-9, 1e3), "REPROLIB_REPEATS": Real(1e-3, 1e9)}
_STARTED = "_reprolib_started"
_SET_BY_THE_KERNEL = ("_", "PAPERMILL_")


@dataclass
class Run:
    """What :func:`start` returns. ``verdicts`` holds those decided so far.

    A ``precision`` takes the place of each claim's own, and ``repeats_factor`` scales replicates.
    """

    seed: int = 0
    profile: str = "quick"
    jobs: int = 1
    scheduler: str | None = None
    progress: bool = True
    verdicts: dict[str, str] = field(default_factory=dict)
    precision: float | None = None
    repeats_factor: float = 1.0

    def repeats(self, quick: int) -> int:
        """``quick`` in the quick profile, and eight times as many in the full one.

        Take every number of replicates from here, so that ``--precision`` can scale it.
        """
        factor = FULL_PROFILE_FACTOR if self.profile == "full" else 1
        return math.ceil(quick * factor * self.repeats_factor)

    def rng(self, experiment: str) -> np.random.Generator:
        """The random stream of an experiment that is run once."""
        return replication.stream(self.seed, f"once: {experiment}")

    def replicate(
        self,
        experiment: str,
        simulate: replication.Simulation,
        repeats: int,
        *,
        batch: int | None = None,
    ) -> replication.Results:
        """Stack ``simulate(rng)`` over the replicates; a tuple or a dictionary entry by entry.

        It is :func:`~reprolib.checks.replicate` with this run's seed and workers.
        """
        return replication.replicate(
            simulate,
            repeats,
            seed=self.seed,
            experiment=experiment,
            batch=batch,
            jobs=self.jobs,
            scheduler=self.scheduler,
            progress=self.progress,
        )

    def decide(
        self,
        id: str,
        title: str,
        *checks: Evidence,
        precision: float = PRECISION,
        section: str = "",
        uses: Sequence[str] = (),
        names: Sequence[str] = (),
    ) -> None:
        """Compute and show the verdict on a paper's claim. :func:`verdict` explains ``precision``.

        The book reads the rest from the notebook's text: the paper's ``section`` that states the
        claim, the ids of the claims that its proof ``uses``, and other ``names`` to find it by.
        """
        self._show("claim", "Verdict", id, title, flatten(checks), precision)

    def finding(
        self,
        id: str,
        title: str,
        *checks: Evidence,
        precision: float = PRECISION,
        names: Sequence[str] = (),
    ) -> None:
        """Compute and show the verdict on a finding that no paper claims."""
        self._show("finding", "Finding", id, title, flatten(checks), precision)

    def record(self, markdown: str, **values: ArrayLike) -> None:
        """Show Markdown, and keep the numbers in it, or lists of them, for ``results.json``."""
        arrays = {name: np.asarray(to_host(x), dtype=float) for name, x in values.items()}
        for name in (name for name, x in arrays.items() if x.ndim > 1 or values[name] is None):
            raise ValueError(f"record takes numbers and flat lists of them, which {name} is not")
        finite = {name: np.where(np.isfinite(x), x, None).tolist() for name, x in arrays.items()}  # type: ignore[call-overload]
        say(markdown, {"type": "measurements", "values": finite})

    def _show(
        self, type: str, label: str, id: str, title: str, evidence: Evidence, precision: float
    ) -> None:
        try:
            claim = judge(evidence, self.precision or precision)
        except ClaimError as error:
            raise ClaimError(f"{id}: {error}") from None
        self.verdicts[id] = claim["verdict"]
        record = {"type": type, "id": id, "title": title, **claim}
        evidence_table = [checks_table(claim["checks"])] * bool(claim["checks"])
        say("\n\n".join([verdict_line(record, label), *evidence_table]), record)


def start(namespace: dict[str, Any], **declared: Parameter) -> Run:
    """Check the parameters in a notebook's ``globals()``, and set its backend.

    Call it just after the parameters cell, naming the type of each parameter other than
    ``seed``, ``profile`` and ``backend``. Values are replaced by what was meant (``1e3`` by
    1000). Any other plain value defined by then is taken for a misspelt parameter.

    The environment variables ``REPROLIB_JOBS`` and ``REPROLIB_SCHEDULER`` say where replicates
    run. They change no result, which is why they are not parameters. ``--precision`` sets two
    more: ``REPROLIB_PRECISION`` for every claim, and ``REPROLIB_REPEATS``, a factor on replicates.
    """
    declared = COMMON | declared
    if missing := [name for name in declared if name not in namespace]:
        raise ParameterError(f"the parameters cell does not define {', '.join(missing)}")
    given = {name: namespace[name] for name in declared}
    if not namespace.get(_STARTED):  # on a second pass, the notebook's own variables are there too
        shell = namespace.get("get_ipython", lambda: None)()
        preset = getattr(shell, "user_ns_hidden", {})  # IPython's own names, and start-up files'
        given |= {
            name: value
            for name, value in namespace.items()
            if isinstance(value, int | float | str | list | dict | None)
            and not name.startswith(_SET_BY_THE_KERNEL)
            and name not in ("In", "Out")
            and not (name in preset and preset[name] is value)
        }
    namespace.update(read_parameters(given, declared), **{_STARTED: True})
    set_backend(namespace["backend"])
    one_thread()  # for good, since the number of BLAS threads would change last digits
    asked = {name: os.environ[name] for name in _SIZING if os.environ.get(name)}
    sizing = read_parameters(asked, _SIZING)
    return Run(
        namespace["seed"],
        namespace["profile"],
        jobs=int(os.environ.get("REPROLIB_JOBS") or joblib.cpu_count()),
        scheduler=os.environ.get("REPROLIB_SCHEDULER") or None,
        progress=os.environ.get("REPROLIB_PROGRESS") != "0",
        precision=sizing.get("REPROLIB_PRECISION"),
        repeats_factor=sizing.get("REPROLIB_REPEATS", 1.0),
    )
