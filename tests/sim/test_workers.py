import signal
from multiprocessing.connection import Connection

import pytest

from fieldgym.sim.workers import CAN_FORK, Worker

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="workers need fork")


@pytest.mark.parametrize("moment", ["send", "poll", "recv"])
def test_ctrl_c_at_any_moment_leaves_each_call_its_own_answer(monkeypatch, moment):
    worker = Worker(lambda: "abc")
    original = getattr(Connection, moment)

    def interrupted(*arguments):
        result = original(*arguments)
        signal.raise_signal(signal.SIGINT)
        return result

    earlier_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Connection, moment, interrupted)
            worker.ask("index", "a")
            worker.answer()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
        worker.ask("index", "c")
        assert worker.answer() == 2
    finally:
        signal.signal(signal.SIGINT, earlier_handler)
        worker.close()
