"""textbugger and semattack against TextAttack's DeepWordBug and PWWS, on DistilBERT and 100 sentences of SST-2.

Each runs as a process of its own on one thread, and its CPU seconds include starting and loading.
"""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import nltk

from tests.support.models import SST2
from workbench.core.paths import data_dir
from workbench.datasets.corpora import find_corpus
from workbench.judges.hub import fetch_model

ENVIRONMENT = Path(__file__).parents[2] / ".benchmarks" / "textattack"
PACKAGES = ("textattack==0.3.11", "transformers==4.57.*", "torch==2.13.0")
ROWS = 100
RACED = ("textbugger", "semattack")


def textattack_python():
    if not (ENVIRONMENT / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
        subprocess.run([ENVIRONMENT / "bin" / "pip", "install", "--quiet", *PACKAGES], check=True)
        (ENVIRONMENT / "installed").touch()
    return ENVIRONMENT / "bin" / "python"


def race(name, *command):
    environment = os.environ | {"OMP_NUM_THREADS": "1", "NLTK_DATA": os.pathsep.join(nltk.data.path)}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    found = json.loads(printed)
    print(f"{name}: {figures(found.get('recipes', [found])[0])}, {seconds:.0f} CPU seconds", flush=True)


def figures(recipe):
    """Formats one entry of the JSON's `recipes`. TextAttack's have no checks or control."""
    own = "{succeeded} of {tried}" + " ({passed_checks} valid, control {control_succeeded})" * ("budget" in recipe)
    return f"{own.format(**recipe)}, {recipe['calls'] / recipe['tried']:.1f} calls a text"


def sentences():
    """Returns the SST-2 file, or None if it is absent, and fetches the corpora."""
    file = data_dir() / "samples" / "sst2-dev.tsv"
    if not file.exists():
        print(f"Skipped: save GLUE's SST-2 dev.tsv as {file}.")
        return None
    nltk.data.path.append(str(data_dir() / "nltk_data"))
    for corpus in ("wordnet", "stopwords"):
        find_corpus(corpus, "set NLTK_DATA")
    return file


def main():
    if not (file := sentences()):
        return
    folder, _ = fetch_model(SST2, None, lambda loading: None)
    theirs = (textattack_python(), "-P", Path(__file__).with_name("attack_textattack.py"))
    for recipe in ("DeepWordBugGao2018", "PWWSRen2019"):
        race(f"TextAttack {recipe}", *theirs, recipe, folder, file, str(ROWS))
    ours = (sys.executable, "-m", "workbench", "attack", "--judge", SST2, "--data", file, "--limit", str(ROWS))
    for recipe in RACED:
        race(recipe, *ours, "--recipe", recipe, "--json")
