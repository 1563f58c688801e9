cannot_read: 无法读取 {file}：{error}。请检查路径。
too_large: "{file} 超过了 {limit} GB 的上限。请拆分。"
spreadsheet: "{file} 是电子表格软件的专用格式。请另存为 UTF-8 文本；在 Excel 中请选择 CSV UTF-8。"
not_text: "{file} 不是 UTF-8 或其他可读取的文本。请另存为 UTF-8 文本；在 Excel 中请选择 CSV UTF-8。"
json_too_large: "{file} 超过了 {limit} MB 的上限。请另存为 JSON Lines。"
bad_json: "{file} 不是有效的 JSON（{where}）。请改正，或重新保存。"
json_place: 第 {line} 行第 {column} 列：{error}
json_too_deep: 嵌套太深，或含有过大的数字
not_an_object: "{file} 的{place}不是 JSON 对象。每条记录都须是一个对象。"
no_rows: "{file} 中没有数据行。请确认文件是否选对。"
too_many_rows: "{file} 超过了 {limit:,} 行的上限。请拆分。"
long_line: "{file} 中有一行超过 {limit:,} 个字符。请确认它是表格。"
bad_quotes: 无法读取 {file} 的第 {line} 行：{error}。请检查其中的引号。
column_twice: "{file} 有两列都叫 {column}。请删除或重命名其中一列。"
wrong_columns: "{file} 需要这些列：{wanted}。现有的列：{found}。请添加或重命名。"
either: "{first} 或 {second}"
both: "{first}；{second}"
nothing: 无
at: 在{place}，{error}
line: 第 {number} 行
row: 第 {number} 条记录
in_row: "{file} 的{place}：{what}"
too_many_cells: 单元格比列多。含有 {mark!r} 的单元格请加上引号。
several_values: "{column} 有多个值。请只给一个。"
empty_cell: "{column} 是空的。请填写，或删除这一行。"
unclear_comma: "{column} 为 {text}，其中的逗号可能是千位分隔符，也可能是小数点。小数请用句点表示。"
not_a_number: "{column} 为 {text!r}，不是数字。请改正，或留空。"
huge_number: "{column} 太大。请改正。"
not_a_flag: "{column} 为 {text!r}。请填写 True 或 False。"
