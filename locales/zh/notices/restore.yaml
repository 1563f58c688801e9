local: 保留了占图像 {share:.1%} 的局部编辑，其余部分取自原图。
masked: 已保留遮罩内的编辑。
no_local_change: 没有发现局部改动，因此结果就是原图。
new_transparency: 保留了编辑结果中新的透明区域。
undid_drift: 已消除最多 {drift:.1f} 像素的偏移。
undid_cast: 已消除 {cast:.1f} 级的色偏。
undid_both: 已消除最多 {drift:.1f} 像素的偏移和 {cast:.1f} 级的色偏。
whole_by_choice: “还原方式”设为 {mode}，因此保留了整幅编辑结果。
whole: 保留了整幅编辑结果：{reason}。
too_small: 图像太小，无法比较
set_to_detail: “还原方式”设为 detail
mostly_redrawn: 图像大部分被重绘
sharpened: 图像被锐化
colours_changed: 颜色改变了 {levels:.0f} 级
changed_evenly: 没有哪一处的改动比别处更大
uneven_tone: 各处的光线或颜色都有不同程度的改变
one_tone_change: 全部改动都是同一种色调变化
try_local: 如只想保留局部改动，请把“还原方式”设为 local。
detail_inside: 只改变了颜色或光线的地方，保留了原图细节。
detail_kept: 图像中 {share:.0%} 的区域保留了原图细节。
enlarged: 结果只有模型的分辨率，不含原图细节，因为{reason}。
asks_for_less_detail: 指令要求减少细节
asks_for_a_style: 指令要求改变风格
asks_for_a_framing: 指令要求改变取景
detail_would_undo: 加回细节会抵消这次编辑
other_structure: 两者相同的结构太少
placed: 编辑结果的取景与原图不同，因此已放回它所对应的区域（占原图的 {share:.0%}）。
cut_off: 超出原图边缘的部分已舍去。
stretched: 编辑结果的宽高比与原图不同，又找不到它在原图中的位置，因此已被拉伸。请把原图裁剪成相同的取景，再重新还原。
another_shape: 原图为 {source[0]} x {source[1]}，编辑结果为 {edit[0]} x {edit[1]}，宽高比不同。请确认两者相互对应，且都没有被旋转。
unchanged: 图像没有变化。请换一个种子、把指令写得更具体、提高 cfg，或使用遮罩。
blank: 结果是空白的。请检查模型和 VAE 的文件及精度。
noise: 结果是噪点。请检查模型、步数和 LoRA。
not_a_grade: 无法生成 LUT，因为这次编辑不是单纯的调色：{why}。LUT 对同一种颜色处处做相同的改变，因此请使用只改变颜色或曝光的编辑。
lut_other_shape: 它改变了图像的尺寸
lut_changes_little: 图像中只有 {share:.0%} 有可见的变化
lut_wrong_in_places: 最接近的 LUT 在图像 {share:.1%} 的区域有明显偏差
lut_far_off: 最接近的 LUT 偏差 {error:.1f} 级，而编辑本身改变了 {change:.1f} 级
texture: 模型绘制的部分已补上取自原图相似区域的纹理。
small_print: 新绘制的部分中有些痕迹像是文字，但对模型来说太小，因此仍然偏模糊。如果这些内容很重要，请绘制一个小遮罩，让模型编辑局部特写。
discarded: 有 {count} 处细小改动像是编辑模型的误差，已被舍弃。若要保留某一处，请在其上绘制遮罩。
carried_on: 有一处改动碰到了被编辑模型裁掉的边缘，已将其延续到原图边缘。请在 100% 下检查该处。
change_is_cut: 有一处改动在编辑模型裁切画面处中断，缺失部分太多，无法延续。请用遮罩再次编辑该部分。
another_crop: 裁剪信息来自另一组图像（{crop[0]} x {crop[1]}），而原图是 {source[0]} x {source[1]}。请把同一张图像连接到 Step1X 准备和 source。
crop_and_mask: crop 和 mask 都已连接。请只把遮罩连接到 Step1X 准备。
