# yaml-language-server: $schema=../spec/config/server.schema.yaml
# Every setting has a default. A flag beats the environment, which beats this file.

# With no embedding model, the knowledge base is searched by keyword. To search by meaning:
# knowledge:
#   embeddings: { provider: openai, url: "${EMBEDDINGS_URL}", apiKey: "${EMBEDDINGS_KEY}", model: text-embedding-3-small }

# Skipped until the connection chat has a URL.
on:
  task.created: { call: chat.postMessage, with: { text: "{{ task.title }}: {{ task.url }}" } }
