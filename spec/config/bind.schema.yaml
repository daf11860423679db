$schema: https://json-schema.org/draft/2020-12/schema
title: processes/*.bind.yaml
description: Completes or overrides the BPMN file of the same name, by element id.
x-no-blanks: true
type: object
additionalProperties: false
properties:
  parameters:
    {
      $ref: "common.schema.yaml#/$defs/fields",
      description: "The variables that a start takes, and no others.",
    }
  decides: { type: boolean, description: "With false, no task is a decision unless it says so under tasks." }
  allowSelf: { type: boolean, description: The starter may decide every task. }
  keepOpen:
    type: array
    items: { type: integer, minimum: 1, maximum: 2147483647 }
    description: Earlier versions that can still be started, although their approvals differ from the newest one's.
  startable:
    type: boolean
    description: It can be started directly, although another process calls it after a decision.
  assign:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        user: { type: string, description: "A user id, or an expression." }
        users:
          {
            type: [array, string],
            items: { type: string },
            description: "User ids, or an expression that gives a list.",
          }
        role: { type: string, description: "A role, or an expression." }
        manager: { type: boolean, description: The starter's manager. }
        starter: { type: boolean, description: The starter. }
        quorum:
          type: [number, string]
          x-aliases: { all: all }
          description: "Makes the step a countersign that needs all, a count, or a share below 1."
          if: { type: string }
          then: { enum: [all] }
          else: { exclusiveMinimum: 0, if: { minimum: 1 }, then: { type: integer } }
        sequential: { type: boolean, description: Signers are asked one after another. }
        allowSelf: { type: boolean, description: The starter may decide this task. }
  tasks:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        title: { $ref: "common.schema.yaml#/$defs/text", description: "By default, the element's name." }
        details:
          { $ref: "common.schema.yaml#/$defs/text", description: "By default, the element's documentation." }
        fields:
          {
            $ref: "common.schema.yaml#/$defs/fields",
            description: The task's form. The task may change these variables.,
          }
        due: { type: string, description: An ISO 8601 duration or date. }
        decides:
          { type: boolean, description: "With false it is work to report, and needs no approvalStatus." }
        allowSelf: { type: boolean, description: The starter may decide this task. }
        refusedWhen: { type: string, description: 'A FEEL condition that holds when its verdict is a "no".' }
        optional: { $ref: "steps.schema.yaml#/$defs/optional" }
        overrules: { $ref: "steps.schema.yaml#/$defs/overrules" }
        evenIfRefused: { $ref: "steps.schema.yaml#/$defs/evenIfRefused" }
        harmless: { $ref: "steps.schema.yaml#/$defs/harmless" }
        repeat: { $ref: "steps.schema.yaml#/$defs/repeat" }
  refused:
    type: object
    additionalProperties: { type: string, description: The id of the step to which a refusal goes. }
  conditions:
    type: object
    additionalProperties: { type: [string, boolean], description: A FEEL condition for the flow. }
  steps:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        call: { type: string, description: The operation to call. }
        agent: { $ref: "steps.schema.yaml#/$defs/agent", description: "An agent, in place of a call." }
        with: { $ref: "common.schema.yaml#/$defs/values", description: The operation's input. }
        retry: { type: integer, minimum: 0, maximum: 100, description: Extra attempts after a failure. }
        output:
          {
            $ref: "common.schema.yaml#/$defs/values",
            description: "Variables to set. It sees result. By default the result is kept under the element's id.",
          }
        set:
          { $ref: "common.schema.yaml#/$defs/values", description: "Variables to set, in place of a call." }
        optional: { $ref: "steps.schema.yaml#/$defs/optional" }
        evenIfRefused: { $ref: "steps.schema.yaml#/$defs/evenIfRefused" }
        harmless: { $ref: "steps.schema.yaml#/$defs/harmless" }
        idempotent: { $ref: "steps.schema.yaml#/$defs/idempotent" }
        failsWith: { $ref: "steps.schema.yaml#/$defs/failsWith" }
        repeat: { $ref: "steps.schema.yaml#/$defs/repeat" }
