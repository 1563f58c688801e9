no_such_judge: 没有可下载的评审模型 {name!r}。请从 {choices} 中选择。
no_such_release: 没有可下载的版本 {release!r}。请从 {choices} 中选择。
not_compared: 已找到这些文件，但没有与模型站的清单核对。{reason}
old_transformers: "{name} 需要 transformers {least} 或更新的版本，而当前是 {installed}。请换一个评审模型，或运行：{command}"
other_size: "{target} 有 {size:,} 字节，而发布的文件有 {published:,} 字节，因此它不完整或是另一个文件。该文件未被改动。请把它移走后重新下载。"
gone: "{repository} 中已没有 {name}。请更新本节点包。"
no_size: 模型站没有给出 {url} 的大小。请把 HF_ENDPOINT 设为其他镜像，或取消该设置。
cannot_ask: 无法向 {hub} 查询 {subject}。
check_connection: 请检查网络连接，或把 HF_ENDPOINT 设为镜像站。
no_space: 下载需要 {folder} 中有 {needed:.1f} GB 空间，而现在只剩 {free:.1f} GB。请腾出空间，或在 extra_model_paths.yaml 中把更大的磁盘设为默认。
other_error: "{error}。"
offline: 已设置 HF_HUB_OFFLINE。
go_online: 请取消该设置，然后重新启动。
http_status: "{host} 返回了 HTTP {status}。"
log_in: 如果它要求登录，请设置 HF_TOKEN。
untrusted: "{host} 的证书不受信任。"
trust_it: 如果有杀毒软件或代理在检查你的连接，请把 SSL_CERT_FILE 和 REQUESTS_CA_BUNDLE 设为含有其证书的文件。否则请检查电脑的日期。
no_connection: 无法连接到 {host}。
long_wait: "{error}服务器要求先等待 {minutes:.0f} 分钟。"
gave_up: 已有 {minutes:.0f} 分钟没有收到任何数据。{error}
stopped: "{name} 的下载中断了。"
resume: 请重新下载，它会续传。
closed_early: "{host} 提前关闭了连接。"
no_checksum: 模型站没有提供 {name} 的校验值，因此只核对它的大小。
under_way: "{name} 已在下载中。请等它完成。"
cannot_write: 无法写入 {target}：{reason}。请解决后重新下载，它会续传。
appeared: 下载期间出现了 {target}，该文件未被改动。再次运行即可使用它。
damaged: 下载到的 {name} 已损坏：它与模型站的校验值不符。请重新下载。
ready: "{name} 已就绪（新下载 {count} 个文件）。请按 R 刷新加载节点的列表。"
declined: 没有下载任何文件。
needed: "{title} 需要下载 {gigabytes:.1f} GB（{files}）。"
file_in: "{name} 保存到 {folder}"
agree: 请在 ComfyUI 的编辑器中运行此工作流，并在那里同意。
agree_or_run: 请在 ComfyUI 的编辑器中运行此工作流并在那里同意，或运行 `{command}`。
