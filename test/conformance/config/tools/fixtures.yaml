tools:
  - { name: test_simple_text, entrypoint: { project: fixtures, id: text } }
  - { name: test_error_handling, entrypoint: { project: fixtures, id: error } }
  - { name: test_tool_with_progress, entrypoint: { project: fixtures, id: progress } }
  - { name: test_elicitation, entrypoint: { project: fixtures, id: account } }
  - { name: test_elicitation_sep1034_defaults, entrypoint: { project: fixtures, id: defaults } }
  - { name: test_elicitation_sep1330_enums, entrypoint: { project: fixtures, id: choices } }
  - { name: test_input_required_result_elicitation, entrypoint: { project: fixtures, id: greeting } }
  - { name: test_input_required_result_request_state, entrypoint: { project: fixtures, id: confirmation } }
  - { name: test_input_required_result_tampered_state, entrypoint: { project: fixtures, id: confirmation } }
  - { name: test_input_required_result_multi_round, entrypoint: { project: fixtures, id: two_rounds } }
  - { name: test_streaming_elicitation, entrypoint: { project: fixtures, id: greeting } }
  - { name: test_logging_tool, entrypoint: { project: fixtures, id: text } }
  - {
      name: test_trigger_tool_change,
      operation: setOnlineVersion,
      with: { projectId: fixtures, version: 1.0.0 },
    }
