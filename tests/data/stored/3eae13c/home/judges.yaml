version: 1
judges:
  ollama:
    url: http://localhost:11434/v1
    model: qwen2.5vl:32b
    protocol: qwen
    key_env: MY_KEY
    concurrency: 1
