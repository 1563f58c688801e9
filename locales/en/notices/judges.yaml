not_an_adapter: "{folder} is not a LoRA adapter with safetensors weights ({error}). Download it again."
odd_adapter: "{folder} is not a plain LoRA: it has {found}. Merge it into its base model with PEFT, and use the result as the judge."
no_weights: no weights
adapter_misfit: "{adapter} does not fit this model, at {name}. Use the model that it was trained on."
not_cached: "A reply could not be cached in {folder}: {reason}."
no_folder: The judge {judge!r} needs the folder {folder}, which is missing. Check the path.
takes_no_images: "{folder} is not a chat model that accepts images. Use a vision-language model's folder."
nan: The judge returned NaN. On a GPU without bf16, start ComfyUI with --force-fp32.
no_config: "{source} has no config.json, so it is not a transformers model. Name a model's folder."
cannot_load: Cannot load {source} ({reason}). {remedy}
check_files: Check that it is complete, in safetensors, and supported by transformers {version}.
check_connection: Check the connection, set HF_ENDPOINT to a mirror, or download it and name its folder.
pickled: its weights are in {name}
missing_tensors: "{source} lacks {count} of its tensors, such as {example}. Download it again."
not_downloaded: The judge {name} has not been downloaded. Run the Step1X Download Judge node, or `step1x download --judge {name}`.
unknown: "There is no judge {name!r}. The judges are: {judges}. Add an endpoint to {file}, or put a model's folder in models/judges."
none: none
no_base: The adapter {adapter} needs the model {base!r} beside it. Download that model, or set path and adapter in judges.yaml.
base_not_named: "{file} names no base model. Set path and adapter in judges.yaml."
