$schema: https://json-schema.org/draft/2020-12/schema
title: Steps
$defs:
  name:
    type: string
    pattern: '^[\p{L}_][\p{L}\p{N}_-]{0,99}$'
    x-expected: must be a letter or _, and then up to 99 letters, digits, _ or -
  steps:
    type: array
    description: Steps, which run in order.
    items:
      type: object
      required: [id]
      additionalProperties: false
      properties:
        id: { $ref: "#/$defs/name", description: The name under which later steps read its result. }
        title: { type: string, description: "What people see. By default, the id." }
        if:
          {
            type: [string, boolean],
            description: A FEEL condition. When it is false the step is skipped and yields null.,
          }
        each:
          {
            type: [string, array],
            description: "A list. The step runs for every item, in order, and yields a list.",
          }
        set: { $ref: "common.schema.yaml#/$defs/values", description: "Verb: yields these values." }
        call:
          { type: string, description: "Verb: calls an operation, or alias.entrypoint of a related project." }
        ask: { $ref: "#/$defs/ask", description: "Verb: asks for fields, and yields them." }
        approve:
          {
            $ref: "#/$defs/approve",
            description: "Verb: asks for a decision, and yields approved, by and comment. It takes the keys of ask, less fields.",
          }
        switch:
          type: array
          minItems: 1
          description: "Verb: goes to the next of the first case whose when holds. The last case has no when."
          items:
            type: object
            required: [next]
            additionalProperties: false
            properties:
              when: { type: [string, boolean] }
              next: { type: string }
        parallel:
          type: object
          minProperties: 1
          description: "Verb: runs named lists of steps side by side, and yields a map by name."
          additionalProperties: { $ref: "#/$defs/steps" }
        wait: { type: string, description: "Verb: waits for an ISO 8601 duration, or until a date." }
        process:
          { type: string, description: "Verb: starts the process of this code, and waits for its end." }
        agent:
          {
            $ref: "#/$defs/agent",
            description: "Verb: lets a model call tools until it answers, and yields that answer.",
          }
        fail:
          type: object
          required: [message]
          additionalProperties: false
          description: "Verb: ends the run as failed."
          properties:
            errCode:
              { type: [integer, string], description: "What the caller gets as errCode. By default, 1." }
            message: { type: string, description: What the caller is told. }
        with: { $ref: "common.schema.yaml#/$defs/values", description: The input of a call or process. }
        retry: { type: integer, minimum: 0, maximum: 100, description: Extra attempts after a failure. }
        timeout: { type: string, description: "An ISO 8601 duration, after which the step fails." }
        allowSelf: { type: boolean, description: "The starter may decide this step." }
        optional: { $ref: "#/$defs/optional" }
        overrules: { $ref: "#/$defs/overrules" }
        evenIfRefused: { $ref: "#/$defs/evenIfRefused" }
        harmless: { $ref: "#/$defs/harmless" }
        idempotent: { $ref: "#/$defs/idempotent" }
        failsWith: { $ref: "#/$defs/failsWith" }
        repeat: { $ref: "#/$defs/repeat" }
        next: { type: string, description: "The step of this list to go to afterwards, or end." }
        catch:
          { type: string, description: "The step to go to on a failure, or end. This one then yields error." }
        refused: { type: string, description: "The step to go to on a refusal, or end." }
  optional:
    { type: boolean, description: "The step is a choice. Its refusal routes the run, and never stands." }
  overrules:
    type: [boolean, array]
    items: { type: string }
    description: "This decision is an appeal: against the refusals that lead to it, or those of the listed steps."
  evenIfRefused:
    { type: boolean, description: "This write runs while a refusal stands, say to record the outcome." }
  harmless:
    { type: boolean, description: "It is a notice, a log line or a search, and is treated as a read." }
  idempotent:
    {
      type: boolean,
      description: "The other system acts once for one Idempotency-Key, so a write whose outcome is unknown can be tried again.",
    }
  failsWith:
    type: array
    items: { type: integer, minimum: 300, maximum: 599 }
    description: "More statuses by which the other system says that it did nothing. A 4xx and a 503 always do."
  repeat: { type: boolean, description: "The write is made again when the run comes back to it." }
  approve:
    type: object
    additionalProperties: false
    properties: &question
      title: { type: string, description: The question. }
      details: { type: string, description: What the person should know to answer. }
      files:
        {
          type: [string, array],
          description: "An expression that gives the files to show, or a list of them.",
        }
      due: { type: string, description: "An ISO 8601 duration or date, for the task.overdue hook." }
      by: &by
        type: object
        additionalProperties: false
        description: "Who answers: user, users, role or manager. By default, the caller."
        properties:
          user: { type: string }
          users: { type: [array, string], items: { type: string } }
          role: { type: string }
          manager: { type: boolean }
          starter: { type: boolean }
      quorum:
        type: [integer, string]
        x-aliases: { all: all }
        description: "How many must answer: a count, or all. By default, 1."
        if: { type: string }
        then: { enum: [all] }
        else: { minimum: 1 }
      sequential: { type: boolean, description: People are asked one after another. }
      allowSelf: { type: boolean, description: The starter may get this task. }
  ask:
    type: object
    additionalProperties: false
    properties:
      <<: *question
      fields: { $ref: "common.schema.yaml#/$defs/fields", description: What to ask for. }
  agent:
    type: object
    additionalProperties: false
    required: [model, prompt]
    properties:
      model: { type: string, description: The name of an openai connection. }
      instructions: { type: string, description: The system message. }
      prompt: { type: string, description: The user message. }
      tools:
        {
          type: array,
          items: { type: string },
          default: [],
          description: "The operations that it may call. crm.* stands for all of a connection's.",
        }
      confirm:
        {
          type: array,
          items: { type: string },
          default: [],
          description: "Those among them of which a person approves each call.",
        }
      confirmBy:
        { <<: *by, description: "Who approves: user, users, role or manager. By default, the starter." }
      maxRounds:
        {
          type: integer,
          minimum: 1,
          maximum: 100,
          default: 10,
          description: How often the model may be asked.,
        }
      output:
        {
          $ref: "common.schema.yaml#/$defs/fields",
          description: "The fields of its answer. Without them it yields text.",
        }
