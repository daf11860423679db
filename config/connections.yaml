# yaml-language-server: $schema=../spec/config/connections.schema.yaml
# Each of these is off until its URL is set, in the environment or in .env.
connections:
  # Any OpenAI-compatible chat API. projects/purchasing.yaml has an agent that uses it.
  model: { openai: "${LLM_URL:-}", apiKey: "${LLM_KEY:-}", model: "${LLM_MODEL:-qwen-plus}" }
  # An incoming webhook that takes { "text": … }. A hook in server.yaml posts each new task to it.
  chat: { openapi: apis/webhook.yaml, url: "${CHAT_WEBHOOK_URL:-}", harmless: true }
