in_use: "{file} 正被占用或受保护。请关闭打开它的程序（如果是 ComfyUI 加载了它，请重启 ComfyUI），然后再次运行。"
is_a_folder: 无法写入 {file}：它是文件夹。请指定一个文件。
folder_not_writable: 无法写入 {file}：{folder} 不是可写的文件夹。请换一个位置。
no_drive: 无法写入 {file}：找不到驱动器 {drive}。请连接它，或换一个位置。
no_space: "{file} 需要 {needed:,.1f} MB，而可用空间只有 {free:,.1f} MB。请腾出一些空间。"
disk_full: 磁盘已满：{error}。请腾出一些空间，然后再次运行。
system_error: "{error}。请检查路径及其权限。"
missing_extra: "{purpose}需要可选依赖 {extra}。请运行：{command}"
missing_package: "{purpose}需要软件包 {package}。请运行：{command}"
reading_text: 读取文本文件
text_too_large: "{file} 超过了 {limit} MB 的上限。请确认它是文本文件。"
not_text: "{file} 不是 UTF-8 或其他可读取的文本。请把它另存为 UTF-8 文本。"
empty: "{file} 是空的。请在其中写入文字。"
instruction: 指令
text_empty: "{what}是空的。请输入内容，或连接提供它的节点。"
text_too_long: "{what}有 {length:,} 个字符，上限为 {limit:,}。请缩短。"
broken_character: "{what}的第 {position} 个字符已损坏。请重新输入。"
