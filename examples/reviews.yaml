# Labels each review with a small model that runs on this machine: no key and no server.
# The first run downloads the model (690 MiB). A model this small is sensitive to wording: see docs/local-models.md.
input: reviews.csv
model: local/HuggingFaceTB/SmolLM2-360M-Instruct
prompt: |-
  Review: {{review}}

  Is this review positive or negative?
max_output_tokens: 100
