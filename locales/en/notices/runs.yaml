is_a_file: "{path} is a file. Name a folder."
locked: Another command is working in {folder}. Wait for it to end, or use another folder.
disk_full: The disk is full, in {folder} or the temporary folder. Free some space and run again. Finished work is kept.
not_a_plain_name: "{name!r} is not a plain name inside {folder}. Rename it."
foreign_manifest: "{file} was not written by this pack. Use another folder."
newer_manifest: "{folder} was written by a newer version of this pack. Update the pack."
other_settings: "{folder} was made with other settings: {changes}. Use the same ones, or {remedy}."
use_a_new_folder: use a new folder
change: "{name} was {before} and is now {after}"
changes: "{first}; {second}"
not_set: not set
file_too_large: "{file} is over {megabytes} MB, which is the limit. Scale it down."
unreadable_file: "Cannot read {file}: {cause}. Check the path."
