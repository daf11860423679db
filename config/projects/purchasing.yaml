# yaml-language-server: $schema=../../spec/config/project.schema.yaml
id: 33333333-3333-4333-8333-333333333333
name: Purchasing
description: Small purchases, checked against the policy before a manager sees them.
version: 1.0.0
runTools: true
entrypoints:
  - id: ask_to_buy
    title: Ask to buy something
    description: Checks a purchase against the purchasing policy, and sends it to the person's manager if it fits.
    async: true
    parameters:
      item: { type: string, required: true, description: "What it is, and what it is for." }
      amount: { type: number, required: true, min: 0 }
    steps:
      - id: triage
        agent:
          model: model
          instructions: Look up the purchasing policy, and decide whether the request follows it.
          prompt: "{{ input.item }}, for {{ input.amount }} euros."
          tools: [searchKnowledge]
          output:
            compliant: { type: boolean, required: true }
            reason: { type: string, required: true, description: One sentence that names the rule. }
        # Without a model the manager checks it alone. The agent never approves: it only turns requests away.
        catch: manager
      - id: route
        switch:
          - { when: triage.compliant, next: manager }
          - { next: decline }
      - id: decline
        fail: { errCode: 4003, message: "{{ triage.reason }}" }
      - id: manager
        approve:
          title: "Buy {{ input.item }} for {{ input.amount }} euros?"
          details: = if triage.error = null then triage.reason else "It was not checked against the policy."
          by: { manager: true }
    output:
      approvedBy: = manager.by
