quantised_tensors: 该模型文件含有 {dtype} 张量，说明已经量化过。请使用原始文件。
damaged_notes: 无法读取文件的量化说明，文件已损坏。请重新下载。
not_finite: "{tensor} 含有 NaN 或无穷大，文件已损坏。请重新下载。"
source_is_quantised: "{name} 已经量化过。请直接加载，或对原始文件量化。"
no_such_format: 没有 {name!r} 这种格式。可选：{choices}。
wrong_suffix: 无法写入 {file}。文件名请以 .safetensors 结尾。
output_is_source: "{file} 是源文件，不会被覆盖。请换一个名称。"
install_cuda_13: 在这块 GPU 上 int8 会更快。安装 CUDA 13 版的 PyTorch（cu130）即可使用。
kernels_did_not_load: comfy-kitchen 的 GPU 内核没有加载成功（{reason}）。要让 int8 全速运行，请重新安装 ComfyUI 的 requirements.txt。
pinned_memory: 没有动态显存时，ComfyUI 会把卸载的权重锁定在内存中。如果电脑卡顿，请用 --disable-pinned-memory 启动 ComfyUI。
keeps_format: auto 会保留已量化文件的格式。
int8_file_is_faster: 在这块 GPU 上 int8 文件会更快：请对原始模型运行 `step1x quantize --format int8`。
keeps_encoder: 编码器每次编辑只运行一次，因此 auto 保留它在文件中的格式。
on_a_cpu: 在 CPU 上，auto 不做量化。
chose_int8: 这块 GPU 有 int8 内核，因此 auto 选择了 int8。
fits_unquantised: 没有可用的 int8 内核，而且显存放得下模型，因此 auto 没有量化。
chose_fp8: 没有可用的 int8 内核，因此 auto 选择了 fp8 来节省显存。
no_format_available: int8 内核和 fp8 都不可用，因此 auto 没有量化。
too_little_ram: auto 本会使用 {format}，但内存不足，无法在加载时量化模型，因此编辑会较慢。请对它运行一次 `step1x quantize --format {format}`，然后加载生成的文件。
quantise_once: 要加快加载并少占内存，请运行一次 `step1x quantize --format {format}`，然后加载生成的文件。
stays_quantised: "{name} 已量化为 {stored}，因此保持 {stored}。要使用 {wanted}，请加载原始文件，或对原始文件运行 `step1x quantize --format {wanted}`。"
slow_bf16: 这块 GPU 不能快速计算 bf16，而且尺寸为 1024 时 bf16 注意力约需 17 GB 显存。请把“精度”设为 auto；如果结果是 NaN，则设为 fp32。
no_fp8_for_file: 此设备不支持 fp8，因此 {name} 不能以 fp8 使用。请使用 int8 或 bf16 文件并把“精度”设为 auto，或通过 ComfyUI-GGUF 使用 GGUF 文件。
runs_in: "{name} 以 {format} 运行。"
comfyui_chooses: "{name} 以 {stored} 存储，计算方式由 ComfyUI 决定。"
multiplied_in: "{name} 以 {stored} 存储，以 {multiplied} 计算。"
int8_saves_no_time: 没有可用的 int8 内核，因此这里 int8 只节省内存，不节省时间。
fp8_saves_no_time: 以 fp8 计算需要文件带有输入缩放系数，因此这里 fp8 只节省内存，不节省时间。
encoder_stored_in: 编码器 {name} 以 {stored} 存储。
