$schema: https://json-schema.org/draft/2020-12/schema
title: server.yaml
description: Settings and hooks. ${NAME} in a value is taken from the environment.
type: object
additionalProperties: false
properties:
  port:
    {
      type: integer,
      minimum: 0,
      maximum: 65535,
      default: 5100,
      description: The port to listen on. 0 takes a free one.,
    }
  host:
    {
      type: string,
      default: 127.0.0.1,
      description: The address to listen on. Beyond loopback it needs apiKey.,
    }
  publicUrl:
    {
      $ref: "#/$defs/url",
      description: The URL by which clients reach the server. It may carry a path prefix.,
    }
  trustProxy:
    {
      type: integer,
      minimum: 0,
      default: 0,
      description: "The number of proxies in front. At 0, forwarded headers are ignored.",
    }
  apiKey: { type: string, writeOnly: true, description: The administrator key. Empty means development mode. }
  databaseUrl:
    {
      type: string,
      writeOnly: true,
      description: "A PostgreSQL URL, or Host=…;Port=…;Database=…;Username=…;Password=…. Unset means embedded.",
    }
  allowedOrigins:
    {
      type: array,
      items: { $ref: "#/$defs/url" },
      default: [],
      description: Web origins that may call the server from a browser.,
    }
  timeZone:
    {
      type: string,
      format: time-zone,
      default: UTC,
      description: "An IANA name, such as Europe/Berlin. It is the zone of today(), of dates with no zone, and of the dates in run ids and pages.",
    }
  logLevel:
    {
      type: string,
      enum: [debug, info, warn, error, silent],
      default: info,
      x-aliases: {},
      description: The least level to log.,
    }
  retentionDays:
    {
      type: number,
      exclusiveMinimum: 0,
      maximum: 36500,
      description: Delete a run this long after it has ended. Unset means never.,
    }
  rateLimit:
    type: object
    additionalProperties: false
    default: {}
    properties:
      permitLimit:
        {
          type: integer,
          minimum: 0,
          default: 100,
          description: "Requests in a window, on each replica. 0 turns the limit off, for the console too.",
        }
      windowMinutes:
        { type: number, exclusiveMinimum: 0, default: 1, description: The length of the fixed window. }
      by:
        {
          type: string,
          enum: [ip, key],
          default: ip,
          x-aliases: {},
          description: "Count for each client address, or for each key and acting user.",
        }
      consolePerMinute:
        {
          type: integer,
          minimum: 0,
          default: 3000,
          description: "Requests a minute for each person in the console, which are counted apart. 0 turns this limit off.",
        }
  tools:
    type: object
    additionalProperties: false
    default: {}
    properties:
      disable: { type: array, items: { type: string }, default: [], description: Tools to leave out. }
  mcp:
    type: object
    additionalProperties: false
    default: {}
    properties:
      sessionIdleSeconds:
        {
          type: number,
          exclusiveMinimum: 0,
          maximum: 31536000,
          default: 1800,
          description: A session expires after this long with no request.,
        }
      keepAliveSeconds:
        {
          type: number,
          minimum: 0.1,
          maximum: 3600,
          default: 15,
          description: How often an open stream sends a comment.,
        }
      handBackSeconds:
        {
          type: number,
          exclusiveMinimum: 0,
          maximum: 86400,
          default: 50,
          description: A call that asked for no progress answers with its runId after this long.,
        }
  knowledge:
    type: object
    additionalProperties: false
    default: {}
    properties:
      embeddings:
        type: object
        additionalProperties: false
        default: { provider: local }
        required: [provider]
        properties:
          provider:
            type: string
            enum: [local, openai, none]
            x-aliases: {}
            description: "local runs a model on this machine, and openai is any compatible API. With none, search is by keyword."
          url: { $ref: "#/$defs/url", description: "The base URL, to which /embeddings is added." }
          apiKey: { type: string, writeOnly: true, description: Sent as a Bearer token. }
          model:
            type: string
            description: The provider's name for the model. For local it is a hub id or a folder, and by default ibm-granite/granite-embedding-107m-multilingual.
          pooling:
            type: string
            enum: [mean, cls]
            x-aliases: {}
            description: For a local model whose files do not say how its tokens become one vector.
          queryPrefix: { type: string, description: "Put before each query, for a model that expects it." }
          passagePrefix: { type: string, description: Put before each passage. }
          dimensions:
            {
              type: integer,
              minimum: 1,
              maximum: 16000,
              description: "The length of vector to ask for, where the model offers a choice.",
            }
          batchSize:
            { type: integer, minimum: 1, maximum: 2048, default: 10, description: Texts in one request. }
          timeoutSeconds:
            {
              type: number,
              exclusiveMinimum: 0,
              maximum: 45,
              default: 10,
              description: "How long to wait for one request, or a search for a local model.",
            }
      hubUrl:
        { $ref: "#/$defs/url", description: "A mirror of the Hugging Face hub, to fetch a local model from." }
      offline:
        type: boolean
        default: false
        x-aliases:
          {
            "1": true,
            "true": true,
            "yes": true,
            "on": true,
            "0": false,
            "false": false,
            "no": false,
            "off": false,
          }
        description: Never fetch a local model.
      modelCache:
        {
          type: string,
          description: "The folder that keeps fetched models. By default, ~/.cache/signoff/models.",
        }
  limits:
    type: object
    additionalProperties: false
    default: {}
    properties:
      bodyBytes: { type: integer, minimum: 1, description: The size of a JSON body. }
      nesting: { type: integer, minimum: 2, maximum: 500, description: The depth of JSON and YAML. }
      bpmnBytes: { type: integer, minimum: 1, description: The size of a BPMN file. }
      yamlBytes: { type: integer, minimum: 1, description: The size of a YAML file. }
      documentBytes: { type: integer, minimum: 1, description: The size of a knowledge document. }
      uploadBytes: { type: integer, minimum: 1, description: The size of an uploaded file. }
      responseBytes: { type: integer, minimum: 1, description: The size of a connection's answer. }
      variablesBytes: { type: integer, minimum: 1, description: "The size of a run's variables, as JSON." }
      itemsPerStep: { type: integer, minimum: 1, description: Signers or loop items in one step. }
      nodesPerCommand: { type: integer, minimum: 1, description: Nodes that one command may visit. }
      nodesPerRun: { type: integer, minimum: 1, description: Nodes that one run may visit. }
      callDepth: { type: integer, minimum: 0, description: Call activities within each other. }
      questionsPerCall:
        { type: integer, minimum: 0, description: Forms in one tool call. The run then waits. }
      sessionsPerKey: { type: integer, minimum: 1, description: Open MCP sessions of one key. }
  on:
    type: object
    additionalProperties: false
    default: {}
    properties:
      task.created: { $ref: "#/$defs/hook", description: A hook for each new task. }
      task.overdue: { $ref: "#/$defs/hook", description: A hook for each task that is open at its due date. }
      run.ended: { $ref: "#/$defs/hook", description: A hook for each run that ends. }
      run.incident: { $ref: "#/$defs/hook", description: A hook for each incident. }
$defs:
  url:
    {
      type: string,
      pattern: '^https?://[^/\s]',
      format: uri,
      writeOnly: true,
      x-expected: must be a URL that starts with http:// or https://,
    }
  hook:
    type: object
    additionalProperties: false
    required: [call]
    properties:
      call: { type: string, description: The operation to call. }
      with: { $ref: "common.schema.yaml#/$defs/values" }
      harmless: { $ref: "steps.schema.yaml#/$defs/harmless" }
      idempotent: { $ref: "steps.schema.yaml#/$defs/idempotent" }
      failsWith: { $ref: "steps.schema.yaml#/$defs/failsWith" }
      repeat: { $ref: "steps.schema.yaml#/$defs/repeat" }
      if: { type: [string, boolean], description: A FEEL condition. The hook is skipped when it is false. }
