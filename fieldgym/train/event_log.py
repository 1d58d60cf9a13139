"""A learner's numbers as a TensorBoard log."""

import os
import time
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from fieldgym.io.atomic import naming


class EventLog(KVWriter):
    """Appends to a new event file in `folder`.

    TensorBoard's own writer has a thread, which dies with a traceback when the disk is full.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"
        self._append(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0
    ) -> None:
        event = Event(wall_time=time.time(), step=step)
        for tag, value in key_values.items():
            if "tensorboard" not in key_excluded[tag]:
                event.summary.value.add(tag=tag, simple_value=value)
        self._append(event)

    def _append(self, event: Event) -> None:
        with naming(self._path), self._path.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())
