cannot_read: "Cannot read {file}: {error}. Check the path."
too_large: "{file} is over {limit} GB, which is the limit. Split it."
spreadsheet: "{file} is a spreadsheet's own file. Save it as UTF-8; in Excel, as CSV UTF-8."
not_text: "{file} is not UTF-8 or any other text that can be read. Save it as UTF-8; in Excel, as CSV UTF-8."
json_too_large: "{file} is over {limit} MB, which is the limit. Save it as JSON Lines."
bad_json: "{file} is not valid JSON ({where}). Correct it, or save it again."
json_place: "line {line}, column {column}: {error}"
json_too_deep: it is nested too deeply, or has a huge number
not_an_object: "{file}, {place} is not a JSON object. Give one object for each row."
no_rows: "{file} has no rows. Check that it is the right file."
too_many_rows: "{file} has over {limit:,} rows, which is the limit. Split it."
long_line: "{file} has a line of over {limit:,} characters. Check that it is a table."
bad_quotes: "{file} cannot be read at line {line}: {error}. Check its quotes."
column_twice: "{file} has two columns called {column}. Remove or rename one."
wrong_columns: "{file} needs these columns: {wanted}. It has: {found}. Add or rename them."
either: "{first} or {second}"
both: "{first}; {second}"
nothing: nothing
at: At {place}, {error}
line: line {number}
row: row {number}
in_row: "{file}, {place}: {what}"
too_many_cells: there are more cells than columns. Put quotes around a cell that contains {mark!r}.
several_values: "{column} has several values. Give one."
empty_cell: "{column} is empty. Fill it in, or remove the row."
unclear_comma: "{column} is {text}, in which the comma may mark thousands or decimals. Use a point."
not_a_number: "{column} is {text!r}, which is not a number. Correct it, or leave it empty."
huge_number: "{column} is too large. Correct it."
not_a_flag: "{column} is {text!r}. Write True or False."
