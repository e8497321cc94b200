"""``--precision``: size each notebook's replicates from a pilot run, which is then discarded."""

import sys
from collections.abc import Sequence
from datetime import timedelta
from typing import cast

from reprolib.suite import results
from reprolib.suite.execution import Task, execute, share_cores

OTHER_SEED = 2**52  # flips a bit of the seed, so that the pilot shares no draw with the run
LARGEST_FACTOR = 10_000  # on the replicates; a claim that needs more is out of reach


def sized(tasks: Sequence[Task], jobs: int | None, scheduler: str | None) -> list[Task]:
    """The tasks, with the replicates that reach their precision. It says how long they will take.

    No notebook gets fewer replicates than its own, which its controls may need.
    """
    pilots = [
        task._replace(parameters=own | {"seed": cast(int, own["seed"]) ^ OTHER_SEED})
        for task in tasks
        if (own := task.parameters) and task.notebook.statements
    ]
    print(f"Pilot: {len(pilots)} to run, to size the replicates", file=sys.stderr)
    factors, seconds = {}, [0.0]
    for pilot, executed in zip(pilots, execute(pilots, jobs, scheduler), strict=True):
        name, needs = pilot.notebook.name, [1.0]
        for record in (record for record in results.records(executed) if "id" in record):
            if (need := record["repeats_factor"]) is not None and need <= LARGEST_FACTOR:
                needs.append(need)
            else:
                print(f"  {record['id']}: more replicates cannot reach it", file=sys.stderr)
        factors[name] = max(needs)
        seconds.append(factors[name] * executed.metadata.reprolib.seconds)
        print(f"  {name}: {factors[name]:.3g} times the replicates", file=sys.stderr)
    total = max(sum(seconds) / share_cores(jobs, len(tasks))[0], *seconds)
    print(f"The run will take up to about {timedelta(seconds=round(total))}", file=sys.stderr)
    return [task._replace(repeats=factors.get(task.notebook.name, 1.0)) for task in tasks]
