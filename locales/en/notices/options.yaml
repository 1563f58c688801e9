not_a_switch: '{name} is {value}. Give it True or False.'
not_one_value: '{name} is {value}. Give it one value.'
not_a_choice: '{name} is {value}. Choose from {choices}.'
whole_number: a whole number
number: a number
out_of_range: '{name} is {value}. Give it {noun} from {low} to {high}.'
out_of_range_or_0: '{name} is {value}. Set it to {noun} from {low} to {high}, or to 0 for the model''s own setting.'
wrong_type: '{name} is a {found}. Connect a {wanted} to it.'
