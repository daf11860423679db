$schema: https://json-schema.org/draft/2020-12/schema
title: connections.yaml
description: Other systems and models. ${NAME} in a value is taken from the environment.
type: object
additionalProperties: false
properties:
  connections:
    type: object
    default: {}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        openapi:
          { type: string, description: "Kind: an OpenAPI 3.0 or 3.1 file, relative to the config folder." }
        url:
          { $ref: "server.schema.yaml#/$defs/url", description: "With openapi, the base URL of its paths." }
        mcp:
          {
            $ref: "server.schema.yaml#/$defs/url",
            description: "Kind: the URL of an MCP server, on Streamable HTTP or legacy SSE.",
          }
        openai:
          {
            $ref: "server.schema.yaml#/$defs/url",
            description: "Kind: the base URL of an OpenAI-compatible chat API, for agent steps.",
          }
        model: { type: string, description: "With openai, the provider's name for the model." }
        apiKey:
          &secret {
            type: string,
            writeOnly: true,
            pattern: "^[ -~]*$",
            x-expected: must be one line of ASCII,
            description: Sent as a Bearer token.,
          }
        headers:
          type: object
          default: {}
          writeOnly: true
          description: Sent with every request.
          additionalProperties: { <<: *secret, description: "" }
        oauth2:
          type: object
          additionalProperties: false
          writeOnly: true
          description: "Fetches and renews a client-credentials token: tokenUrl, clientId, clientSecret, and scope if it needs one."
          properties:
            tokenUrl: { $ref: "server.schema.yaml#/$defs/url" }
            clientId: { type: string }
            clientSecret: { type: string, writeOnly: true }
            scope: { type: string }
        harmless:
          {
            type: boolean,
            description: "Each of its calls is a notice, a log line or a search, and is treated as a read.",
          }
        idempotent: { $ref: "steps.schema.yaml#/$defs/idempotent" }
        failsWith: { $ref: "steps.schema.yaml#/$defs/failsWith" }
        repeat: { $ref: "steps.schema.yaml#/$defs/repeat" }
        maxConcurrent:
          {
            type: integer,
            minimum: 1,
            maximum: 1000,
            description: "How many calls one replica makes at a time. By default 20.",
          }
        timeoutSeconds:
          {
            type: number,
            exclusiveMinimum: 0,
            maximum: 300,
            description: "How long one call may take. By default 30, and 120 for a model.",
          }
