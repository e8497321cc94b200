"""How much of a headline notebook's work a GPU would get, counted on the CPU's stand-in for one."""

from pathlib import Path

from audit import script
from benchmarks.common import publish

HEADLINES = ["clt/kernel_flow", "clt/boosting_fluctuations", "piks/learning_rates"]
HEADLINES += ["ckme/input_spaces"]
HEADLINES += [f"explore/{x}" for x in ("fluctuations", "gamma_max", "saturation", "consistency")]


def counted(name: str) -> list[str]:
    given, stand_in = {"backend": "auto", "profile": "full"}, Path("tests/standin").resolve()
    run = script.execute(name, given, "--no-figures", search_path=[stand_in])
    if run.error:
        raise RuntimeError(run.error)
    end, device = run.records[-1], run.records[-1]["device"]
    share = device["seconds"] / end["seconds"]
    return [f"`{name}`", f"{share:.0%}", f"{device['calls']:,}", f"{device['to_host']:,}"]


def main() -> None:
    header = ["Notebook", "Time in device calls", "Device calls", "Copies to the host"]
    publish("batching", header, map(counted, HEADLINES))
