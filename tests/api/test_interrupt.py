"""Signal handlers run during a lengthy call, even within one row, and can end it."""

import pytest
from processes import posix_only, run

pytestmark = posix_only

# A call that kept the handlers waiting would return before their third turn.
HANDLER = """
def every_few_ms(action):
    turns = []
    def handler(*_):
        turns.append(action(len(turns)))
        signal.setitimer(signal.ITIMER_REAL, 0.002)
    signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.002)
def stop(turn):
    if turn == 2:
        raise KeyboardInterrupt
row = np.random.default_rng(0).random(2**24, np.float32)
pypto.set_num_threads(2)  # With many cores, no call would be lengthy.
check()
"""


@pytest.mark.parametrize(
    "call",
    [
        "pypto.topk, row, len(row)",
        "pypto.topk, np.broadcast_to(row[: 2**17], (2**14 - 1, 2**17)), 2000",
        "pypto.topk, np.broadcast_to(row[0], 2**31 - 1), 1",
        "pypto.argsort, row",
        "pypto.explain(row, 2**20).run",
    ],
)
def test_a_handler_ends_the_call_and_the_next_one_works(call):
    run(f"""{HANDLER}
function, *arguments = {call},
with raises(KeyboardInterrupt):
    every_few_ms(stop)
    function(*arguments)
check()
""")


def test_a_handler_may_make_lengthy_calls_of_its_own():
    run(f"""{HANDLER}
row, short, inner = row[: 2**23], row[: 2**21], []
def sort_too(turn):
    if turn == 1:
        inner.append(pypto.topk(short, len(short)).values.numpy())
every_few_ms(sort_too)
values = pypto.topk(row, len(row)).values.numpy()
signal.signal(signal.SIGALRM, signal.SIG_IGN)
assert np.array_equal(inner[0], np.sort(short)[::-1])
assert np.array_equal(values, np.sort(row)[::-1])
""")


def test_a_child_that_a_handler_forks_gets_the_result_too():
    run(f"""{HANDLER}
row, children = row[: 2**23], []
every_few_ms(lambda turn: turn == 1 and children.append(os.fork()))
values = pypto.topk(row, len(row)).values.numpy()
signal.signal(signal.SIGALRM, signal.SIG_IGN)
assert np.array_equal(values, np.sort(row)[::-1])
assert children == [0] or os.waitpid(children[0], 0)[1] == 0
""")


def test_a_lengthy_call_reports_its_refusal_and_its_warning():
    run(f"""{HANDLER}
import warnings
index = np.zeros(2**24, np.int32)
index[-1] = -1
with raises(pypto.ParameterError, "the index -1"):
    pypto.gather(row, 0, index)
warnings.simplefilter("error")
with pypto.options([2**24], strict=False), raises(pypto.TileCapacityWarning, "22 KB"):
    pypto.topk(row, 2**22)
""")
