"""Child processes, after the parent has used the engine."""

import pytest
from processes import linux_only, run, soak


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_while_the_parent_is_inside_calls(method):
    run(f"""
        import multiprocessing
        pypto.set_num_threads(2)
        in_background(check)
        with multiprocessing.get_context({method!r}).Pool(2) as pool:
            results = pool.map(check, range(1, 9))
            for k, result in enumerate(results, 1):
                assert result.indices.tolist() == check(k).indices.tolist()
            with raises(pypto.ParameterError, "k=0"):
                pool.apply(check, [0])
            pool.close()
            pool.join()
    """)


def test_data_loader_with_workers(torch):
    run("""
        import torch
        rows = torch.randperm(16 * 50_000).float().reshape(16, -1)
        expected = pypto.host.topk(rows, 5).indices
        assert torch.equal(expected, rows.topk(5).indices)
        in_background(check)
        def collate(batch):
            assert torch.utils.data.get_worker_info() is not None
            return pypto.topk(torch.stack(batch), 5).indices.torch()
        import warnings
        warnings.filterwarnings("ignore", "This DataLoader will create")  # On one core.
        loader = torch.utils.data.DataLoader(
            rows, 4, num_workers=2, collate_fn=collate, multiprocessing_context="fork"
        )
        for epoch in range(2):
            assert torch.equal(torch.cat(list(loader)).long(), expected)
    """)


def test_descendants_start_on_one_thread_and_may_use_more():
    run("""
        def descend(generations):
            pypto.set_num_threads(3)
            in_background(check)
            def child():
                assert pypto.get_num_threads() == 1
                check()
                if generations > 1:
                    descend(generations - 1)
            in_child(child)
            assert pypto.get_num_threads() == 3
        descend(3)
    """)


def test_child_keeps_settings_tensors_and_plans():
    run("""
        x = pypto.from_numpy(np.arange(160, dtype=np.float32))
        pypto.platform.npuarch = "2201"
        def child():
            assert pypto.platform.npuarch == "DAV_2201"
            assert plan.run().indices.tolist() == x.topk(2).indices.tolist() == [159, 158]
            with raises(pypto.TileShapeError):
                x.topk(33)
        with pypto.options(vec_tile_shapes=[32]):
            plan = pypto.explain(x, 2)
            in_child(child)
    """)


def test_child_forked_by_a_signal_handler_starts_the_interrupted_call_over():
    run("""
        out = np.zeros((2**23, 1), np.float32), np.zeros((2**23, 1), np.int64)
        parent, first_rows = os.getpid(), out[1][:64]
        def tick(*_):
            if first_rows.all():
                if os.getpid() != parent:
                    os._exit(int((first_rows != 2**22 - 1).any()))
                if child := os.fork():
                    os._exit(os.waitpid(child, 0)[1] != 0)
                first_rows[:] = 0  # What the parent's threads wrote says nothing of the child.
            signal.setitimer(signal.ITIMER_REAL, 0.05)
        signal.signal(signal.SIGALRM, tick)
        tick()
        pypto.host.topk(endless(), 1, out=out)
        sys.exit("the call ended")
    """)


@linux_only
@pytest.mark.parametrize("before", ["check()", ""], ids=["started", "imported"])
@pytest.mark.parametrize("caller", ["work()", "threading.Thread(target=work).start()"])
def test_child_forked_from_a_thread_ends_with_its_last_thread(before, caller):
    output = run(f"""
        {before}
        def work():
            pypto.set_num_threads(4)
            check()
            threading.Timer(0.3, lambda: os.write(1, b"%d" % len(check().indices))).start()
        def fork():
            if (child := os.fork()) == 0:
                {caller}
                sys.exit()
            os.write(1, b" %d" % os.waitpid(child, 0)[1])
        thread = threading.Thread(target=fork)
        thread.start()
        thread.join()
    """)
    assert output == "8 0"


def test_process_outlives_the_thread_that_made_the_first_call():
    output = run("""
        thread = threading.Thread(target=check)
        thread.start()
        thread.join()
        time.sleep(0.2)
        in_child(check)
        os.write(1, b"alive")
    """)
    assert output == "alive"


@linux_only
def test_forks_under_load_never_hang():
    assert "0 hung and 0 failed of 40" in soak("forks", 40)


@linux_only
def test_memory_is_flat_in_a_child():
    assert "over 40,000 calls" in soak("child-memory", 40_000)
