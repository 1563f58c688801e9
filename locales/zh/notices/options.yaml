not_a_switch: '{name} 为 {value}。请设为 True 或 False。'
not_one_value: '{name} 为 {value}。请只给一个值。'
not_a_choice: '{name} 为 {value}。请从 {choices} 中选择。'
whole_number: 整数
number: 数
out_of_range: '{name} 为 {value}。请设为 {low} 到 {high} 之间的{noun}。'
out_of_range_or_0: '{name} 为 {value}。请设为 {low} 到 {high} 之间的{noun}，或设为 0 以使用模型自己的设置。'
wrong_type: '{name} 收到的是 {found}。请给它连接 {wanted}。'
