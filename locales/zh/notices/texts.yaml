thinking: v1.2 思考与反思的提示文本
viescore: VIEScore 评分标准
editscore: EditScore 评分标准
i2ebench: I2EBench 用来核对答案的提示文本
preamble_v1: v1.0 和 v1.1 的前导文本
preamble_v1_2: v1.2 的前导文本
negative: 文生图的默认负面提示词
cannot_save: 无法保存 {path}：{reason}。请让该文件夹可写。
damaged: "{file} 中没有“{title}”：其中没有 SHA-256 正确的 {name}。请删除该文件以便重新获取，或把 {url} 保存到它的位置。"
wrong_hash: "{url} 与其 SHA-256 不符。"
missing: 缺少“{title}”，而且无法获取。{reasons}请把 {url} 保存到文件夹 {folder}，然后重新运行。
