failed: 评审模型 {judge!r} {trouble}。
no_probabilities: 不提供 token 概率。请使用本地评审模型，或支持 logprobs 的服务器
no_completion: 返回的不是对话补全结果：{reply}。请确认它的 url 是 API 的基础地址，通常以 /v1 结尾
timed_out: 在 {seconds:g} 秒内没有回答
unreachable: 无法连接（{error}）
answered: 返回了 HTTP {status}：{reply}
gave_up: "{trouble}，已尝试 {tries}"
one_try: 1 次
tries: "{count} 次"
refused_setting: 不接受 {setting} 这项设置。它{answered}
refused: 拒绝了{what}（HTTP {status}）。请检查密钥
the_key: 该密钥
no_key: 不带密钥的调用
redirects: 要求重定向（HTTP {status}），而重定向一律不会跟随。请把最终地址填为它的 url
too_large: 返回了超过 {megabytes} MB 的内容。请检查它的 url
long_wait: 它要求等待 {minutes:.0f} 分钟，请之后再运行。
check_it: 请确认它正在运行，并检查评审模型设置中的 url、timeout 和 concurrency。
check_model: 请检查它的 url，并确认它的模型存在且能接受图像。
add_credit: 请给该账户充值。
use_gpt: 请把它的 protocol 设为 gpt，这样就不会发送采样设置。
not_for_ask: “Step1X 提问”需要 token 概率，而推理模型不提供，请在该节点改用 gpt-4.1 之类的模型。
use_gpt_for_scoring: 如果用于评分，请把它的 protocol 设为 gpt，这样就不会发送 temperature。
always_thinks: "它的思考无法关闭，请从它的设置中删除 `thinking: false`。"
takes_no_seed: 评审模型 {judge} 不接受种子，因此它的回答可能无法重现。
