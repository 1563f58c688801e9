unused_without_fp8: 此设备不支持 fp8，因此没有使用 {name}。
unused_without_vision: "{name} 没有读取图像所需的视觉权重，因此没有使用它。"
no_fp8: 此设备不支持 fp8。请把“精度”设为 int8 或 auto。
finishing_full_size: 完整大小的{part}已下载了大半，因此继续按完整大小下载。
full_size_left_over: "{file} 是下载完整大小的{part}时留下的。请删除它，或把“精度”设为 bf16 来续传。"
no_longer_published: "{repository} 不再提供 safetensors 格式的{part}。请更新本节点包。"
in_the_way: "{file} 无法使用，又占用了下载的位置。请把它移走后再运行。"
not_verified: "{name} 是重启后续传的，因此未与模型站的校验值核对。如果生成的图像有问题，请删除后重新下载。"
test_model: 这是小型测试模型，不是 Step1X-Edit。
other_parts: 编码器：{encoder}（{stored}）。VAE：{vae}。
either: "{first}、{second}"
not_found: 在 ComfyUI 的模型文件夹中没有找到 {release} 的以下部分：{parts}。
still_not_found: 下载之后，在 ComfyUI 的模型文件夹中仍然没有找到 {release} 的以下部分：{parts}。
files_changed: 官方发布的文件已有变动，请更新本节点包。
