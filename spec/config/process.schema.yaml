$schema: https://json-schema.org/draft/2020-12/schema
title: processes/*.yaml
description: A process that is written as steps.
x-no-blanks: true
type: object
additionalProperties: false
required: [code, steps]
properties:
  code:
    type: string
    pattern: "^[^/]{1,200}$"
    x-expected: must be 1 to 200 characters, with no /
    description: Its processCode.
  name: { type: string, description: "By default, the code." }
  description: { type: string, default: "", description: What list_processes shows. }
  keepOpen:
    type: array
    items: { type: integer, minimum: 1, maximum: 2147483647 }
    description: Earlier versions that can still be started, although their approvals differ from the newest one's.
  startable:
    type: boolean
    description: It can be started directly, although another process calls it after a decision.
  parameters:
    {
      $ref: "common.schema.yaml#/$defs/fields",
      default: {},
      description: The variables that a start takes. Steps read them as input.,
    }
  steps: { $ref: "steps.schema.yaml#/$defs/steps" }
