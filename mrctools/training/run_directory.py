"""Where a training run is kept until it is whole: `DIR.partial`, beside `DIR`."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import Struct

from mrctools.errors import InputError
from mrctools.readers.model_files import read_json, write_json
from mrctools.training.manifest import LOG, MANIFEST, ModelManifest, model_version, models_in, read_manifest


class TrainingPlan(Struct):
    """What a resumed run must agree with."""

    first: ModelManifest
    seeds: int

    def essentials(self) -> dict[str, object]:
        first = self.first
        data = {"training data": first.train.sha256, "dev data": first.dev.sha256}
        return {"reader": first.reader, "seed": first.seed, "seeds": self.seeds, **data, **first.settings}


class RunDirectory:
    def __init__(self, output: Path) -> None:
        self.name = output
        self.output = output.resolve()
        self.root = Path(f"{self.output}.partial")
        self.unfinished = self.root / "model"
        self._plan = self.root / "plan.json"
        self._scratch = self.root / "scratch"
        self.shared = self._scratch / "shared"

    def scratch(self, seed: int) -> Path:
        return self._scratch / str(seed)

    def check(self, inputs: Iterable[object], *, resume: bool, overwrite: bool) -> None:
        """Refuse, before any work is done, whatever would cost the user something that they have."""
        if self.root.exists():
            with self._locked():
                pass
        if self.output.exists() and not (self.output.is_dir() and not any(self.output.iterdir())):
            models = models_in(self.output)
            if not models or None in map(model_version, models):
                raise InputError(f"{self.name}: exists and is not a model. Choose another folder.")
            if not overwrite:
                raise InputError(
                    f"{self.name}: already holds a model. Choose another folder, or add --overwrite."
                )
            ours = {m / name for m in models for name in [MANIFEST, LOG, *read_manifest(m).hashes]}
            if others := sorted({path for path in self.output.rglob("*") if not path.is_dir()} - ours):
                raise InputError(
                    f"{self.name}: also holds {others[0].relative_to(self.output)}, which --overwrite would "
                    "delete. Move it out, or choose another folder."
                )
        if self.root.exists() and not self._plan.exists():
            raise InputError(
                f"{self.root}: is in the way, and is not ours. Move it, or choose another folder."
            )
        if self.root.exists() and not (resume or overwrite):
            raise InputError(
                f"{self.name}: has an unfinished run in {self.root.name}. "
                "Add --resume to go on with it, or --overwrite to start again or to change its settings."
            )
        for given in inputs:
            if isinstance(given, str | os.PathLike) and os.path.exists(given):
                place = Path(given).resolve()
                if place.is_relative_to(self.output) or place.is_relative_to(self.root):
                    raise InputError(f"{self.name}: holds the input {given}. Choose another folder.")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """The system frees the lock of a run that is killed."""
        path = Path(f"{self.root}.lock")
        try:
            held = FileLock(path).acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"{self.name}: another run is training into it. Wait, or choose another folder."
            ) from None
        try:
            with held:
                yield
        finally:
            with suppress(OSError):
                path.unlink()

    @contextmanager
    def opened(self, plan: TrainingPlan, resume: bool) -> Iterator[None]:
        with self._locked(), self._working(plan, resume):
            yield

    @contextmanager
    def _working(self, plan: TrainingPlan, resume: bool) -> Iterator[None]:
        """On success the model takes the output's place. On failure, what can be resumed stays."""
        if resume and self.root.exists():
            begun, now = read_json(self._plan, TrainingPlan).essentials(), plan.essentials()
            if changed := [key for key in now if now[key] != begun.get(key)]:
                raise InputError(
                    f"{self.name}: the unfinished run differs in {', '.join(changed[:5])}. "
                    "Repeat its command, or start again with --overwrite in place of --resume."
                )
        else:
            shutil.rmtree(self.root, ignore_errors=True)
            write_json(self._plan, plan)
        try:
            yield
        except BaseException:
            if not any(self._scratch.glob("*/*")) and not any(self.unfinished.rglob(MANIFEST)):
                shutil.rmtree(self.root, ignore_errors=True)
            raise
        if self.output.exists():
            self._fill_output()
        else:
            self.unfinished.rename(self.output)
        shutil.rmtree(self.root)

    def _fill_output(self) -> None:
        """The folder stays, since it may be a mount point. The old model goes once the new one is there."""
        old = list(self.output.iterdir())
        arriving = self.output / ".arriving"
        try:
            try:
                self.unfinished.rename(arriving)
            except OSError:
                shutil.copytree(self.unfinished, arriving, copy_function=shutil.copyfile)
        except BaseException as error:
            shutil.rmtree(arriving, ignore_errors=True)
            if not isinstance(error, OSError):
                raise
            raise InputError(
                f"{self.name}: cannot write the model there. Take it from {self.unfinished}."
            ) from None
        for path in old:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        for path in list(arriving.iterdir()):
            path.rename(self.output / path.name)
        arriving.rmdir()
