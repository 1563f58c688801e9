key_not_set: 评审模型 {judge!r} 从环境变量（{variable}）读取密钥，但该变量没有设置。请设置后重新启动。
its_key_env: 由它的 key_env 指定
odd_key: 评审模型 {judge!r} 的密钥中有空格或异常字符。请重新复制。
in_environment: STEP1X_JUDGE_URL 和 _MODEL 中的评审模型
not_yaml: "{file} 不是有效的 YAML{place}。请用空格缩进，在每个冒号后加一个空格，Windows 路径不要加双引号。"
at_line: （第 {line} 行）
repeated_name: "{file} 的第 {line} 行有重复的名称。请删除或重命名其中一个。"
in_file: "{file} 中的评审模型 {name!r}"
wrong: "{where}：{problem}"
unknown_setting: 有未知的设置，或某项设置有多个值。可用的设置有：{settings}。
bad_protocol: 无法使用所设的 protocol。请从 {choices} 中选择。
bad_top_level: 顶层只能有 `version` 和 `judges`。请把每个评审模型缩进写在 `judges:` 下面。
other_version: 不是本节点包能读取的第 {format_version} 版格式。请更新节点包。
bad_form: 有评审模型的写法不对。请把每个评审模型写成 `名称:`，并把它的设置缩进写在下面。
bad_number: "{name} 的值不对。请填写 {low:g} 到 {high:g} 之间的数字。"
bad_thinking: thinking 的值不对。请写 true 或 false。
incomplete: url 和 model 都必须填写。请补上缺少的那一项。
bad_url: url 不是有效的地址。请写成 http://localhost:11434/v1 这样的形式。
password_in_url: url 中含有用户名或密码。请改为把密钥写在 key 中。
two_keys: 同时设置了 key 和 key_env。请删除其中一个。
one_price: input_price 和 output_price 只设置了一个。请两个都填写，均按每百万 token 计。
