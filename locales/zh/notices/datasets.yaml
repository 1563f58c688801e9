other_version: "{file} 不是由当前版本的节点包写入的。请更新节点包。"
too_many: "{path} 的三元组超过了 {limit:,} 个的上限。请把它拆分。"
not_found: "{path} 不存在。请指定数据集文件夹、metadata.json 或表格。"
nothing_kept: "{path} 中没有保留下来且带指令的三元组。原因见它的 contact_sheet.html。"
no_table: "{path} 中没有 {manifest} 或 {metadata}。如果里面是成对的图像，请用 `step1x dataset make pairs` 把它们做成数据集。"
link_leads_outside: "{name} 是指向数据集文件夹之外的链接。请把文件复制到该文件夹中。"
image_is_outside: 它的{image}在数据集文件夹之外。请把它复制进去，或使用 `step1x train`。
source: 原图
target: 目标图
sides: 已把 {source!r} {kind}当作原图（编辑前），把 {target!r} 当作结果。
column: 列
unclear_sides: 无法从 {place} 判断哪些图像是编辑前的、哪些是编辑后的。它包含：{names}。请用 `step1x dataset make {command} --source NAME --target NAME` 指定。
nothing: 无
