$schema: https://json-schema.org/draft/2020-12/schema
title: people.yaml
description: A user needs to be listed only to have roles, a manager or a key. Removing one deletes them, and revokes their keys for good.
type: object
additionalProperties: false
properties:
  users:
    type: array
    default: []
    items:
      type: object
      additionalProperties: false
      required: [id]
      properties:
        id: { $ref: "common.schema.yaml#/$defs/id", description: "Matched exactly, letter case too." }
        name: { type: string, description: The name that people see. }
        email: { type: string, description: An address for hooks to use. }
        roles:
          {
            type: array,
            items: { $ref: "common.schema.yaml#/$defs/id" },
            default: [],
            description: The user's roles.,
          }
        manager: { $ref: "common.schema.yaml#/$defs/id", description: The id of the user's manager. }
        active:
          {
            type: boolean,
            default: true,
            description: "An inactive user can do nothing, and their keys stop until they are active again.",
          }
        attributes: { type: object, default: {}, description: What expressions see as starter.attributes. }
