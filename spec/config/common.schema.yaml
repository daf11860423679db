$schema: https://json-schema.org/draft/2020-12/schema
title: Parts that several config files share
$defs:
  id: { type: string, minLength: 1, maxLength: 200 }
  values: { type: object, description: 'Fixed values, FEEL after "=", or text with {{ FEEL }} in it.' }
  text: { type: string }
  toolName:
    { type: string, pattern: "^[A-Za-z0-9_-]{1,64}$", x-expected: "must be 1 to 64 letters, digits, _ or -" }
  fields:
    type: object
    description: Fields by name.
    additionalProperties:
      type: object
      required: [type]
      additionalProperties: false
      properties:
        type:
          {
            type: string,
            enum: [string, number, integer, boolean, file, object, date, time, datetime, date-range],
            x-aliases: {},
          }
        title: { type: string }
        description: { type: string }
        required: { type: boolean, description: "It must be given, and not be empty." }
        default: {}
        options:
          type: array
          minItems: 1
          description: The allowed values, each plain or with a label.
          items:
            if: { type: object }
            then:
              required: [value]
              additionalProperties: false
              properties: { value: { type: [string, number, boolean] }, label: { type: string } }
            else: { type: [string, number, boolean] }
        multiple: { type: boolean, description: It is a list of such values. }
        min: { type: number, description: "The least value, or the shortest text." }
        max: { type: number, description: "The greatest value, or the longest text." }
        fields: { $ref: "#/$defs/fields" }
