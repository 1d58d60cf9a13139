import gc
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np


def started():
    env = gym.make("fieldgym:fieldgym/PlugInsert-v0", render_mode="rgb_array", render_size=(64, 36))
    env.reset(seed=0)
    return env.unwrapped


def test_any_thread_renders_and_closes():
    env = started()
    first = env.render()
    with ThreadPoolExecutor(3) as threads:
        for frame in threads.map(lambda _: env.render(), range(6)):
            np.testing.assert_array_equal(frame, first)
        threads.submit(env.close).result()

        # The other way round: the context is made in a thread that lives on.
        threads.submit(env.render).result()
        np.testing.assert_array_equal(env.render(), first)
        env.close()


def test_a_renderer_that_is_dropped_in_another_thread_leaves_the_rest_whole():
    kept = started()
    before = kept.render()
    dropped = [started()]
    dropped[0].render()
    with ThreadPoolExecutor(1) as thread:
        thread.submit(dropped.clear).result()
        thread.submit(gc.collect).result()
    np.testing.assert_array_equal(kept.render(), before)
    kept.close()
