"""Classical results, each beside false twins, put to ``reprolib.checks`` as an author would."""

from collections import Counter
from collections.abc import Iterable

from audit.statements.classical import STATEMENTS, Statement
from reprolib import checks
from reprolib.checks.display import markdown_table
from reprolib.checks.replication import stream

TWINS = (-2, 2)  # their errors, in default precisions
CONTROL = 8  # likewise; it is as coarse as a careless author's would be
SHARE_CONFIRMED = 0.95  # of the true statements
Tally = dict[int, Counter[str]]  # the verdicts, by the statement's error


def tally(statement: Statement, seeds: Iterable[int]) -> Tally:
    """The verdicts on a statement and on its twins, which share each seed's sample."""
    verdicts: Tally = {error: Counter() for error in (0, *TWINS)}
    for seed in seeds:
        test = statement.simulate(stream(seed, statement.simulate.__name__))
        control = checks.control(test(CONTROL * statement.precision)[-1])
        for error, seen in verdicts.items():
            seen[checks.verdict([test(error * statement.precision), control])] += 1
    return verdicts


def summary(tallies: dict[Statement, Tally], seeds: range) -> tuple[str, bool]:
    """The report, and whether the audit is passed."""
    rows, true, false = [], Counter[str](), Counter[str]()
    for statement, verdicts in tallies.items():
        twins = sum((verdicts[error] for error in TWINS), Counter[str]())
        true, false = true + verdicts[0], false + twins
        rows.append([statement.kind, statement.title, verdicts[0]["confirmed"], twins["failed"]])
    share = true["confirmed"] / true.total()
    header = [
        "Kind",
        "Statement",
        f"Confirmed, of {len(seeds)}",
        f"Twins failed, of {2 * len(seeds)}",
    ]
    report = (
        f"For {len(tallies)} statements on the {len(seeds)} seeds from {seeds[0]} to {seeds[-1]}, "
        f"**{false['confirmed']} of {false.total():,} false twins were `confirmed`, "
        f"{true['failed']} of {true.total():,} true statements were `failed`, and {share:.1%} of "
        f"the true ones were `confirmed`**.\n\n"
        f"```{{dropdown}} Every statement\n{markdown_table(header, rows)}\n```"
    )
    return report, not (false["confirmed"] or true["failed"]) and share >= SHARE_CONFIRMED


__all__ = ["STATEMENTS", "summary", "tally"]
