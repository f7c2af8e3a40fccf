# Two model calls a row. The first one's answer picks the second one's prompt.
name: bench
nodes:
  start: {type: start, input: {form: {review: string}}}
  first: {type: llm, model: bench, prompt: "Is this review positive or negative? {{start.review}}"}
  branch:
    type: condition
    cases: [{name: low, when: 'first.result < "8"'}]
  thank: {type: llm, model: bench, prompt: "Thank: {{first.result}} {{start.review}}"}
  apologise: {type: llm, model: bench, prompt: "Apologise: {{first.result}} {{start.review}}"}
  end: {type: end}
edges:
  - start -> first
  - first -> branch
  - branch.low -> thank
  - branch.else -> apologise
  - thank -> end
  - apologise -> end
