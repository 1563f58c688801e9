old_comfyui: Step1X-Edit 需要 ComfyUI {oldest} 或更新的版本，而 {folder} 是 {version}。请更新。
unnumbered_comfyui: Step1X-Edit 需要 ComfyUI {oldest} 或更新的版本，而 {folder} 的版本更旧。请更新。
calls_declined: 未允许调用评审模型 {judge}。
calls_not_agreed: 本次运行至少需要调用评审模型 {judge!r} {needed:,} 次，但没有人同意这么多次调用。请在 ComfyUI 的编辑器中运行并在那里同意，或在 judges.yaml 中调高该评审模型的 ask_after。
skipped: "{declined}已跳过此节点及其后的节点。再次运行时会重新询问。"
