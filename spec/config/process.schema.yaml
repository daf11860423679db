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
    description: The `processCode` by which it is started.
  name: { type: string, description: "The name that people see. By default, the code." }
  description: { type: string, default: "", description: The text that `list_processes` shows. }
  keepOpen:
    type: array
    items: { type: integer, minimum: 1, maximum: 2147483647 }
    description: Earlier versions that may still be started, although their approvals differ from the newest version's.
  startable:
    type: boolean
    description: Allows starting this process directly, although another process calls it after a decision.
  parameters:
    $ref: "common.schema.yaml#/$defs/fields"
    default: {}
    description: The variables that a start takes, as fields. Steps read them as `input`.
  steps: { $ref: "steps.schema.yaml#/$defs/steps" }
