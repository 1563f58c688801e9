key_not_set: The judge {judge!r} takes its key from the environment variable {variable}, which is not set. Set it, and start again.
its_key_env: that its key_env names
odd_key: The key of the judge {judge!r} has a space or an odd character. Copy it again.
in_environment: The judge in STEP1X_JUDGE_URL and _MODEL
not_yaml: "{file} is not valid YAML{place}. Indent with spaces, put a space after each colon, and leave Windows paths without double quotes."
at_line: " at line {line}"
repeated_name: Line {line} of {file} repeats a name. Remove or rename one of them.
in_file: The judge {name!r} in {file}
wrong: "{where} {problem}"
unknown_setting: "has a setting that is not known, or that has several values. The settings are: {settings}."
bad_protocol: has a protocol that it cannot use. Choose from {choices}.
bad_top_level: may have only `version` and `judges` at its top level. Indent each judge under `judges:`.
other_version: is not of version {format_version}, which this pack reads. Update the pack.
bad_form: has a judge in the wrong form. Write each judge as `NAME:`, with its settings indented below it.
bad_number: has a wrong {name}. Give a number from {low:g} to {high:g}.
bad_thinking: has a wrong value for thinking. Write true or false.
incomplete: needs both a url and a model. Add the one that is missing.
bad_url: has a url that is not an address. Write it like http://localhost:11434/v1.
password_in_url: has a user name or password in its url. Give the secret as its key instead.
two_keys: has both key and key_env. Remove one.
one_price: has only one of input_price and output_price. Give both, for a million tokens each.
