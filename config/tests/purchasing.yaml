# yaml-language-server: $schema=../../spec/config/tests.schema.yaml
tests:
  - name: A purchase that fits the policy goes to the manager
    entrypoint: ask_to_buy
    starter: alice
    input: { item: A kettle, amount: 80 }
    calls:
      - model: model
        with: { prompt: "A kettle, for 80 euros." }
        tool: searchKnowledge
        arguments: { query: small purchases }
      - { call: searchKnowledge, result: { data: [] } }
      - { model: model, result: { compliant: true, reason: It is a small purchase. } }
    script:
      - { expect: { openTasks: [{ activityId: manager, details: It is a small purchase. }] } }
      - { agree: manager }
    expect: { status: success, path: [triage, route, manager], output: { approvedBy: bob } }

  - name: A purchase against the policy is turned away
    entrypoint: ask_to_buy
    starter: alice
    input: { item: A sailing boat, amount: 90000 }
    calls:
      - { model: model, result: { compliant: false, reason: It is not for the business. } }
    expect: { status: failed, error: { errCode: 4003, message: It is not for the business. } }

  - name: Without a model the manager decides alone
    entrypoint: ask_to_buy
    starter: alice
    input: { item: A kettle, amount: 80 }
    calls:
      - { model: model, error: { message: The model is down. }, times: 3 }
    expect:
      path: [triage, manager]
      openTasks: [{ activityId: manager, details: It was not checked against the policy. }]
