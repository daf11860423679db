$schema: https://json-schema.org/draft/2020-12/schema
title: tools/*.yaml
description: Tools on /mcp. One with the name of a packaged tool replaces it.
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
        name: { $ref: "common.schema.yaml#/$defs/toolName", description: The name that models call. }
        operation: { type: string, description: "An operationId of the API, or connection.operation." }
        entrypoint:
          type: object
          additionalProperties: false
          required: [project, id]
          description: "An entrypoint, in place of an operation. Such a tool takes no parameters, with or result."
          properties:
            project: { $ref: "../common.yaml#/schemas/projectId" }
            id: { type: string, description: The id of the entrypoint. }
            target: { $ref: "../common.yaml#/schemas/target", default: latest }
        title: { type: string, description: "By default, the operation's summary." }
        description: { type: string, description: "What a model reads. By default, the operation's." }
        parameters:
          {
            $ref: "common.schema.yaml#/$defs/fields",
            description: "The tool's arguments. By default, the operation's own, less those that with fixes.",
          }
        with:
          {
            $ref: "common.schema.yaml#/$defs/values",
            description: The operation's input. It sees input and caller.,
          }
        result:
          {
            $ref: "common.schema.yaml#/$defs/values",
            description: "What the tool returns. It sees input, caller and result.",
          }
        permission:
          {
            $ref: "../schemas.yaml#/Permission",
            description: "A permission that a key needs besides the operation's own. On a connection, in place of connections.call.",
          }
        readOnly: { type: boolean, description: Overrides the hint that the tool changes nothing. }
        destructive:
          { type: boolean, description: Overrides the hint that the tool's work is hard to take back. }
