"""Reads what an instruction asks for, in English and Chinese, as evidence for how to restore the edit.

The words only settle cases that the images leave open.
"""

import re
from dataclasses import dataclass, field


def _words(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})\b|{chinese}")


_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」|(?<!\w)\'[^\']*\'(?!\w)')
_CLAUSES = re.compile(r"[,.;，。；、]|\b(?:and|then|but|while)\b|并且?|然后|同时|再")
_FORBIDS = _words(r"don'?t|do not|never|keep|preserve|leave", "不改变|保持|保留")
_EXCLUDES = _words("without|no", "不要")  # the rest of the clause is not wanted
_TONE = _words(
    r"warm(?:er|th)?|cool(?:er)?|colder|(?:bright|dark)(?:er|en|ness)?|light(?:er|en)|dim(?:mer)?|vivid|vibrant|faded?"
    r"|moody|moodier|(?:de)?saturat\w+|golden|(?:more )?(?:yellow|blue|red|green|orange)ish",
    "暖|冷|[调变提更]亮|明亮|[调变压更]暗|亮一?[点些]|暗一?[点些]|鲜艳|饱和|褪色",
)
_WHOLE_TONE = _words(
    r"tones?|tint|contrast|exposure|white balance|(?:re)?lighting|relight|colou?r (?:cast|grad\w+|temperature)|grade"
    r"|sepia|black and white|monochrome|colou?ri[sz]e|(?:golden|blue) hour|sunset|sunrise|dusk|dawn|night(?:time)?"
    r"|overcast|cinematic|vintage|filter|warm up|cool down|(?:yellow|blue|red|green|orange|magenta)\w* cast",
    "色调|色温|调色|对比度|曝光|白平衡|光线|光照|亮度|黑白|上色|黄昏|日落|夕阳|夜晚|夜景|阴天|电影感|复古|滤镜",
)
_EVERYTHING = _words(
    r"it|everything|overall|whole|entire|(?:the|this) (?:image|photo|picture|scene|shot|light|colou?rs)",
    "整体|整[张个幅]|画面|照片|图片|图像|全图",
)
_FILLER = _words(
    r"make|add|a|some|bit|of|little|slightly|much|more|less|please|touch|glow", "一?[点些]|稍微|请|[调变更得让]"
)
_OBJECT = _words(
    r"add|remove|delete|erase|replace|swap|put|insert|move|give|write|get rid",
    "添加|加上|加一|增加一|去掉|去除|删除|删掉|移除|擦除|消除|换成|替换|戴上|写上",
)
_GIVES_A_LOOK = re.compile(rf"\bgive (?:{_EVERYTHING.pattern}) .*\b(?:light|glow|mood|feel|colou?rs)\s*$")
_ENDS_IN_A_LOOK = re.compile(
    r"(?:\b(?:tones?|tint|look|style|filter|cast|contrast|lighting|warmth|glow|saturation|brightness)|色调|风格|滤镜)"
    rf"(?: (?:to|from|in|on|of) (?:{_EVERYTHING.pattern}|the whole \w+))?\s*$"
)
_NOISE = _words(r"noise|grain|wrinkles?|pores|freckles|blemishes|acne", "噪点|噪声|颗粒|皱纹|雀斑|痘|瑕疵")
_SMOOTHS = _words(
    r"de-?noise|smooth(?:er|ed|en|ing)?|soften|airbrush|retouch|beautify", "降噪|去噪|磨皮|光滑|平滑|柔化|美颜"
)
_LIGHT = _words(r"shadows?|highlights?|light(?:ing)?|colou?rs?|contrast|tones?", "阴影|高光|光线|颜色|色彩")
_VEILS = _words(
    r"fog(?:gy|gier)?|mist(?:y|ier)?|haz(?:e|y|ier)|blur(?:r\w+)?|out of focus|soft focus|dreamy",
    "雾|霾|模糊|虚化|柔焦|朦胧",
)
# As in "warm up the foggy forest", where the fog is already there.
_DESCRIBES = _words(r"(?:the|this|that|my) (?:foggy|misty|hazy|blurry|blurred)", "[把这那][张个片]?(?:[雾霾].?|模糊)的")
_REMOVES = _words(r"remove|reduce|clear|less|fix|erase|clean|get rid|cut", "去|消除|清除|减少|降低|移除")
_BACKGROUND = _words("background|backdrop", "背景")
_RESTYLES = _words(
    r"anime|manga|cartoon|comic|ghibli|pixar|watercolou?r|oil painting|sketch|pixel art|line art|illustration"
    r"|(?:into|as|like) an? (?:\w+ )?(?:painting|drawing)",
    "动漫|动画|卡通|漫画|吉卜力|宫崎骏|水彩|油画|素描|水墨|像素风|插画|线稿",
)
_REFRAMES = _words(
    r"zoom\w*|crop (?:to|in|out|off|around|the|this|it)|reframe"
    rf"|(?:straighten|level) (?:{_EVERYTHING.pattern}|the horizon)",
    "拉近|拉远|裁剪|裁切|重新构图|(?:画面|照片|图片|地平线)(?:拉直|摆正)|(?:拉直|摆正)(?:画面|照片|图片|地平线)",
)
_MOVES = _words(r"mov(?:e|ing)|shift|slide|relocate|reposition", "移动|移到|移至|挪|[往向].移")
_WRITES = _words(
    r"write|spell|(?:that|which) (?:says|reads)|(?:text|words?|letters|caption) to", "写[上着下成]|改写|文字[改换]"
)
_UNQUOTED_LETTERS = 4


