# yaml-language-server: $schema=../.schemas/tests.json
# `signoff test` plays these, with no server or database.
tests:
  - name: Alice's manager approves her claim, and she cannot
    entrypoint: claim
    starter: alice
    input: { amount: 40, reason: A taxi }
    script:
      - { agree: manager, by: alice, fails: not_assignee }
      - { agree: manager, by: bob }
    expect: { status: success, output: { approvedBy: bob } }
