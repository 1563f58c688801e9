sentences: "{first}{second}"
list: "{first}、{second}"
about: "{subject}：{what}"
image: 图像 {number}
no_instruction: 指令是空的。请说明要改什么，例如“去掉路灯”。
