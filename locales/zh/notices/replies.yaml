refused: 评审模型拒绝回答。
filtered: 该接口的内容过滤器拦下了回答。
out_of_tokens: 评审模型还没作答就用完了 token。请在它的设置中调高 max_tokens。
only_thinking: "该评审模型是思考型模型，只给出了思考过程而没有作答。请在 judges.yaml 中改用它的 -instruct 版本，例如 Ollama 上的 qwen3-vl:8b-instruct，或调高它的 max_tokens。其他一些模型可以用 `thinking: false` 关闭思考，但 qwen3-vl 会忽略这项设置。"
neither_yes_nor_no: 评审模型的回答既不是“是”也不是“否”。请提一个能用“是”或“否”回答的问题。
not_two_scores: 回答中有 {count} 个分数，而要求的是两个。
not_a_number: 回答在应为数字的地方给出了别的内容。
out_of_range: 回答中有超出 0 到 {top:g} 范围的数字。
too_long: 回答超过了 {max_characters:,} 个字符。
empty: 回答是空的。
no_object: 回答中没有含完整“{key}”的 JSON 对象。
ambiguous: 回答给出了不止一个“{key}”，而且彼此不同。
too_many_objects: 回答中的 JSON 对象超过了 {max_objects} 个。
request_refused: 该接口拒绝了这个请求（HTTP {status}）。
quoted: 回答是：{reply}
long_instruction: 新指令超过了 {max_instruction} 个字符。
met_not_said: 回答没有说明指令是否已达成。
no_verdict: 回答不是 {think} 后面恰好跟一个结论的形式。
no_instruction: 回答要求继续编辑，却没有给出可用的指令。{error}
