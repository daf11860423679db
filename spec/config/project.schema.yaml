$schema: https://json-schema.org/draft/2020-12/schema
title: projects/*.yaml
description: A project. Each entrypoint is one tool on the project's own MCP endpoint.
x-no-blanks: true
type: object
additionalProperties: false
required: [id]
properties:
  id:
    $ref: "../common.yaml#/schemas/projectId"
    description: The id in the endpoint's URL, such as a UUID.
  name: { type: string, description: "The name that people see. By default, the id." }
  description: { type: string, default: "", description: Tells a model what the project is for. }
  projectType:
    type: string
    default: workflow
    x-caseless: true
    description: A project of any other type than `workflow` has no MCP endpoint.
  version:
    $ref: "../common.yaml#/schemas/release"
    description: A new version is released and goes online. To roll back, restore an earlier version together with its content.
  keepOpen:
    type: array
    items: { $ref: "../common.yaml#/schemas/release" }
    description: Releases that may still be started, although their approvals differ from the online release's. Changing this needs no release.
  related:
    type: object
    default: {}
    description: Other projects, as ids by alias. If two projects list each other, a step can call `alias.entrypoint`.
    additionalProperties: { $ref: "../common.yaml#/schemas/projectId" }
  runTools:
    type: boolean
    default: false
    description: Adds the tools `get_run`, `answer_run`, `cancel_run` and `create_upload`, with which a model can finish a run after its call has returned.
  entrypoints:
    type: array
    default: []
    items:
      type: object
      additionalProperties: false
      required: [id]
      properties:
        id: { $ref: "common.schema.yaml#/$defs/toolName", description: The name of the tool. }
        title: { type: string, description: "The name that people see. By default, the id." }
        description:
          type: string
          description: Tells a model what the tool does. By default, the title.
        parameters:
          $ref: "common.schema.yaml#/$defs/fields"
          default: {}
          description: The tool's arguments, as fields. Any other argument is refused. Steps read them as `input`.
        key:
          type: string
          description: An expression that reads `input` or `starter`, and is evaluated once, at the start. While a run with that value is unfinished, another call returns that run and its own arguments are not used. A draft's runs never match a release's.
        async:
          type: boolean
          default: false
          description: With true, waiting for someone else is a normal result that has `pendingInput`, and not an error.
        startable:
          type: boolean
          description: Allows starting this entrypoint directly, although another project calls it after a decision. Changing this needs no release.
        timeout:
          type: string
          default: PT5M
          description: How long a run may spend in calls, in total, as an ISO 8601 duration. Waiting for a person, a timer, a child run, the queue or a connection's `maxConcurrent` does not count. If a write is in progress when the time is up, the run becomes an incident.
        steps: { $ref: "steps.schema.yaml#/$defs/steps", default: [] }
        output:
          $ref: "common.schema.yaml#/$defs/values"
          description: What the tool returns. If it has an `errCode` other than 0, the run ends as `failed`.
