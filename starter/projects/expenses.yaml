# yaml-language-server: $schema=../.schemas/project.json
id: expenses
name: Expenses
# A release never changes. Raise the version to put an edit online.
version: 1.0.0
entrypoints:
  - id: claim
    title: Claim an expense
    description: Files a claim for money that the person has spent. Their manager approves it.
    # The call returns while the run waits for the manager.
    async: true
    parameters:
      amount: { type: number, required: true, min: 0.01, description: In euros. }
      reason: { type: string, required: true }
    steps:
      - id: manager
        approve:
          title: "Repay {{ input.amount }} euros to {{ starter.name }}?"
          details: = input.reason
          by: { manager: true }
    output:
      approvedBy: = manager.by
