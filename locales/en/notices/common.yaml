sentences: "{first} {second}"
list: "{first}, {second}"
about: "{subject}: {what}"
image: Image {number}
no_instruction: The instruction is empty. Say what to change, such as "remove the lamp post".
