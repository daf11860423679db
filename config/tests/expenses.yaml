# yaml-language-server: $schema=../../spec/config/tests.schema.yaml
tests:
  - name: A large claim for meals asks for guests, and needs Finance
    entrypoint: claim
    starter: alice
    now: 2026-08-28
    input: { amount: 1200, category: meals, spentOn: 2026-08-27 }
    script:
      - { answer: guests, with: { names: The sourcing team } }
      - { answer: purpose, with: { reason: Harvest dinner, costCentre: sourcing } }
      - { agree: manager }
      - { agree: finance, by: frank }
    expect:
      status: success
      path: [guests, purpose, manager, finance]
      output: { amount: 1200, costCentre: sourcing, approvedBy: [bob, frank] }

  - name: Nobody in Finance approves their own claim
    entrypoint: claim
    starter: frank
    now: 2026-08-28
    input: { amount: 1200, category: travel, spentOn: 2026-08-27 }
    script:
      - { answer: purpose, with: { reason: The tea fair, costCentre: office } }
      - { agree: manager }
      - { agree: finance, by: frank, fails: not_assignee }
    expect: { status: waiting_for_input, openTasks: [finance] }

  - name: A claim after 90 days is turned away
    entrypoint: claim
    starter: alice
    now: 2026-08-28
    input: { amount: 20, category: travel, spentOn: 2026-05-29 }
    expect: { status: failed, error: { errCode: 4001 } }