@dataclass(frozen=True)
class Intent:
    changes_tone: bool = False
    """It asks for a change of light or colour across the whole image."""
    only_objects: bool = False
    """It only adds, removes or replaces things, so an overall change of colour is a side effect."""
    removes_detail: bool = False
    restyles: bool = False
    reframes: bool = False
    only_tone: bool = field(default=False, compare=False)
    """It asks for a change of tone and for nothing else."""
    is_given: bool = field(default=False, compare=False)
    """Whether there is an instruction at all."""


def intent_of(instruction: str) -> Intent:
    text = _QUOTED.sub(" ", instruction.casefold()).replace("black and white", "monochrome")
    wanted = (_EXCLUDES.split(each)[0].strip() for each in _CLAUSES.split(text))
    clauses = [each for each in wanted if each and not _FORBIDS.match(each)]
    changes_tone = any(map(_changes_tone, clauses))
    return Intent(
        changes_tone=changes_tone,
        only_objects=bool(clauses) and not changes_tone and all(map(_OBJECT.search, clauses)),
        removes_detail=any(map(_removes_detail, clauses)),
        restyles=any(_RESTYLES.search(each) and not _is_about_a_thing(each) for each in clauses),
        reframes=any(_REFRAMES.search(each) and not _is_about_a_thing(each) for each in clauses),
        only_tone=changes_tone and all(map(_changes_tone, clauses)),
        is_given=bool(clauses),
    )


def moves_something(instruction: str) -> bool:
    return bool(_MOVES.search(_QUOTED.sub(" ", instruction.casefold())))


def letters_to_write(instruction: str) -> int:
    """Counts the letters in quotes. Lettering that is asked for without quotes counts as one short word."""
    quoted = sum(len(re.sub(r"\s", "", quote[1:-1])) for quote in _QUOTED.findall(instruction))
    return quoted or _UNQUOTED_LETTERS * bool(_WRITES.search(instruction.casefold()))


def _is_about_a_thing(clause: str) -> bool:
    """Whether a clause is like "add a cartoon cat" or "remove the night lamp", rather than "give it a warm tone"."""
    return bool(_OBJECT.search(clause)) and not _ENDS_IN_A_LOOK.search(clause) and not _GIVES_A_LOOK.search(clause)


def _changes_tone(clause: str) -> bool:
    if _is_about_a_thing(clause):
        return False
    names_nothing = not _FILLER.sub("", _TONE.sub("", clause)).strip()
    return bool(_WHOLE_TONE.search(clause) or (_TONE.search(clause) and (names_nothing or _EVERYTHING.search(clause))))


def _removes_detail(clause: str) -> bool:
    smooths = bool(_SMOOTHS.search(clause)) and not _LIGHT.search(clause)
    if _REMOVES.search(clause):
        return smooths or bool(_NOISE.search(clause))
    # A blurred background shows in the images themselves, and the subject in front of it should stay sharp.
    return smooths or bool(_VEILS.search(_DESCRIBES.sub("", clause)) and not _BACKGROUND.search(clause))
