"""Messages between moving agents in 1,000 worlds at once: by radio, and by sound under water."""

import numpy as np

from fieldgym import comms

WORLDS = 1000
AGENTS = 4
DT = 0.1  # s
SPEED = 2.0  # m/s

# Inside a task, pass `self.worlds` instead, and snapshots cover the link.
worlds = comms.Arrays(WORLDS, seed=0)
radios = [comms.Radio()] * AGENTS
rf = comms.LogNormal(comms.PathLoss(max_range_m=0, exponent=3))
by_radio = comms.Mailbox(worlds, radios, width=2, dt=DT)
by_sound = comms.AcousticMailbox(worlds, comms.Modem(), modems=AGENTS, width=2, dt=DT)

# The agents move in a line, and each message is its sender's position.
positions = np.zeros((WORLDS, AGENTS, 2))
positions[..., 0] = [0, 100, 300, 600]
for _ in range(50):
    positions[..., 0] += SPEED * DT
    by_radio.exchange(positions, sending=True, signal=rf.batch(radios, positions))
    by_sound.exchange(positions, sending=[True, False, False, False], positions=positions)

for name, mailbox in (("radio", by_radio), ("sound", by_sound)):
    ages = mailbox.age[:, 1:, 0]  # (worlds, receiver), of the messages from agent 0
    print(f"{name}: median age of the news of agent 0 at the others, in s:", np.median(ages, 0))
