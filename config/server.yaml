# yaml-language-server: $schema=../spec/config/server.schema.yaml
# Every setting has a default. A flag beats the environment, which beats this file.

# The knowledge base is searched with a model that runs on this machine. To use a provider instead:
# knowledge:
#   embeddings: { provider: openai, url: "${EMBEDDINGS_URL}", apiKey: "${EMBEDDINGS_KEY}", model: text-embedding-3-small }

# Skipped until the connection chat has a URL.
on:
  task.created: { call: chat.postMessage, with: { text: "{{ task.title }}: {{ task.url }}" } }
