"""Peak memory against the number of worlds: `python benchmarks/memory.py [ID]`."""

import resource
import subprocess
import sys

import gymnasium as gym

from fieldgym import agents


def run(id: str, worlds: int) -> None:
    env = gym.make_vec(f"fieldgym/{id}", worlds, num_threads=2)
    policy, (observation, _) = agents.load("scripted", env), env.reset(seed=0)
    for _ in range(31):
        observation = env.step(policy(observation))[0]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
    print(f"| {worlds:,} | {megabytes:.0f} |")


if __name__ == "__main__":
    id = sys.argv[1] if sys.argv[1:] else "PlugInsert-v0"
    if sys.argv[2:]:
        run(id, int(sys.argv[2]))
    else:
        print("| Worlds | Peak memory, MB |\n|---|---|", flush=True)
        for worlds in (16, 256, 2560):
            subprocess.run([sys.executable, __file__, id, str(worlds)], check=True)
