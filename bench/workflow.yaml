# Five model calls a row, each on the answer before it. The first one's answer picks the second one's prompt.
name: bench
nodes:
  start: {type: start, input: {form: {review: string}}}
  classify: {type: llm, model: bench, prompt: "Is this review positive or negative? {{start.review}}"}
  branch:
    type: condition
    cases: [{name: low, when: 'classify.result < "8"'}]
  thank: {type: llm, model: bench, prompt: "Thank: {{classify.result}} {{start.review}}"}
  apologise: {type: llm, model: bench, prompt: "Apologise: {{classify.result}} {{start.review}}"}
  shorten: {type: llm, model: bench, prompt: "Shorten: {{input}} {{start.review}}"}
  translate: {type: llm, model: bench, prompt: "Translate: {{input}} {{start.review}}"}
  check: {type: llm, model: bench, prompt: "Check: {{input}} {{start.review}}"}
  end: {type: end}
edges:
  - start -> classify
  - classify -> branch
  - branch.low -> thank
  - branch.else -> apologise
  - thank -> shorten
  - apologise -> shorten
  - shorten -> translate
  - translate -> check
  - check -> end
