"""The settings of a training run, and their limits. It does not need ComfyUI."""

from dataclasses import dataclass

from ....engine.common.options import MAX_LEVEL, MAX_SEED, MIN_LEVEL, EditOptions
from ....engine.common.records import Record, option
from ....engine.releases import MINI, Release

DATASET_KEY, WORK_KEY = "step1x_dataset", "step1x_training"
"""The keys in a model-paths file by which `step1x train` tells its server the dataset and the work folder."""
STATE = "state.safetensors"
_MOST_STEPS = 1_000_000


@dataclass(frozen=True)
class TrainSettings(Record):
    """The node's widgets and the command's flags are derived from this. Add a new setting at the end."""

    steps: int = option(
        2000,
        "The total number of training steps. To continue a training that has finished, raise this and run again.",
        limits=(1, _MOST_STEPS),
    )
    rank: int = option(
        64,
        "How much the LoRA can learn. A higher rank can capture a more complex edit, but needs more memory. The file "
        "grows by about 10 MB for each unit of rank.",
        limits=(1, 512),
    )
    alpha: float = option(
        32.0,
        "Scales the effect of the LoRA, which is multiplied by alpha / rank. The official example uses half of the "
        "rank.",
        limits=(0.01, 1024),
        step=0.01,
    )
    learning_rate: float = option(
        1e-4,
        "How far each step changes the LoRA. Higher values learn faster but can become unstable. The rate rises to "
        "this value over the first 20 steps and then stays there.",
        limits=(1e-7, 0.1),
        step=1e-7,
    )
    size: int = option(
        1024,
        "The training resolution: about size x size pixels in all. Use the size that you will edit at. Smaller is "
        "faster and needs less VRAM.",
        limits=(MIN_LEVEL, MAX_LEVEL),
        step=16,
    )
    batch_size: int = option(
        1, "How many examples are used in each step. A larger batch needs more VRAM.", limits=(1, 64)
    )
    seed: int = option(
        0,
        "Sets the random choices made during training. Do not change it if you want to resume a training.",
        limits=(0, MAX_SEED),
    )
    language: str = option(
        "both",
        "Which of the dataset's instructions to train on: 'en' for English, 'cn' for Chinese, or 'both'.",
        choices=("both", "en", "cn"),
    )
    save_every: int = option(
        100,
        "Saves progress after every this many steps. After a crash, training resumes from the last save.",
        limits=(1, _MOST_STEPS),
    )
    sample_every: int = option(
        500,
        "Makes sample edits of training examples after every this many steps. Held-out examples are edited at each "
        "save. At 0, both kinds are made only at the end.",
        limits=(0, _MOST_STEPS),
    )
    preamble: str = option("", EditOptions.options()["preamble"].help)
    hold_out: float = option(
        0.1,
        "The share of the source images that is kept out of training, up to 16 of them. Their loss and sample edits "
        "show whether the LoRA works on new images. At 0, every example is trained on.",
        limits=(0, 0.5),
        step=0.01,
    )
    checkpoints_gb: float = option(
        4.0,
        "The disk space, in GB, for copies of the LoRA from its best save and its last three. The best is always kept, "
        "because it becomes the saved LoRA.",
        limits=(0, 10_000),
        step=0.1,
    )

    @classmethod
    def for_release(cls, release: Release) -> "TrainSettings":
        return cls.of(dict(release.training))


MINI_SETTINGS = TrainSettings.for_release(MINI)
