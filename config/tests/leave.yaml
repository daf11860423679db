# yaml-language-server: $schema=../../spec/config/tests.schema.yaml
tests:
  - name: A short leave needs only the manager
    process: leave
    starter: alice
    script:
      - { answer: request, with: { days: 3 } }
      - expect:
          openTasks: [{ activityId: managerReview, users: [bob], title: Alice asks for 3 days off }]
      - { agree: managerReview }
    expect: { status: success, path: [request, managerReview, granted] }

  - name: A long leave goes to HR too
    process: leave
    starter: alice
    script:
      - { answer: request, with: { days: 6 } }
      - { agree: managerReview }
      - { agree: hrReview, by: hana }
    expect: { status: success, path: [request, managerReview, hrReview, granted] }

  - name: A request that comes back can be shortened
    process: leave
    starter: alice
    script:
      - { answer: request, with: { days: 10 } }
      - { agree: managerReview, with: { days: 5 }, fails: forbidden }
      - { reject: managerReview, comment: Not so long in December }
      - { answer: request, with: { days: 5 } }
      - { agree: managerReview }
    expect: { status: success, variables: { days: 5 } }
