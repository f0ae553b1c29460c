"""The recipes that the `attack` benchmark does not race, on the same model and sentences: flips and calls."""

import workbench
from tests.benchmarks.attack import RACED, ROWS, figures, sentences
from tests.support.models import SST2
from workbench.experiments.attack.spec import FOR_LABELS


def main():
    if file := sentences():
        names = [name for name in FOR_LABELS if name not in RACED]
        found = workbench.attack(SST2, file, recipes=names, limit=ROWS)
        for recipe in found.result["recipes"]:
            print(f"{recipe['name']}: {figures(recipe)}")
