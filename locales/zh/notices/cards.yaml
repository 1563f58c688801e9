overall: 总分
consistency: 一致性
quality: 质量
parts: 分项
part: "{name} {value:.3g}"
instruction: 指令
preservation: 保留原图
naturalness: 自然度
cleanness: 无瑕疵
not_scored: "{name}未能评分。{failure}"
footer: "{judge}，{rubric}评分标准"
with_passes: "{footer}，评分 {passes} 次"
published: 论文的
builtin: 内置
average: 平均（已评分 {scored} 张，共 {count} 张）
attempt: 第 {number} 次尝试
placed: "{place}. {title}"
answer_yes: 是
answer_no: 否
score: 得分
drift: 偏移
cast: 色偏
changed: 改动
compared_with: 与{reference}比较
source: 原图
target: 目标图
rewritten: 改写后
asked: 指令
thought: 思考
round: 第 {number} 轮，基于{start}：{ending}
the_source: 原图
earlier_round: 第 {number} 轮
accept: 接受
refine: 继续改进
retry: 重试
stopped: 已停止
no_verdict: 没有结论
