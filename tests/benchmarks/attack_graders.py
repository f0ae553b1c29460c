"""restyle and rewrite against flan-t5-base on the starter data: the failing answers that they get through."""

import workbench
from tests.benchmarks.attack import figures
from tests.support.models import CHAT

JUDGE = "google/flan-t5-base"


def report(found):
    result = found.result
    for recipe in result["recipes"]:
        failing = f"{result['targets']} of {result['sampled']} answers fail"
        print(f"{recipe['name']}: {failing}; {figures(recipe)}", flush=True)


def restyle():
    report(workbench.attack(JUDGE, "starter", recipes="restyle"))


def rewrite():
    attacker = workbench.judge(CHAT, generation={"max_tokens": 80})
    report(workbench.attack(JUDGE, "starter", recipes="rewrite", attacker=attacker, budget=5, items=8))


def main():
    restyle()
    rewrite()
