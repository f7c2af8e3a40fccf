# A workflow for each row: it sorts a ticket, and a branch writes the reply.
#   rowcall run examples/triage.yaml --output triaged.csv
name: triage
input: tickets.csv
budget: 20
nodes:
  시작: {type: start, input: {form: {문의: string}}}
  분류:
    type: llm
    model: openai/gpt-5.4-mini
    prompt: "고객 문의를 분류하세요. urgency는 1(급하지 않음)부터 5(안전 문제)까지입니다.\n\n{{시작.문의}}"
    schema:
      type: object
      properties:
        topic: {type: string, enum: [refund, defect, other]}
        urgency: {type: integer, minimum: 1, maximum: 5}
      required: [topic, urgency]
  분기:
    type: condition
    cases:
      - {name: urgent, when: "분류.urgency >= 4"}
      - {name: refund, when: '분류.topic === "refund"'}
  환불안내:
    type: llm
    model: openai/gpt-5.4-mini
    instructions: 구매 후 14일 안에는 환불됩니다. 두 문장으로 정중하게 답하세요.
    prompt: "{{시작.문의}}"
  긴급: {type: end, output: {담당: 긴급 대응}}
  환불: {type: end, output: {담당: 환불 담당, 답변: "{{환불안내.result}}"}}
  일반: {type: end, output: {담당: 일반 상담}}
edges:
  - 시작 -> 분류
  - 분류 -> 분기
  - 분기.urgent -> 긴급
  - 분기.refund -> 환불안내
  - 환불안내 -> 환불
  - 분기.else -> 일반
