# An agent for each question, which searches a folder of manuals. PDF, Word, PowerPoint and Excel files work too.
#   rowcall run examples/manuals.yaml --output answers.csv
input: questions.csv
references:
  설명서: manuals
model: openai/gpt-5.4-mini
system: 설명서에서 근거를 찾아 두 문장 안으로 답하고, 파일 이름을 밝히세요. 설명서에 없으면 없다고 답하세요.
prompt: "{{질문}}"
tools: [search_documents]
max_output_tokens: 4000
budget: 50
