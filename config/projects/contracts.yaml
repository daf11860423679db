# yaml-language-server: $schema=../../spec/config/project.schema.yaml
id: 22222222-2222-4222-8222-222222222222
name: Contracts
description: Review of a supplier's contract before anyone signs it.
version: 1.0.0
runTools: true
entrypoints:
  - id: review_contract
    title: Have a contract reviewed
    description: >-
      Sends a supplier's contract to Legal, and to Finance too if it is large or renews by itself. Get the
      document's id from create_upload first. A second call for the same supplier returns the review under way.
    async: true
    key: = lower case(input.supplier)
    parameters:
      supplier: { type: string, required: true }
      value: { type: number, required: true, min: 0, description: "A year's cost, in euros." }
      document: { type: file, required: true, description: "The contract, as PDF, Word or text." }
    steps:
      - id: contract
        call: readFile
        with: { id: = input.document.id }
        catch: unreadable
      - id: found
        set:
          renews: = matches(contract.text, "automatic(ally)? renew|renews? automatically", "i")
          unlimitedLiability: = matches(contract.text, "unlimited liability", "i")
      - id: reviews
        next: end
        parallel:
          legal:
            - id: legal
              approve:
                title: "May we sign with {{ input.supplier }}?"
                details: "Renews by itself: {{ found.renews }}. Unlimited liability: {{ found.unlimitedLiability }}."
                files: = input.document
                by: { role: legal }
                due: P5D
          finance:
            - id: finance
              if: input.value > 10000 or found.renews
              approve:
                title: "Commit {{ input.value }} euros a year to {{ input.supplier }}?"
                files: = input.document
                by: { role: finance }
      - id: unreadable
        fail:
          {
            errCode: 4002,
            message: "The document cannot be read. Upload a PDF, Word or text file, and not a scan.",
          }
    output:
      clearedBy: = legal.by
      comment: = legal.comment
      found: = found
