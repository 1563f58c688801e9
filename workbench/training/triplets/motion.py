"""Triplets from a video: two frames in which the foreground moves and the background does not."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from ....engine.common.errors import Step1XError
from ....engine.common.hashes import file_glance
from ....engine.imaging.files import to_png
from ....engine.imaging.motion import Motion, motion_between
from ...runs.rows import Row
from ...runs.work import Check, Outcome, PlainWorker, RowError, Task
from .making import Made, limited, outcome_of, skipped, task_for

SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".mts")
MAX_SECONDS = 24 * 3600


def why_unfit(motion: Motion) -> str | None:
    if motion.background > 0.003:
        return "the background moves"
    if motion.mismatch > 4 or motion.share > 0.5:
        return "the scene or the light changes"
    return "too little moves" if motion.share < 0.005 or motion.foreground < 0.01 else None


def _duration(file: Path) -> float:
    import av

    try:
        with av.open(str(file)) as video:
            if not (video.streams.video and video.duration):
                raise RowError(f"{file.name} has no video of known length. Convert it to MP4.")
            seconds = video.duration / av.time_base
    except av.FFmpegError as error:
        raise RowError(f"Cannot read {file.name}: {error.strerror}. Convert it to MP4.") from None
    if seconds > MAX_SECONDS:
        raise RowError(
            f"{file.name} is over {MAX_SECONDS // 3600} hours long, which is the limit. Cut it into shorter videos."
        )
    return float(seconds)


def _frame_at(file: Path, seconds: float) -> bytes:
    import av

    _duration(file)
    try:
        with av.open(str(file)) as video:
            stream: Any = video.streams.video[0]
            wanted, frame = (stream.start_time or 0) + round(seconds / stream.time_base), None
            video.seek(wanted, stream=stream)
            for frame in video.decode(stream):
                if frame.pts is not None and frame.pts >= wanted:
                    break
            if frame is None:
                raise RowError(f"{file.name} has no frame at {seconds:g} s. Convert it to MP4.")
            picture: Image.Image = frame.to_image()
            return to_png(limited(picture.rotate(getattr(frame, "rotation", 0), expand=True)))
    except av.FFmpegError as error:
        raise RowError(f"Cannot read {file.name} at {seconds:g} s: {error.strerror}. Convert it to MP4.") from None


@dataclass(frozen=True)
class MotionMaker(PlainWorker):
    path: Path
    every: float = 2.0
    gap: float = 0.6

    @property
    def settings(self) -> dict[str, Any]:
        return {}

    def tasks(self) -> Iterator[Task]:
        videos = [self.path]
        if self.path.is_dir():
            videos = sorted(file for file in self.path.glob("[!.]*") if file.suffix.lower() in SUFFIXES)
        if not videos:
            raise Step1XError(f"{self.path} has no videos. Video file names must end in {', '.join(SUFFIXES)}.")
        for file in videos:
            try:
                count = max(1, 1 + int((_duration(file) - self.gap) // self.every))
            except RowError:
                count = 1  # this one row reports the error when it is processed
            name = f"{file.stem[:40]}-{file_glance(file)[:8]}"
            for start in (round(number * self.every, 3) for number in range(count)):
                times = {"source": start, "target": round(start + self.gap, 3)}
                pictures = {role: partial(_frame_at, file, seconds) for role, seconds in times.items()}
                fields = {"file": file.name, "seconds": list(times.values())}
                yield task_for(Row(f"{name}-{start:g}+{self.gap:g}", fields, dict(pictures)))

    def work(self, job: Row, check: Check) -> Outcome:
        source, target = job.photo().seen(), job.photo("target").seen()
        if source.size != target.size:
            return skipped("the scene or the light changes")
        if reason := why_unfit(motion := motion_between(source, target)):
            return skipped(reason)
        how = {name: round(value, 4) for name, value in asdict(motion).items()}
        return outcome_of(job, [Made(source, target, "motion_change", how=how)])
