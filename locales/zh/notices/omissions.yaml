location: 已去掉拍摄地点。如需保留，请开启“{option}”。
keep_location: 保留拍摄地点
credentials: 已去掉内容凭证，因为它不适用于编辑后的图像。
left_out: 结果中已去掉：{names}。
previews: 原图的预览图
video: 动态照片的视频
depth: 深度图
other_images: 文件中的其他图像
maker_note: 厂商注释
serial_numbers: 序列号
layers: Photoshop 图层
paths: Photoshop 路径
selections: 存储的选区
regions: 已命名的区域
malformed: 格式有误的元数据
unlisted: 其他无法确认安全的元数据
