# yaml-language-server: $schema=../.schemas/tools.json
# These are served on /mcp, beside the packaged tools.
tools:
  # An operation of the API, with arguments and a result of your choosing.
  - name: look_up_policy
    description: Find what company policy says about a question.
    operation: searchKnowledge
    parameters:
      question: { type: string, required: true }
    with:
      query: = input.question
      count: 3
    result:
      passages: = result.data.content

  # The entrypoint of projects/expenses.yaml, at its latest release.
  - name: claim_expense
    entrypoint: { project: expenses, id: claim }
