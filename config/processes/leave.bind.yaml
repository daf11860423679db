# yaml-language-server: $schema=../../spec/config/bind.schema.yaml
assign:
  managerReview: { manager: true }
  hrReview: { role: hr }
tasks:
  request:
    fields:
      days: { type: integer, required: true, min: 1, max: 30, description: Working days off. }
      firstDay: { type: date }
      reason: { type: string }
  managerReview:
    title: "{{ starter.name }} asks for {{ days }} days off"
    details: "{{ reason }}"
    due: P2D
  hrReview:
    title: "Check the balance of {{ starter.name }} for {{ days }} days off"
