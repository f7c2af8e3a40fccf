# A loop: write, judge, and write again with the advice, until the score is 85 or four rounds are over.
#   rowcall run examples/refine.yaml --message "보온이 오래가는 전기포트"
name: refine
budget: 10
state:
  advice: {type: string, default: 없음}
  draft: {type: string, default: 없음}
nodes:
  시작: {type: start, input: chat}
  반복: {type: loop, exit_when: "평가.score >= 85", max_iterations: 4}
  작성:
    type: llm
    model: openai/gpt-5.4-mini
    prompt: "{{userMessage}}의 광고 문구를 한 줄로 쓰세요.\n지난 문구: {{state.draft}}\n조언: {{state.advice}}"
  평가:
    type: llm
    model: openai/gpt-5.4-mini
    prompt: "이 광고 문구를 100점 만점으로 평가하고 고칠 점을 하나 쓰세요: {{작성.result}}"
    schema: {type: object, properties: {score: {type: integer}, advice: {type: string}}, required: [score, advice]}
  기록: {type: set_state, set: {advice: 평가.advice, draft: 작성.result}}
  끝: {type: end, output: {문구: "{{작성.result}}", 점수: "{{평가.score}}", 횟수: "{{반복.iteration}}"}}
edges:
  - 시작 -> 반복
  - 반복.body -> 작성
  - 작성 -> 평가
  - 평가 -> 기록
  - 기록 -> 반복.next
  - 반복.exit -> 끝
  - 반복.max_reached -> 끝
