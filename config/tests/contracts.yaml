# yaml-language-server: $schema=../../spec/config/tests.schema.yaml
tests:
  - name: A small contract that renews by itself goes to Finance too
    entrypoint: review_contract
    starter: alice
    input: { supplier: Example Cups, value: 900, document: { id: wf_contract } }
    calls:
      - { call: readFile, with: { id: wf_contract }, result: { text: It renews automatically. } }
    script:
      - { agree: finance, by: fiona }
      - { agree: legal, by: leo, comment: Give notice by June }
    expect:
      status: success
      path: [contract, found, reviews, legal, finance]
      output: { clearedBy: leo, comment: Give notice by June, found: { renews: true } }

  - name: A scan is turned away
    entrypoint: review_contract
    starter: alice
    input: { supplier: Example Cups, value: 900, document: { id: wf_scan } }
    calls:
      - { call: readFile, error: { code: invalid_arguments, message: The file holds no text. } }
    expect: { status: failed, path: [contract, unreadable], error: { errCode: 4002 } }
