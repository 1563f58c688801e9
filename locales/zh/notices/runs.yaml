is_a_file: "{path} 是一个文件。请指定文件夹。"
locked: 另一个命令正在使用 {folder}。请等它结束，或改用其他文件夹。
disk_full: "{folder} 或临时文件夹所在的磁盘已满。请清理出一些空间后再次运行。已完成的部分会保留。"
not_a_plain_name: "{name!r} 不是 {folder} 内的普通名称。请重命名。"
foreign_manifest: "{file} 不是本节点包写入的。请改用其他文件夹。"
newer_manifest: "{folder} 由更新版本的节点包写入。请更新本节点包。"
other_settings: "{folder} 是用其他设置生成的：{changes}。请使用相同的设置，或{remedy}。"
use_a_new_folder: 改用新的文件夹
change: "{name} 原来是 {before}，现在是 {after}"
changes: "{first}；{second}"
not_set: 未设置
file_too_large: "{file} 超过了 {megabytes} MB 的上限。请缩小后再试。"
unreadable_file: 无法读取 {file}：{cause}。请检查路径。
