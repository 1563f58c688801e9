"""The published prompts of judges: VIEScore's, EditScore's, I2EBench's, and those of v1.2's thinking."""

from typing import NamedTuple

from ..common.notices import Notice
from .texts import PublishedText, SourceFile, diffusers_file, official_file


class Rubric(NamedTuple):
    context: PublishedText
    two_pictures: PublishedText
    consistency: PublishedText
    quality: PublishedText


class Exchange(NamedTuple):
    system: PublishedText
    user: PublishedText


_VIESCORE = official_file(
    "GEdit-Bench/viescore/vie_prompts.py",
    "010234af186eb0a70fcb99047cd32ad1da01bed59ca1a95a01335426417cf838",
)
_EDITSCORE = SourceFile(
    "VectorSpaceLab/EditScore",
    "6e0f1b9a73b40f227d82d9cb32bd9cfb7189739b",
    "editscore/vie_prompts.py",
    "14dee0ac57433f096ee3c44aa84577576f546c41df56e19b8d85ac44c175aa29",
    subfolder="editscore",
)
_THINKER = diffusers_file(
    "src/diffusers/pipelines/step1x_edit/pipeline_step1x_edit_thinker.py",
    "499df5d7c5183dd3ec9ccb6ed2410792618c78155cffec5f8d398743e607c4dd",
)
_I2EBENCH = SourceFile(
    "cocoshe/I2EBench",
    "7de50e3fb82c4cc2073700d727c6cecd50b68f0d",
    "eval_scripts/metrics_utils/chatgpt_utils.py",
    "4efb4d6912e01c2a3d16ce98c984be85c391e9fc1998959e37cf58489fc62326",
)
_RULES = {
    "_prompts_0shot_two_image_edit_rule": "369c6b21479e6a853ffe85b11186c9d5ee3ef7388b8c9b5866a434bf113d0f8f",
    "_prompts_0shot_tie_rule_SC": "5b9aa479977bc3175329e9ee14d75b55773080e87e3e2181721985be30db6cc6",
    "_prompts_0shot_rule_PQ": "cd929b5619a3ad9311e3054b80afca75f8ee407be89345c324be0b0ca8b5c96b",
}


def _rubric(title: Notice, source: SourceFile, context: str, sha256: str) -> Rubric:
    return Rubric(*(PublishedText(title, source, *entry) for entry in ((context, sha256), *_RULES.items())))


def _thinker(name: str, sha256: str) -> PublishedText:
    return PublishedText(Notice("texts.thinking"), _THINKER, name, sha256)


VIESCORE = _rubric(
    Notice("texts.viescore"),
    _VIESCORE,
    "_context_no_delimit",
    "446482c9035af15092f48235470d6daf29c9930e3f9faa2cd0f722363c74adde",
)
EDITSCORE = _rubric(
    Notice("texts.editscore"),
    _EDITSCORE,
    "_context_no_delimit_reasoning_first",
    "125d6dcfcbd416925db3b7fac93a35c86deb99e656f89af5ed7cc3aed3cfd5f0",
)
I2EBENCH_CHECK = PublishedText(
    Notice("texts.i2ebench"),
    _I2EBENCH,
    "chatgpt_prompt",
    "73d24a28140f3f9b24cf14cb32f0561955bf645d072677c45505630d93d43f4a",
)

THINK = Exchange(
    _thinker("system_prompt", "bc13eaa419b56ca07027f22d924295f9241136990955b1b92b166ba1ce4b5273"),
    _thinker("user_text", "0ddd204550c3eee6c16dca65af7188c1a24bb36001e013d3c1aa62213df2a7b5"),
)
DESCRIBE = Exchange(
    _thinker("system_prompt", "7f69ca611753847b79919ff49a070531e010b05e290b7678c45a0e1bfe1e3dce"),
    _thinker("user_text", "50fa0231f441934a82733e56034817a5d5ef07606b6eae8732eff981eb59bb76"),
)
COMPARE = Exchange(
    _thinker("sys_prompt", "045139c40340846277bc597000e7acfd3df39d1a3ad04b1e5e8055d5654e59be"),
    _thinker("user_prompt", "fc1073626b77d89b179c06cea6d2b66213b1ee1c578fca24ab919ecbf6700ea3"),
)
DECIDE = Exchange(
    _thinker("sys", "98a650d2966a0b4365ddee7edd551c0b3f66d03839acb6e2c71e4d4f433f8334"),
    _thinker("prior_text", "8779aca3fcecc22da0c04c48cad896c359e7442a8aceda00a3b924d881b689ab"),
)
REFLECTION_RUBRIC = Rubric(
    _thinker("PROMPT_PART_1", "06d2016b0259e31ea527ed8f95723db9de45f577bd9a488043d8a398ca9e69f0"),
    _thinker("PROMPT_PART_2_RULES", "5bc2038705c9a39f4271b587ccacd2258f6f2d20858d5801f4e56fad5ed06004"),
    _thinker("PROMPT_PART_3_SCALE", "14231a0fc777e7717c44774af5f73e73fa21334c20eabe1c500791c42bcf09b3"),
    _thinker("PROMPT_PART_2_RULES", "0b194dd13786e5dbebf3f77d9c416675419767e469a6d5f9d67a0f3d18633352"),
)
REFLECTION_SYSTEMS = (
    _thinker("sys", "823a7992906b603fa5ea23a8e5a2e4a8e075c5c1fa4dcc68e68000265b2abac3"),
    _thinker("sys", "fdef398702c195d957872ded5cf4abc8e936def4e00f17f470279c1789054e2d"),
)
"""The system prompts for the calls that score consistency and quality."""

ONE_OF_EACH_FILE = (VIESCORE.context, EDITSCORE.context, THINK.user, I2EBENCH_CHECK)
