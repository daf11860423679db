$schema: https://json-schema.org/draft/2020-12/schema
title: tests/*.yaml
description: Tests of entrypoints and processes, which signoff test runs. Their values are never expressions.
x-no-blanks: true
type: object
additionalProperties: false
properties:
  tests:
    type: array
    default: []
    items:
      type: object
      additionalProperties: false
      required: [name, starter]
      properties:
        name: { type: string, minLength: 1, description: What the test shows. }
        entrypoint: { type: string, description: The id of the entrypoint to call. }
        project: { type: string, description: "The id of its project, if several have such an entrypoint." }
        process: { type: string, description: "The code of the process to start, in place of an entrypoint." }
        starter: { $ref: "common.schema.yaml#/$defs/id", description: The user who starts the run. }
        now:
          { type: string, default: "2026-01-01T09:00:00Z", description: The date or time at which it starts. }
        input: { type: object, default: {}, description: "The arguments, or the variables of a process." }
        nextActivityId: { $ref: "#/$defs/nextActivityId" }
        nextPerformers: { $ref: "#/$defs/nextPerformers" }
        files:
          type: array
          default: []
          description: The id, name, mimeType and size of files. One that is not listed has its id as its name.
          items:
            type: object
            additionalProperties: false
            required: [id]
            properties:
              id: { type: string }
              name: { type: string }
              mimeType: { type: string }
              size: { type: integer, minimum: 0 }
        calls:
          type: array
          default: []
          description: A stand-in for each call that the run makes. Every one must be used.
          items: { $ref: "#/$defs/standIn" }
        script:
          type: array
          default: []
          description: What happens after the start, in order.
          items: { $ref: "#/$defs/action" }
        expect: { $ref: "#/$defs/expect", description: How the run stands after the script. }
        fails: { type: string, description: "The error code that turns the start away, in place of expect." }
$defs:
  nextActivityId: { type: string, description: "The way on, where it is the person's choice." }
  nextPerformers:
    type: object
    description: The users for steps that name nobody.
    additionalProperties: { type: array, items: { $ref: "common.schema.yaml#/$defs/id" } }
  standIn:
    type: object
    additionalProperties: false
    properties:
      call: { type: string, description: The operation that it stands in for. }
      model: { type: string, description: "The model that it stands in for, in place of call." }
      with: { type: object, description: The arguments that the call must have. A model's are prompt alone. }
      result: { description: "What it returns. A model returns text, or the agent's output." }
      error:
        type: object
        description: It fails with this message and code, and has done nothing.
        additionalProperties: false
        required: [message]
        properties: { message: { type: string }, code: { type: string, default: connection_failed } }
      outcome:
        {
          type: string,
          enum: [unknown],
          description: "No answer comes, so a write may have been done. In place of result.",
        }
      tool: { type: string, description: The model asks for this operation to be called. }
      arguments: { type: object, description: The arguments that the model gives the tool. }
      takes: { type: string, description: "How long it takes, such as PT10M." }
      times: { type: integer, minimum: 1, default: 1, description: How many calls it stands in for. }
  action:
    type: object
    additionalProperties: false
    properties:
      answer: { type: string, description: "Completes the task of this step, with no approvalStatus." }
      agree: { type: string, description: Agrees at this step. }
      refuse: { type: string, description: Refuses at this step. }
      sendBack: { type: string, description: Sends the task of this step back. }
      reject: { type: string, description: Returns the request from this step to its starter. }
      withdraw: { type: string, description: Takes back what was done at this step. }
      delegate: { type: string, description: Hands the task of this step over. }
      addSigner: { type: string, description: Asks one more person at this step. }
      message: { type: string, description: Sends the message of this name. }
      settle:
        {
          type: string,
          description: "An administrator settles the write of this step, with outcome and result.",
        }
      retry: { type: string, description: An administrator retries the incident at this step. }
      outcome: { type: string, enum: [done, not_done], description: What became of the write. }
      result: { description: "With done, what the write returned." }
      wait: { type: string, description: "Moves the clock by a duration, or to a date." }
      expect: { $ref: "#/$defs/expect", description: How the run stands at this point. }
      by: { $ref: "common.schema.yaml#/$defs/id", description: "Who acts. By default, the task's only user." }
      with: { type: object, description: The fields or variables that they give. }
      to: { type: string, description: "The user to delegate to or to add, or the step to send back to." }
      comment: { type: string, description: What they say. }
      shown:
        type: object
        description: What the task must have shown them, and what their answer must have changed.
        additionalProperties: false
        minProperties: 1
        properties:
          title: { type: string }
          details: { type: string }
          values: { type: object }
          files: { type: array, items: { type: string } }
          changed: { type: object }
      nextActivityId: { $ref: "#/$defs/nextActivityId" }
      nextPerformers: { $ref: "#/$defs/nextPerformers" }
      fails: { type: string, description: The error code that must turn the action away. }
  refusal:
    type: [object, boolean]
    additionalProperties: false
    properties:
      activityId: { type: string }
      by: { $ref: "common.schema.yaml#/$defs/id" }
      comment: { type: string }
      cutShort: { type: boolean }
  expect:
    type: object
    additionalProperties: false
    minProperties: 1
    properties:
      status:
        type: string
        enum: [running, waiting_for_input, incident, success, refused, failed, timed_out]
        description: The run's status.
      approvalStatus:
        { type: string, enum: [agreed, refused], description: The decision with which it ended. }
      refusal:
        $ref: "#/$defs/refusal"
        description: The activityId, by, comment or cutShort of the earliest refusal that stands. With false, none does.
      path:
        type: array
        items: { type: string }
        description: The steps that it has reached, each once, in order.
      openTasks:
        type: array
        description: All open tasks, each as its step's id or as a map.
        items:
          if: { type: object }
          then:
            required: [activityId]
            additionalProperties: false
            properties:
              activityId: { type: string }
              title: { type: string }
              details: { type: string }
              users: { type: array, items: { type: string } }
              roles: { type: array, items: { type: string } }
              decides: { type: boolean }
              verdicts: { type: array, items: { type: string } }
              refusal: { $ref: "#/$defs/refusal" }
          else: { type: string }
      writes:
        type: array
        description: All its writes and those of the runs that it called, in order, each as its activityId, outcome or input.
        items:
          type: object
          additionalProperties: false
          properties:
            activityId: { type: string }
            outcome: { type: string, enum: [sent, unknown, done, not_done] }
            input: { type: object }
      variables: { type: object, description: "Variables, and what steps yielded." }
      output: { type: object, description: What an entrypoint returned. }
      error:
        type: object
        description: The code, message or errCode of its failure or incident.
        additionalProperties: false
        properties: { code: { type: string }, message: { type: string }, errCode: { type: [number, string] } }
