not_qwen: 文本编码器是 {kind}，而 Step1X-Edit 需要 Qwen2.5-VL-7B。请加载 qwen_2.5_vl_7b.safetensors，或模型的 text_encoder 文件夹。
nan: 编码器返回了 NaN。它的文件可能已损坏，请重新下载。
cannot_see: 编码器无法读取图像：它的视觉权重缺失或已损坏。请使用完整的 Qwen2.5-VL-7B，例如 qwen_2.5_vl_7b.safetensors（GGUF 需要配套的 mmproj 文件）。
no_head: 此编码器加载时没有带输出层（lm_head），因此不能生成文字。请用“Step1X 加载编码器”代替“加载 CLIP”来加载 v1.2 的文件夹，或连接一个评审模型。
question_too_long: 问题占 {count:,} 个 token，上限是 {limit:,} 个。请缩短文字。
preamble: 前导文本
preamble_too_long: 前导文本占 {count:,} 个 token，上限是 {limit:,} 个。请缩短。
too_long: "{what}超出了 {excess}：连同图像共占 {count} 个 token，而 {release} 最多接受 {limit} 个。{remedy}"
one_token: 1 个 token
tokens: "{count} 个 token"
shorten: 请缩短。
close_the_quote: 在撇号或未闭合的引号之后，每个字符至少占一个 token。请闭合引号、开启“撇号视为字母”，或缩短文字。
