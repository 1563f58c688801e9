// The scripts' own labels, in English and in Simplified Chinese. What the server says is in locales/*/notices/.
export const LABELS = {
  insertExample: { en: "Insert an example instruction…", zh: "插入示例指令…" },
  examples: { en: "Example instructions", zh: "示例指令" },
  useQuotes: { en: 'Put text for the image in "double quotes".', zh: "要出现在图中的文字请放在“双引号”里。" },
  openPhoto: { en: "Open a photo", zh: "打开照片" },
  paintMask: { en: "Paint a mask", zh: "涂抹遮罩" },
  showAdvanced: { en: "Show advanced inputs", zh: "显示高级输入" },
  hideAdvanced: { en: "Hide advanced inputs", zh: "隐藏高级输入" },
  moreMessages: { en: "See ComfyUI's log for the other messages ({count} more).", zh: "其余 {count} 条消息见 ComfyUI 的日志。" },

  // The slider
  before: { en: "Before", zh: "编辑前" },
  after: { en: "After", zh: "编辑后" },
  beforeAndAfter: { en: "Before and after", zh: "编辑前后对比" },
  previousImage: { en: "Previous image", zh: "上一张" },
  nextImage: { en: "Next image", zh: "下一张" },
  fit: { en: "Fit", zh: "适合窗口" },
  close: { en: "Close", zh: "关闭" },
  howToZoom: { en: "Double-click a place to see it at 100%.", zh: "双击某处，以 100% 查看。" },
  howToPan: { en: "Drag the picture to move it, and the line to compare.", zh: "拖动图像可平移，拖动分隔线可对比。" },

  // Score cards
  notRun: { en: "Run the workflow to see the result here.", zh: "运行工作流后，结果会显示在这里。" },
  earlierRun: { en: "From an earlier run", zh: "来自之前的运行" },
  stillRunning: { en: "Still running…", zh: "仍在运行…" },
  stopped: { en: "Stopped", zh: "已停止" },
  noValue: { en: "none", zh: "无" },
  best: { en: "best", zh: "最佳" },
  lineLabel: { en: "{label}: ", zh: "{label}：" },
  moreEntries: { en: "({count} more are in the report)", zh: "（另有 {count} 项见报告）" },

  // The download panel
  downloading: { en: "Downloading {title}", zh: "正在下载 {title}" },
  lookingUp: { en: "Looking up {title}", zh: "正在查询 {title}" },
  cancel: { en: "Cancel", zh: "取消" },
  checking: { en: "checking", zh: "正在校验" },
  stalled: { en: "waiting for the server", zh: "正在等待服务器" },
  timeLeft: { en: "{time} left", zh: "剩余 {time}" },
  outage: { en: "{reason} {next} The download keeps trying for {time}.", zh: "{reason}{next}下载还会继续尝试 {time}。" },
  retryIn: { en: "Trying again in {time}.", zh: "{time}后重试。" },
  retryNow: { en: "Trying again now.", zh: "正在重试。" },
  seconds: { en: "{seconds} s", zh: "{seconds} 秒" },
  minutes: { en: "{minutes} min", zh: "{minutes} 分钟" },
  hours: { en: "{hours} h {minutes} min", zh: "{hours} 小时 {minutes} 分钟" },

  // Questions
  notNow: { en: "Not now", zh: "暂不" },
  declined: { en: "{skipped} Run again to be asked again.", zh: "{skipped}再次运行时会重新询问。" },
  askDownload: { en: "Download {title}?", zh: "下载 {title}？" },
  filesMissing: { en: "This workflow needs files that are not on this computer yet.", zh: "此工作流需要的文件还不在这台电脑上。" },
  inFolder: { en: "in {folder}", zh: "保存到 {folder}" },
  diskUse: { en: "They take {size} of disk.", zh: "共占 {size} 磁盘空间。" },
  diskUseConverted: {
    en: "They are converted to 8 bits as they arrive, and take about {size} of disk.",
    zh: "文件会边下载边转换为 8 位，约占 {size} 磁盘空间。",
  },
  afterDownload: {
    en: "The run continues by itself afterwards. If you cancel, the next run resumes the download.",
    zh: "下载完成后会自动继续运行。如果取消，下次运行会续传。",
  },
  download: { en: "Download {size}", zh: "下载 {size}" },
  askCalls: { en: "Allow many calls to {judge}?", zh: "允许多次调用 {judge} 吗？" },
  callsNeeded: { en: "This run needs at least {count} calls to an API judge.", zh: "本次运行至少需要调用 API 评审模型 {count} 次。" },
  callsMade: { en: " It has made {count} so far.", zh: "目前已调用 {count} 次。" },
  callsCost: { en: "Each call sends your images to that service, which may charge for it.", zh: "每次调用都会把你的图像发送给该服务，并可能产生费用。" },
  askedAgain: { en: "With a limit, you are asked again if later nodes or images need more.", zh: "如果设了上限，后面的节点或图像需要更多调用时会再次询问。" },
  allowAll: { en: "Allow all of this run", zh: "本次运行全部允许" },
  allowUpTo: { en: "Allow up to {count}", zh: "最多允许 {count} 次" },
};

// The hint in an empty text box, by the input's name. The English is the input's own placeholder.
export const HINTS = {
  instruction: { zh: "指令" },
  negative: { zh: "负面提示词（通常留空）" },
  preamble: { zh: "前导文本（留空则使用官方的）" },
  question: { zh: "问题" },
  caption: { zh: "描述" },
};
