"""Logs each snapshot (a periodic test during training) as TensorBoard scalars."""

from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import numpy as np
from tensorboard.summary import Writer

from acerlab._run import METRICS, Snapshot

LONGEST_NAME = 255


class TensorBoardLog:
    """A training callback. It writes nothing before the first snapshot, so its folder may be inside the run's."""

    def __init__(self, folder: str, has_success: bool) -> None:
        """If `has_success` is False, the success rate is omitted until some episode succeeds."""
        nearest = next(path for path in (Path(folder), *Path(folder).absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise ValueError(f"{nearest} is a file; give tensorboard a folder")
        self._folder = Path(folder).absolute()
        self._has_success = has_success
        self._writer: Writer | None = None

    def __call__(self, snapshot: Snapshot) -> None:
        self._has_success |= bool(snapshot.success.any())
        if snapshot.variant is None:
            self._writer = self._writer or Writer(str(self._folder))
            self._write(self._writer, snapshot, slice(None))
            return
        # A sweep's seeds train at different times, so each has a log of its own. Too many may be open to keep.
        name = quote(snapshot.variant, safe=" ,=()").replace("..", "%2E%2E")[:LONGEST_NAME]
        for place, seed in enumerate(snapshot.seeds):
            with closing(Writer(str(self._folder / name / f"seed-{seed}"))) as writer:
                self._write(writer, snapshot, slice(place, place + 1))

    def _write(self, writer: Writer, snapshot: Snapshot, seeds: slice) -> None:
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
        if self._writer:
            self._writer.close()
