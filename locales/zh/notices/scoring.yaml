newer_assessor: "{file} 是由更新版本的节点包写入的。请更新节点包。"
not_an_assessor: "{file} 不是评估模型。请用 `step1x agree --train` 训练一个。"
other_backbone: 训练 {file} 所用的 {name} 与这里安装的不同。请安装训练时所用的那一个。
too_few_sources: 只有 {sources} 张不同的原图，不够分成 {count} 折。请调低 --folds。
too_few_edits: 训练需要至少八个评分不同的编辑结果。请添加一些，或调高 --folds。
not_clip: "{source} 是 {kind} 模型，不是 CLIP。请使用 {clip_model}。"
not_dino: "{source} 是 {kind} 模型，不是 DINO。请使用 {dino_model}。"
no_rater_left: 没有剩下任何评分者：他们要么只给过一种评分，要么被筛除了。请检查评分者一列。
source_too_small: 原图的边长不足 {smallest} 像素，太小而无法比较。请使用更大的图像。
bad_passes: 要求的评分次数是 {passes}。请在 1 到 {max_passes} 之间选择。
too_many: "{images} 张图像各评分 {passes} 次，超过了一次最多 {max_scorings:,} 次评分的上限。请减少评分次数，或拆分批次。"
no_such_rubric: 没有评分标准 {name!r}。请从 {choices} 中选择。
or_builtin: "{error}也可以选择 builtin 评分标准，它不需要下载。"
one_failed: 唯一的一次尝试没有得到可用的编辑结果。
all_failed: "{count} 次尝试都没有得到可用的编辑结果。"
stopped_in_round: 在第 {round} 轮停止，保留了目前最好的结果。{error}
round_unanswered: 第 {round} 轮的 {call} 没有得到可用的回答。{failure}
unusable_answer: 评审模型没有给出可用的回答。{failure} 请换一个种子或评审模型。
some_passes_failed: 有几次评分失败，未计入结果。
no_score: 没有分数。
none_scored: 评审模型没能给任何一次尝试评分，因此选择了第一个改动了图像的结果。
all_zero: 评审模型给每次尝试都打了 0 分。请改写指令，或使用遮罩。
no_such_assessor: models/{folder} 中没有 {name!r}。请从列表中选择。
no_such_metric_model: models/{metrics_folder} 中没有 {name!r}。请把它的文件夹放到那里。
stretched: 编辑结果是 {edit[0]} x {edit[1]}，而{reference}是 {other[0]} x {other[1]}，因此拉伸了编辑结果来比较像素。请确认两者是对应的，并且都没有被裁剪或旋转。
editscore_only_scores: EditScore 只能给编辑结果打分，不能改写指令或决定下一步。这里请使用 v1.2 的文本编码器或 API 评审模型，EditScore 请用于“Step1X 择优”。
question: 问题
caption: 描述
