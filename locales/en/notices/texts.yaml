thinking: prompts for v1.2's thinking and reflection
viescore: VIEScore rubric
editscore: EditScore rubric
i2ebench: prompt with which I2EBench checks an answer
preamble_v1: preamble of v1.0 and v1.1
preamble_v1_2: preamble of v1.2
negative: default negative prompt for text-to-image
cannot_save: "Cannot save {path}: {reason}. Make that folder writable."
damaged: "{file} does not contain the {title}: no {name} in it has the right SHA-256. Delete the file to have it fetched again, or save {url} in its place."
wrong_hash: "{url} does not match its SHA-256."
missing: The {title} is missing and could not be fetched. {reasons} Save {url} in the folder {folder}, and run again.
