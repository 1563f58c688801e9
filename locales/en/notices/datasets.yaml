other_version: "{file} was not written by this version of the pack. Update the pack."
too_many: "{path} has over {limit:,} triplets, which is the limit. Split it."
not_found: "{path} does not exist. Name a dataset's folder, a metadata.json or a table."
nothing_kept: "{path} has no kept triplet with an instruction. See its contact_sheet.html for why."
no_table: "{path} has no {manifest} or {metadata}. If it has pairs of images, make a dataset of them with `step1x dataset make pairs`."
link_leads_outside: "{name} is a link that leads outside the dataset's folder. Copy the file there."
image_is_outside: Its {image} is outside the dataset's folder. Copy it there, or use `step1x train`.
source: source
target: target
sides: The {kind} {source!r} was taken as the source (before the edit), and {target!r} as the result.
column: column
unclear_sides: "{place} does not make clear which images are before the edit and which are after it. It has: {names}. Name them with `step1x dataset make {command} --source NAME --target NAME`."
nothing: nothing
