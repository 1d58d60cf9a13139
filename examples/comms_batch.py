"""Messages between moving agents in 1,000 worlds at once: by radio along a road, and by sound under water."""

import numpy as np

from fieldgym import comms

worlds = comms.Arrays(
    1000, seed=0
)  # inside a task, pass `self.worlds` and snapshots cover the link
radios, rf = [comms.Radio()] * 4, comms.LogNormal(comms.PathLoss(max_range_m=0, exponent=3))
by_radio = comms.Mailbox(worlds, radios, width=2, dt=0.1)
by_sound = comms.AcousticMailbox(worlds, comms.Modem(), modems=4, width=2, dt=0.1)

positions = np.zeros((1000, 4, 2))
positions[..., 0] = [0, 100, 300, 600]
for _ in range(50):
    positions[..., 0] += 0.2
    by_radio.exchange(positions, sending=True, signal=rf.batch(radios, positions))
    by_sound.exchange(positions, sending=[True, False, False, False], positions=positions)

for name, mailbox in (("radio", by_radio), ("sound", by_sound)):
    print(
        f"{name}: median age of the news of agent 0 at the others, in s:",
        np.median(mailbox.age[:, 1:, 0], axis=0),
    )
