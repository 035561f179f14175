"""Logs each snapshot (a periodic test during training) as TensorBoard scalars."""

from pathlib import Path

import numpy as np
from tensorboard.summary import Writer

from acerlab._run import METRICS, Snapshot


class TensorBoardLog:
    """A training callback. It writes nothing before the first snapshot, so its folder may be inside the run's."""

    def __init__(self, folder: str, has_success: bool) -> None:
        """If `has_success` is False, the success rate is omitted until some episode succeeds."""
        nearest = next(path for path in (Path(folder), *Path(folder).absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise ValueError(f"{nearest} is a file; give tensorboard a folder")
        self._folder = str(Path(folder).absolute())
        self._has_success = has_success
        self._writer: Writer | None = None

    def __call__(self, snapshot: Snapshot) -> None:
        self._writer = self._writer or Writer(self._folder)
        diagnostics = {f"diagnostics/{name}": values for name, values in snapshot.diagnostics.items()}
        self._has_success |= bool(snapshot.success.any())
        for name, values in ({name: getattr(snapshot, name) for name in METRICS} | diagnostics).items():
            if np.isnan(values).all() or (name == "success" and not self._has_success):
                continue
            self._writer.add_scalar(name, values.mean(), snapshot.progress)
            for seed, value in zip(snapshot.seeds, values, strict=True) if len(values) > 1 else ():
                self._writer.add_scalar(f"{name}/seed-{seed}", value, snapshot.progress)
        if not np.isnan(snapshot.steps):
            self._writer.add_scalar("steps", snapshot.steps, snapshot.progress)
        self._writer.flush()

    def close(self) -> None:
        if self._writer:
            self._writer.close()
