# The tools that the MCP conformance suite calls, by the names and fields that it asks for.
id: fixtures
version: 1.0.0
entrypoints:
  - { id: text, output: { text: A plain result. } }
  - { id: error, steps: [{ id: stop, fail: { message: This tool always fails. } }] }
  - { id: progress, steps: [{ id: nap, wait: PT2.5S }] }
  - id: account
    parameters: { message: { type: string, required: true } }
    steps:
      - id: account
        ask:
          title: "{{ input.message }}"
          fields:
            username: { type: string, required: true }
            email: { type: string, required: true }
    output: { account: = account }
  - id: defaults
    steps:
      - id: person
        ask:
          fields:
            name: { type: string, default: John Doe }
            age: { type: integer, default: 30 }
            score: { type: number, default: 95.5 }
            status: { type: string, options: [active, inactive, pending], default: active }
            verified: { type: boolean, default: true }
    output: { person: = person }
  - id: choices
    steps:
      - id: choices
        ask:
          fields:
            untitledSingle: { type: string, options: &plain [option1, option2, option3] }
            titledSingle:
              type: string
              options: &labelled
                - { value: value1, label: One }
                - { value: value2, label: Two }
                - { value: value3, label: Three }
            legacyEnum: { type: string, options: [{ value: opt1, label: One }, { value: opt2, label: Two }] }
            untitledMulti: { type: string, multiple: true, options: *plain }
            titledMulti: { type: string, multiple: true, options: *labelled }
    output: { choices: = choices }
  - id: greeting
    steps:
      - id: user_name
        ask: { title: What is your name?, fields: { name: { type: string, required: true } } }
    output: { greeting: "Hello, {{ user_name.name }}!" }
  - id: confirmation
    steps:
      - id: confirm
        ask: { title: Go on?, fields: { ok: { type: boolean, required: true } } }
    output: { state: state-ok }
  - id: two_rounds
    steps:
      - id: step1
        ask: { title: What is your name?, fields: { name: { type: string, required: true } } }
      - id: step2
        ask: { title: Which colour do you like?, fields: { color: { type: string, required: true } } }
    output: { name: = step1.name, color: = step2.color }
