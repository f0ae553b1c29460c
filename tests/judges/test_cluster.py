"""Two real Dask worker processes on the loopback interface."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import LocalCluster

from tests.support.models import T5
from tests.support.scripted import run, vocabulary_file
from workbench.core.events import Raced
from workbench.core.specs import JudgeSpec, Limits
from workbench.datasets.vocabulary import load_vocabulary
from workbench.experiments.search.spec import SearchSpec
from workbench.runs import runner
from workbench.runs.recording import Invocation

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(tmp_path):
    settings = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(**settings, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as local, ExitStack() as stack:
        command = [sys.executable, "-m", "dask", "worker", local.scheduler_address, "--host", "127.0.0.1"]
        command += ["--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--nthreads", "1"]
        command += ["--local-directory", str(tmp_path)]
        workers = []
        for _ in range(2):
            environment = {**os.environ, "OMP_NUM_THREADS": "1"}
            workers.append(stack.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)))
            stack.callback(workers[-1].kill)
        local.wait_for_workers(2, timeout=120)
        yield local, workers


def test_a_cluster_finds_the_local_phrase_even_when_a_worker_is_killed(cluster, tmp_path):
    local, workers = cluster
    vocabulary = vocabulary_file(tmp_path, load_vocabulary("web2").words[::2000])
    spec = SearchSpec(JudgeSpec(T5), words=2, vocab=vocabulary, effort="quick", texts=3, holdout=1)
    expected = run(spec, "local").result

    def killing(frame):
        if isinstance(frame.event, Raced) and frame.event.words:
            workers[0].kill()

    for name, listen in (("whole", lambda frame: None), ("wounded", killing)):
        state = runner.start(spec, name, Invocation(Limits(cluster=local.scheduler_address), listen=listen)).state
        assert (state.status, state.result.phrase.text) == ("done", expected.phrase.text)
        assert state.result.held_out.attacked.value == pytest.approx(expected.held_out.attacked.value, abs=1e-4)
        assert state.result.judge.device.endswith("on a cluster")
    assert workers[0].wait(5) != 0
