in_use: "{file} is in use or protected. Close the program that has it open, or restart ComfyUI if it has loaded it, and run again."
is_a_folder: "Cannot write {file}: it is a folder. Name a file."
folder_not_writable: "Cannot write {file}: {folder} is not a writable folder. Choose another place."
no_drive: "Cannot write {file}: there is no drive {drive}. Connect it, or choose another place."
no_space: "{file} needs {needed:,.1f} MB, and {free:,.1f} MB is free. Free some space."
disk_full: "The disk is full: {error}. Free some space, and run again."
system_error: "{error}. Check the path and its permissions."
missing_extra: "{purpose} needs the {extra} extra. Run: {command}"
missing_package: "{purpose} needs the package {package}. Run: {command}"
reading_text: Reading a text file
text_too_large: "{file} is over {limit} MB, which is the limit. Check that it is text."
not_text: "{file} is not UTF-8 or any other text that can be read. Save it as UTF-8 text."
empty: "{file} is empty. Put the text in it."
instruction: instruction
text_empty: The {what} is empty. Type it, or connect the node that has it.
text_too_long: The {what} has {length:,} characters; the limit is {limit:,}. Shorten it.
broken_character: The {what} has a broken character at position {position}. Type it again.
