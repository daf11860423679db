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
          type: string
          enum: [string, number, integer, boolean, file, object, date, time, datetime, date-range]
          x-aliases: {}
          description: The type of the value. A `date` is written 2026-08-28, a `time` 14:30:00, a `datetime` 2026-08-28T14:30:00 with or without a zone, and a `date-range` 2026-08-24/2026-08-28.
        title: { type: string, description: The label in a form. }
        description:
          type: string
          description: Tells a person or a model what to enter.
        required:
          type: boolean
          description: The value must be given, and must not be empty.
        default: { description: The value to use if none is given. }
        options:
          type: array
          minItems: 1
          description: The allowed values. Write each as a plain value, or as `{ value, label }`.
          items:
            if: { type: object }
            then:
              required: [value]
              additionalProperties: false
              properties: { value: { type: [string, number, boolean] }, label: { type: string } }
            else: { type: [string, number, boolean] }
        multiple: { type: boolean, description: The value is a list of this type. }
        min:
          type: number
          description: The lowest number, or the shortest length of a string.
        max:
          type: number
          description: The highest number, or the longest length of a string.
        fields:
          $ref: "#/$defs/fields"
          description: For the type `object`, the fields inside it.
