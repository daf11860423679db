# yaml-language-server: $schema=../../spec/config/project.schema.yaml
id: 11111111-1111-4111-8111-111111111111
name: Expenses
description: Claims for money that staff have spent for the company.
version: 1.0.0
runTools: true
entrypoints:
  - id: claim
    title: Claim an expense
    description: >-
      Files a claim for money that the person has already spent. It may ask them for details. Their manager
      approves it, and above 1,000 so does Finance.
    async: true
    parameters:
      amount: { type: number, required: true, min: 0.01, description: In euros. }
      category: { type: string, required: true, options: [travel, meals, supplies] }
      spentOn: { type: date, required: true }
      receipt: { type: file, description: A photo or a scan. }
    steps:
      - id: too_old
        if: input.spentOn < today() - duration("P90D")
        fail: { errCode: 4001, message: A claim must be filed within 90 days. Ask Finance for an exception. }
      - id: guests
        if: input.category = "meals"
        ask:
          title: Who was at the table?
          fields:
            names: { type: string, required: true, title: Guests }
            customers: { type: boolean, default: false, title: Customers were among them }
      - id: purpose
        ask:
          title: What was it for?
          fields:
            reason: { type: string, required: true, title: Reason }
            costCentre:
              type: string
              required: true
              title: Cost centre
              options:
                - { value: shop, label: Shops }
                - { value: sourcing, label: Sourcing }
                - { value: office, label: Head office }
      - id: manager
        approve:
          title: "Repay {{ input.amount }} euros to {{ starter.name }}?"
          details: "{{ input.category }} on {{ input.spentOn }}: {{ purpose.reason }}"
          files: = input.receipt
          by: { manager: true }
          due: P3D
      - id: finance
        if: input.amount > 1000
        approve:
          title: "Repay {{ input.amount }} euros from {{ purpose.costCentre }}?"
          details: "{{ manager.by }} has approved it: {{ purpose.reason }}"
          files: = input.receipt
          by: { role: finance }
    output:
      amount: = input.amount
      costCentre: = purpose.costCentre
      approvedBy: = if finance = null then [manager.by] else [manager.by, finance.by]
