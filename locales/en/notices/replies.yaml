refused: The judge refused.
filtered: The endpoint's content filter withheld the reply.
out_of_tokens: The judge used up its tokens before it answered. Raise max_tokens in its settings.
only_thinking: "The judge is a thinking model, and gave only its thinking and no answer. In judges.yaml, choose its -instruct version, such as qwen3-vl:8b-instruct on Ollama, or raise its max_tokens. Some other models stop thinking with `thinking: false`, but qwen3-vl ignores that."
neither_yes_nor_no: The judge would answer neither yes nor no. Ask a question that has such an answer.
not_two_scores: The reply has {count} scores, and two were asked for.
not_a_number: The reply has something other than a number where one was asked for.
out_of_range: The reply has a number outside 0 to {top:g}.
too_long: The reply has over {max_characters:,} characters.
empty: The reply is empty.
no_object: The reply holds no JSON object with a whole "{key}".
ambiguous: The reply gives more than one "{key}", and they differ.
too_many_objects: The reply holds over {max_objects} JSON objects.
request_refused: The endpoint refused this request (HTTP {status}).
quoted: "It was: {reply}"
long_instruction: The new instruction has over {max_instruction} characters.
met_not_said: The reply does not say whether the instruction is met.
no_verdict: The reply is not {think} followed by exactly one verdict.
no_instruction: The reply asks for a further edit, and gives no usable instruction. {error}
