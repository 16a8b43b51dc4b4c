"""How often bnkit, with default settings, makes a claim whose truth is known.

    python benches/verdicts/run.py [COHORTS [NAME ...]]    from the project's root

BNKIT_MODEL names the classifier, which is otherwise linear. A refusal counts as the wrong answer.
ABIDE must lie where compare.py expects it.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.random import Generator

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "peers"))
import library as bn  # noqa: E402
import other_shapes  # noqa: E402, F401
import replication  # noqa: E402, F401
from claims import FALSE, TRUE, Scenario  # noqa: E402


def rate(scenario: Scenario, count: int, random: Generator) -> float:
    def made() -> bool:
        try:
            return bool(scenario(random))
        except bn.Refused:
            return scenario.__name__ in FALSE

    return float(np.mean([made() for _ in range(count)]))


if __name__ == "__main__":
    count, *names = sys.argv[1:] or ["40"]
    for truth, scenarios in (("false", FALSE), ("true", TRUE)):
        for name, scenario in scenarios.items():
            if name in names or not names:
                print(
                    f"{truth:5} {rate(scenario, int(count), np.random.default_rng()):6.1%} {name}",
                    flush=True,
                )
