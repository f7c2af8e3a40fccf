# An agent that runs once: it looks up today's date, searches the news, and saves a document.
# It needs OPENAI_API_KEY, and the keys of Naver's search API or TAVILY_API_KEY.
#   rowcall run examples/news.yaml --files saved
model: openai/gpt-5.4-mini
prompt: 삼성전자의 오늘자 뉴스를 찾아서 문서화해줘.
tools: true
max_output_tokens: 8000
budget: 30
