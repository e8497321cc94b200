import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from reprolib._core.backend import active_backend, requested_backend, to_device, use_backend
from reprolib.checks import replicate
from reprolib.checks.replication import connect


def draw(repeats=40, simulate=lambda rng: rng.normal(size=2), **options):
    return replicate(simulate, repeats, **{"seed": 3, "experiment": "a", **options})


def test_numbers_do_not_depend_on_workers_batches_or_the_total():
    serial = draw()
    assert_array_equal(draw(jobs=2), serial)
    assert_array_equal(draw(100)[:40], serial)
    batched = draw(simulate=lambda rngs: np.stack([rng.normal(size=2) for rng in rngs]), batch=7)
    assert_array_equal(batched, serial)


def test_seeds_experiments_and_replicates_have_their_own_streams():
    values = np.concatenate([draw(), draw(seed=4), draw(experiment="b")])
    assert len(np.unique(values)) == values.size


def test_tuples_and_dictionaries_come_back_on_the_host(cupy):
    with use_backend("cupy"):
        result = draw(simulate=lambda rng: {"pair": (to_device(rng.normal(size=2)), 1)}, jobs=2)
    assert_array_equal(result["pair"][0], draw())
    assert_array_equal(result["pair"][1], np.ones(40))


def test_progress_is_shown_unless_turned_off(capsys):
    draw(experiment="visible")
    draw(experiment="hidden", progress=False)
    shown = capsys.readouterr().err
    assert "visible" in shown and "hidden" not in shown


def start_cluster(workers, **options):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(n_workers=workers, threads_per_worker=1, **loopback, **options)


@pytest.fixture
def cluster():
    with start_cluster(2) as started:
        yield started


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_serial_numbers(cluster, tmp_path):
    fatal, flag = draw()[20, 0], str(tmp_path / "killed")

    def simulate(rng):
        values = rng.normal(size=2)
        time.sleep(0.02)
        if values[0] == fatal and not os.path.exists(flag):
            os.mkdir(flag)
            os.kill(os.getpid(), 9)
        return values, os.getpid()

    values, workers = draw(simulate=simulate, scheduler=cluster.scheduler_address)
    assert_array_equal(values, draw())
    assert os.path.exists(flag) and os.getpid() not in workers


@pytest.mark.slow
def test_a_single_thread_is_used_and_resolves_auto_for_itself(monkeypatch):
    def probe(rng):
        return requested_backend() == "auto", os.getpid()

    monkeypatch.setattr("reprolib._core.backend.gpu_problem", lambda: None)  # only in this process
    with start_cluster(1) as single, use_backend("auto"):
        assert active_backend() == "cupy"
        left_open, workers = draw(simulate=probe, scheduler=single.scheduler_address)
    assert left_open.all() and os.getpid() not in workers


@pytest.mark.slow
def test_a_task_that_keeps_killing_its_worker_raises():
    distributed = pytest.importorskip("distributed")
    single = start_cluster(1, scheduler_kwargs={"allowed_failures": 1})
    with single, pytest.raises(distributed.KilledWorker):
        draw(1, lambda rng: os.kill(os.getpid(), 9), scheduler=single.scheduler_address)


@pytest.mark.slow
def test_a_cluster_with_no_worker_left_raises(monkeypatch):
    monkeypatch.setattr("reprolib.checks.replication.RESTART_SECONDS", 0.5)
    with start_cluster(0) as empty:
        address = empty.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        with subprocess.Popen([*command, "--no-dashboard", "--host", "127.0.0.1"]) as worker:
            try:
                empty.wait_for_workers(1, timeout=120)
                with pytest.raises(RuntimeError, match="lost all its workers"):
                    draw(1, lambda rng: os.kill(os.getpid(), 9), scheduler=address)
            finally:
                worker.kill()


def test_an_unreachable_scheduler_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("reprolib.checks.replication.CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:  # bound and not listening, so it refuses connections
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ValueError, match=f"no Dask scheduler answers at '{address}'"):
            connect(address)


@pytest.mark.slow
def test_under_cupy_only_work_on_the_device_stays_in_one_process(cupy):
    def processes(simulate):
        with use_backend("cupy"):
            return set(replicate(simulate, 4, seed=0, experiment="a", jobs=2))

    assert processes(lambda rng: cupy.zeros(()) + os.getpid()) == {os.getpid()}
    assert len(processes(lambda rng: os.getpid())) > 1


def test_a_device_joins_batches_and_gives_the_same_numbers(cupy):
    sizes = []

    def simulate(rngs):
        sizes.append(len(rngs))
        return to_device([rng.random() for rng in rngs])

    on_host = replicate(simulate, 1000, seed=0, experiment="a", batch=7)
    sizes.clear()
    with use_backend("cupy"):
        assert (replicate(simulate, 1000, seed=0, experiment="a", batch=7) == on_host).all()
    assert sizes == [7, 896, 97]
