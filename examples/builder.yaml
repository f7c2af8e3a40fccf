# An agent that builds a workflow on its canvas and runs it. `rowcall workflow show RUN` then prints what it built.
#   rowcall run examples/builder.yaml
model: openai/gpt-5.4-mini
prompt: >
  한국어 문장을 받아 영어로 번역한 뒤 그 번역을 다섯 단어로 줄이는 워크플로우를 캔버스에 만들고,
  "오늘은 눈이 많이 와서 배송이 하루 늦어집니다"로 실행해 결과를 알려줘.
tools: true
max_output_tokens: 4000
budget: 30
