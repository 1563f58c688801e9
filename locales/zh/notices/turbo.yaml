too_small_to_draft: Turbo 的草稿只有一半尺寸，因此“尺寸”至少要为 {least}。
nothing_to_draft: “降噪”为 0 时没有草稿可画，因此 Turbo 需要它大于 0。
made_at_exact: '{reason}这次编辑改以 exact 速度完成。'
no_drafts: '{reason}请调高它，或改用“Step1X 编辑图像”。'
small_text: 文字可能太小，在草稿里写不对
idle_draft: 草稿没有任何改动
too_narrow: 图像太窄，无法细化
small_change: 改动太小，在草稿里无法判断
at_exact: 以 exact 速度
at_full_size: 以完整尺寸
made_again: 由于{doubt}，Turbo {how}重新做了编辑，结果可能与草稿不同。
mask_helps: 给该处加上遮罩对 Turbo 有帮助。
carried_over: Turbo 把草稿的颜色或光线变化直接应用到原图，无需重绘。
refined_whole: Turbo 细化了整张草稿。
refined_one_crop: Turbo 在改动周围的一个区域内细化了草稿。
refined_crops: Turbo 在改动周围的 {count} 个区域内细化了草稿。
work_of_one: 计算量为 exact 的 {share:.0%}。
work_of_several: 计算量为 {count} 次 exact 编辑的 {share:.0%}。
doubtful_draft: 草稿 {number}：由于{doubt}，完成它时会以完整尺寸重新编辑。
pick_a_draft: 请把“选择”设为你喜欢的草稿编号，再运行一次。
no_such_draft: 没有草稿 {number}，最后一张是草稿 {count}。请调低“选择”，或调高“尝试次数”。
finished_draft: 已完成草稿 {number}，其种子为 {seed}。
no_latent: Turbo 没有单一的潜空间。请换一种速度，或断开潜空间输出。
redrawn: 已用至少 {gain:.1f} 倍的分辨率重绘改动部分，共 {count} 个裁剪区域。
nothing_to_redraw: 没有重绘任何部分，因为没有哪处改动小到能靠特写变得更清晰。
no_redraw_of_a_move: 没有重绘任何部分，因为在特写中模型会再次移动该物体。
redraw_needs_models: redraw 需要模型、文本编码器和原图。请连接 model 和 clip，或关闭 redraw。
redraw_differs: 有 {count} 处在特写中变成了别的样子，因此保留第一次绘制的结果。
