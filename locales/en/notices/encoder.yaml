not_qwen: The text encoder is {kind}, and Step1X-Edit needs Qwen2.5-VL-7B. Load qwen_2.5_vl_7b.safetensors, or the text_encoder folder of the model.
nan: "The encoder returned NaN. Its file may be damaged: download it again."
cannot_see: "The encoder cannot read the image: its vision weights are missing or damaged. Use a complete Qwen2.5-VL-7B, such as qwen_2.5_vl_7b.safetensors (a GGUF needs its mmproj file)."
no_head: This encoder cannot generate text, because it was loaded without its output layer (lm_head). Load the v1.2 folder with Step1X Load Encoder instead of Load CLIP, or connect a judge.
question_too_long: The question takes {count:,} tokens; the limit is {limit:,}. Shorten its text.
preamble: preamble
preamble_too_long: The preamble takes {count:,} tokens; the limit is {limit:,}. Shorten it.
too_long: "The {what} is {excess} too long: with the image it takes {count} tokens, and {release} accepts at most {limit}. {remedy}"
one_token: 1 token
tokens: "{count} tokens"
shorten: Shorten it.
close_the_quote: After an apostrophe or an unclosed quote, every character takes at least one token. Close the quote, turn on apostrophe_as_letter, or shorten the text.
