# RAG: the model is asked only if the manuals have something near the question. Embedding needs no key.
#   rowcall vector-store create manuals
#   rowcall vector-store add manuals examples/manuals
#   rowcall run examples/rag.yaml --input examples/questions.csv
name: rag
budget: 20
nodes:
  시작: {type: start, input: {form: {질문: string}}}
  RAG: {type: rag, store: manuals, query: "{{시작.질문}}", limit: 3}
  분기: {type: condition, cases: [{name: found, when: "RAG.score >= 25"}]}
  답변:
    type: llm
    model: openai/gpt-5.4-mini
    instructions: 주어진 자료만으로 두 문장 안에 답하세요.
    prompt: "자료: {{RAG.documents}}\n\n질문: {{시작.질문}}"
  찾음: {type: end, output: {답: "{{답변.result}}", 출처: "{{RAG.documents[0].source}}"}}
  없음: {type: end, output: {답: 설명서에 없는 내용입니다.}}
edges:
  - 시작 -> RAG
  - RAG -> 분기
  - 분기.found -> 답변
  - 답변 -> 찾음
  - 분기.else -> 없음
