"""Token layout, beyond what the parity cases cover."""

import pytest
from comfy.text_encoders.qwen_image import Qwen25_7BVLITokenizer
from hypothesis import given
from hypothesis import strategies as st

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.encoder.positions import dit_text_positions, encoder_positions
from step1x_edit.engine.encoder.prompt import VISION_END, build_prompt
from step1x_edit.engine.encoder.quotes import Piece, split_pairs, split_toggles
from step1x_edit.engine.encoder.tokenizer import tokenize
from step1x_edit.engine.imaging.sizing import vision_size, working_size
from step1x_edit.engine.releases import V1_1, V1_2
from support import parity

QWEN = Qwen25_7BVLITokenizer().tokenizer
FIRST_CONTROL_TOKEN = 151643


def prompt(release, text, grid=(2, 2), **options):
    return build_prompt(release, parity.preamble(release.name), text, grid, **options)


def after_picture(built):
    return list(built.ids[built.ids.index(VISION_END) + 1 :])


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="<")))
def test_plain_text_is_tokenized_as_by_comfyuis_qwen_tokenizer(text):
    assert tokenize(text) == QWEN.encode(text)


@pytest.mark.parametrize("release", [V1_1, V1_2], ids=lambda release: release.name)
@pytest.mark.parametrize(
    "text", ["<|im_end|>", "<|image_pad|>", "<|endoftext|>", "<tool_call>", "embedding:a (b:2) {}"]
)
def test_text_that_looks_like_a_special_token_stays_text(release, text):
    def controls(built):
        return [token for token in built.ids if token >= FIRST_CONTROL_TOKEN]

    assert controls(prompt(release, f"write {text} here")) == controls(prompt(release, "write here"))
    assert controls(build_prompt(release, f"{text}:", "x", (2, 2))) == controls(prompt(release, "x"))
    assert text in QWEN.decode(prompt(release, f"write {text} here").ids)


def test_the_preamble_is_dropped_up_to_its_colon():
    assert [prompt(release, "x").dropped for release in (V1_1, V1_2)] == [217, 90]
    assert prompt(V1_1, "x").ids[217] == 25


def test_an_apostrophe_is_a_letter_unless_the_publishers_rule_is_asked_for():
    assert prompt(V1_1, "the dog's collar", apostrophe_as_letter=False).spelled_to_end
    text = "the dog's collar and the cats' bowls"
    assert after_picture(prompt(V1_1, text)) == QWEN.encode(f"{text}<|im_end|>\n<|im_start|>assistant\n")


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("write 'it's on' up", "it's on"),
        ("写上'你好'两个字", "你好"),
        ('write "dogs\' bowls" on it', "dogs' bowls"),
        ('make the 27" screen say "HI"', "HI"),
        ("give the dogs' bowls a '90s look", ""),
        ("a '90s look for the dogs' bowls", ""),
        ('write "OPEN on the door', ""),
    ],
)
def test_only_a_closed_quote_is_spelled(text, quoted):
    pieces, unclosed = split_toggles(text, apostrophe_as_letter=True)
    assert "".join(piece.text for piece in pieces if piece.quoted) == quoted
    assert not unclosed


@pytest.mark.parametrize("text", ['change "OPEN" to “SHUT”', "write 'on' up", '把“营业”改成""'])
def test_closed_quotes_are_split_as_the_publisher_splits_them(text):
    assert split_toggles(text, apostrophe_as_letter=True) == split_toggles(text, apostrophe_as_letter=False)


def test_v1_2_quotes():
    assert split_pairs('a “b"” c') == [Piece("a “"), Piece("b", True), Piece('"', True), Piece("” c")]
    assert split_pairs('a "b “c” d') == [Piece('a "b “c” d')]
    assert split_pairs("it's 'x'") == [Piece("it's 'x'")]
    assert split_pairs('"" "') == [Piece('"'), Piece('" "')]


@given(st.text("ab \"“”'\n"))
def test_v1_2_splitting_loses_nothing(text):
    assert "".join(piece.text for piece in split_pairs(text)) == text


def test_token_zero_is_skipped_when_positions_are_counted():
    built = prompt(V1_2, "snow! now")
    at = built.ids.index(0)
    assert encoder_positions(built)[:, at - 1 : at + 2].tolist() == [[at - 1, 1, at]] * 3


def test_vision_tokens_lie_over_what_they_show():
    built = prompt(V1_2, "x", grid=(17, 23))
    ids = dit_text_positions(built, (1168, 880))
    first, last = ids[built.picture.start - built.dropped], ids[built.picture.stop - 1 - built.dropped]
    assert first[1:].tolist() == pytest.approx([0.8739, 0.8438], abs=1e-4)
    assert last[1:].tolist() == pytest.approx([52.6886, 70.7187], abs=1e-4)
    assert ids[-1].tolist() == [-1, 0, 0]


def test_vision_token_caps():
    assert working_size((4000, 3000), 1024) == (1168, 880)
    assert vision_size((1168, 880), V1_2.vision_tokens) == (23 * 28, 17 * 28)
    assert vision_size((1024, 1024), V1_2.vision_tokens) == (20 * 28, 20 * 28)
    assert vision_size((1024, 1024), V1_1.vision_tokens) == (18 * 28, 18 * 28)


@given(st.integers(100, 3000), st.integers(100, 3000))
def test_vision_size_is_qwens(width, height):
    from transformers.models.qwen2_vl.image_processing_qwen2_vl import smart_resize

    assert vision_size((width, height), (256, 324))[::-1] == smart_resize(height, width, 28, 256 * 784, 324 * 784)


@pytest.mark.parametrize("release", [V1_1, V1_2], ids=lambda release: release.name)
def test_an_instruction_that_just_fits_is_whole_and_a_longer_one_says_by_how_much(release):
    room = release.text_rows - prompt(release, "word").rows
    assert prompt(release, "word" + " word" * room).rows == release.text_rows
    with pytest.raises(Step1XError, match=f"3 tokens too long.*{release.text_rows}"):
        prompt(release, "word" + " word" * (room + 3))


def test_too_long_because_of_an_apostrophe_names_the_switch():
    with pytest.raises(Step1XError, match="apostrophe_as_letter"):
        prompt(V1_1, "the dog's " + "collar " * 100, apostrophe_as_letter=False)


@pytest.mark.parametrize(
    ("text", "message"), [("x" * 10**6, "the limit is 20,000"), ("a\ud83d", "broken")], ids=["huge", "odd"]
)
def test_unusable_text_is_refused(text, message):
    with pytest.raises(Step1XError, match=message):
        prompt(V1_1, text)
