$schema: https://json-schema.org/draft/2020-12/schema
title: tools/*.yaml
description: The tools on `/mcp`. A tool with the name of a packaged tool replaces that tool.
x-no-blanks: true
type: object
additionalProperties: false
properties:
  tools:
    type: array
    default: []
    items:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name:
          $ref: "common.schema.yaml#/$defs/toolName"
          description: The name by which a model calls the tool.
        operation:
          type: string
          description: "What the tool calls: an `operationId` of the API, `CONNECTION.OPERATION`, or an operation in code."
        entrypoint:
          type: object
          additionalProperties: false
          required: [project, id]
          description: A project's entrypoint to start, in place of `operation`. Such a tool takes no `parameters`, `with` or `result`.
          properties:
            project: { $ref: "../common.yaml#/schemas/projectId" }
            id: { type: string, description: The id of the entrypoint. }
            target: { $ref: "../common.yaml#/schemas/target", default: latest }
        title:
          type: string
          description: The name that people see. By default it is `name` if the tool has its own `description`, and otherwise the operation's summary.
        description:
          type: string
          description: Tells the model what the tool does. By default, the operation's description.
        parameters:
          $ref: "common.schema.yaml#/$defs/fields"
          description: The tool's arguments, as fields. By default, all of the operation's inputs that `with` does not set.
        with:
          $ref: "common.schema.yaml#/$defs/values"
          description: Inputs of the operation that the caller cannot override. Expressions can read `input`, `caller.userId` and `caller.roles`.
        result:
          $ref: "common.schema.yaml#/$defs/values"
          description: The keys that the tool returns. Expressions can read `input`, `caller` and the operation's `result`. By default, the tool returns that whole result.
        permission:
          $ref: "../schemas.yaml#/Permission"
          description: A permission that a key needs for this tool, besides the operation's own. For a connection's operation, it replaces `connections.call`.
        readOnly:
          type: boolean
          description: Overrides `readOnlyHint`, which tells clients that the tool changes nothing.
        destructive:
          type: boolean
          description: Overrides `destructiveHint`, which tells clients that the tool's work is hard to undo.
