"""Logs each snapshot (a periodic test during training) as TensorBoard scalars."""

from pathlib import Path
from urllib.parse import quote

import numpy as np
from tensorboard.summary import Writer

from acerlab._run import METRICS, Snapshot

LONGEST_NAME, MOST_OPEN = 255, 256


class TensorBoardLog:
    """A training callback. It writes nothing before the first snapshot, so its folder may be inside the run's."""

    def __init__(self, folder: str, has_success: bool) -> None:
        """If `has_success` is False, the success rate is omitted until some episode succeeds."""
        nearest = next(path for path in (Path(folder), *Path(folder).absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise ValueError(f"{nearest} is a file; give tensorboard a folder")
        self._folder = Path(folder).absolute()
        self._has_success = has_success
        self._writers: dict[Path, Writer] = {}  # the least recently used comes first

    def __call__(self, snapshot: Snapshot) -> None:
        self._has_success |= bool(snapshot.success.any())
        if snapshot.variant is None:
            self._write(self._folder, snapshot, slice(None))
            return
        # A sweep's seeds may train at different times, so each has a log of its own.
        name = quote(snapshot.variant, safe=" ,=()").replace("..", "%2E%2E")[:LONGEST_NAME]
        for place, seed in enumerate(snapshot.seeds):
            self._write(self._folder / name / f"seed-{seed}", snapshot, slice(place, place + 1))

    def _write(self, folder: Path, snapshot: Snapshot, seeds: slice) -> None:
        writer = self._writers[folder] = self._writers.pop(folder, None) or Writer(str(folder))
        if len(self._writers) > MOST_OPEN:
            self._writers.pop(next(iter(self._writers))).close()
        diagnostics = {f"diagnostics/{name}": values for name, values in snapshot.diagnostics.items()}
        for name, of_all in ({name: getattr(snapshot, name) for name in METRICS} | diagnostics).items():
            values = of_all[seeds]
            if np.isnan(values).all() or (name == "success" and not self._has_success):
                continue
            writer.add_scalar(name, values.mean(), snapshot.progress)
            for seed, value in zip(snapshot.seeds, values, strict=True) if len(values) > 1 else ():
                writer.add_scalar(f"{name}/seed-{seed}", value, snapshot.progress)
        if not np.isnan(snapshot.steps):
            writer.add_scalar("steps", snapshot.steps, snapshot.progress)
        writer.flush()

    def close(self) -> None:
        for writer in self._writers.values():
            writer.close()
