# Turns each review into three fields that code can use: see docs/answers.md.
# It needs OPENAI_API_KEY, or another model with --model.
input: reviews.csv
model: openai/gpt-5.4-mini
system: Read the review of a product. Name its main complaint in a few words, or give null if it has none.
prompt: "{{product}}: {{review}}"
output_column: verdict
schema:
  type: object
  properties:
    sentiment: {type: string, enum: [positive, negative]}
    stars: {type: integer, minimum: 1, maximum: 5}
    complaint: {type: [string, "null"]}
  required: [sentiment, stars, complaint]
