no_such_judge: There is no judge {name!r} to download. Choose from {choices}.
no_such_release: There is no release {release!r} to download. Choose from {choices}.
not_compared: The files were found, but were not compared with the hub's list. {reason}
old_transformers: "{name} needs transformers {least} or newer, and this is {installed}. Choose another judge, or run: {command}"
other_size: "{target} has {size:,} bytes and the published file has {published:,}, so it is incomplete or a different file. It was left as it is. Move it away and download again."
gone: "{repository} no longer contains {name}. Update this node pack."
no_size: The hub does not say how large {url} is. Set HF_ENDPOINT to another mirror, or unset it.
cannot_ask: Cannot ask {hub} about {subject}.
check_connection: Check the connection, or set HF_ENDPOINT to a mirror.
no_space: The download needs {needed:.1f} GB in {folder}, and {free:.1f} GB is free. Free some space, or make a larger disk the default in extra_model_paths.yaml.
other_error: "{error}."
offline: HF_HUB_OFFLINE is set.
go_online: Unset it, and start again.
http_status: "{host} answered HTTP {status}."
log_in: If it asks for a login, set HF_TOKEN.
untrusted: The certificate of {host} is not trusted.
trust_it: If an antivirus program or a proxy inspects your connections, set SSL_CERT_FILE and REQUESTS_CA_BUNDLE to a file with its certificate. Otherwise check the computer's date.
no_connection: There is no connection to {host}.
long_wait: "{error} The server asks for a wait of {minutes:.0f} minutes first."
gave_up: Nothing arrived for {minutes:.0f} minutes. {error}
stopped: The download of {name} stopped.
resume: Download again; it will resume.
closed_early: "{host} closed the connection early."
no_checksum: The hub gives no checksum for {name}, so only its size is checked.
under_way: "{name} is already being downloaded. Wait for that to finish."
cannot_write: "Cannot write {target}: {reason}. Fix that and download again; it will resume."
appeared: "{target} appeared during the download, and was left as it is. Run again to use it."
damaged: "{name} arrived damaged: it does not match the hub's checksum. Download again."
ready: "{name} is ready ({count} new files). Press R to refresh the loaders' lists."
declined: Nothing was downloaded.
needed: "{title} needs a download of {gigabytes:.1f} GB ({files})."
file_in: "{name} in {folder}"
agree: Run this workflow in ComfyUI's editor and agree there.
agree_or_run: Run this workflow in ComfyUI's editor and agree there, or run `{command}`.
