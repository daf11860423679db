$schema: https://json-schema.org/draft/2020-12/schema
title: projects/*.yaml
description: A project. Each entrypoint is one tool on the project's own MCP endpoint.
x-no-blanks: true
type: object
additionalProperties: false
required: [id]
properties:
  id: { $ref: "../common.yaml#/schemas/projectId", description: "The id in its URL, such as a UUID." }
  name: { type: string, description: "By default, the id." }
  description: { type: string, default: "", description: What a model is told of the project. }
  projectType:
    { type: string, default: workflow, x-caseless: true, description: Any other type has no MCP endpoint. }
  version:
    {
      $ref: "../common.yaml#/schemas/release",
      description: "A new version is released and goes online. Going back to an earlier one, with its content, puts that online.",
    }
  keepOpen:
    type: array
    items: { $ref: "../common.yaml#/schemas/release" }
    description: Releases that can still be started, although their approvals differ from the online one's. It needs no new release.
  related:
    type: object
    default: {}
    description: Project ids by alias. Where both list each other, a step can call alias.entrypoint.
    additionalProperties: { $ref: "../common.yaml#/schemas/projectId" }
  runTools:
    {
      type: boolean,
      default: false,
      description: "Adds the tools get_run, answer_run, cancel_run and create_upload.",
    }
  entrypoints:
    type: array
    default: []
    items:
      type: object
      additionalProperties: false
      required: [id]
      properties:
        id: { $ref: "common.schema.yaml#/$defs/toolName", description: The name of the tool. }
        title: { type: string, description: "By default, the id." }
        description: { type: string, description: "What a model reads. By default, the title." }
        parameters:
          {
            $ref: "common.schema.yaml#/$defs/fields",
            default: {},
            description: The tool's arguments. Steps read them as input.,
          }
        key:
          {
            type: string,
            description: An expression on input and starter. A second call with the same value returns the unfinished run.,
          }
        async:
          {
            type: boolean,
            default: false,
            description: "Waiting for someone else is a normal result, not an error.",
          }
        startable:
          type: boolean
          description: It can be started directly, although another project calls it after a decision. It needs no new release.
        timeout:
          {
            type: string,
            default: PT5M,
            description: "How long a run may work, as an ISO 8601 duration. Waiting does not count.",
          }
        steps: { $ref: "steps.schema.yaml#/$defs/steps", default: [] }
        output: { $ref: "common.schema.yaml#/$defs/values", description: What the tool returns. }
