# yaml-language-server: $schema=.schemas/people.json
# Two fictional people. Replace them with your own.
users:
  - { id: alice, name: Alice, roles: [staff], manager: bob }
  - { id: bob, name: Bob, roles: [staff, finance] }
