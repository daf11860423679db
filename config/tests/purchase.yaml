# yaml-language-server: $schema=../../spec/config/tests.schema.yaml
tests:
  - name: A large purchase needs two directors
    process: purchase
    starter: alice
    input: { item: A delivery van, amount: 24000 }
    script:
      - { agree: managerReview }
      - { expect: { openTasks: [financeReview, legalReview] } }
      - { agree: financeReview, by: frank, with: { costCentre: operations } }
      - { agree: legalReview, by: leo }
      - { agree: directorsVote, by: dana }
      - { refuse: directorsVote, by: dev }
      - { agree: directorsVote, by: dora }
    expect:
      status: success
      path: [managerReview, financeReview, legalReview, directorsVote, approved]

  - name: A refusal by Legal outweighs Finance
    process: purchase
    starter: alice
    input: { item: A kettle, amount: 80 }
    script:
      - { agree: managerReview }
      - { agree: financeReview, by: fiona }
      - { refuse: legalReview, by: leo }
    expect: { status: refused, openTasks: [] }
