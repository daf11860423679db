# yaml-language-server: $schema=../spec/config/people.schema.yaml
# The staff of Example Tea, a fictional company.
users:
  - { id: alice, name: Alice, email: alice@example.com, roles: [staff], manager: bob }
  - { id: chen, name: 小陈, email: chen@example.com, roles: [staff], manager: bob }
  - { id: bob, name: Bob, email: bob@example.com, roles: [staff], manager: dana }
  - { id: hana, name: Hana, email: hana@example.com, roles: [staff, hr], manager: dana }
  - { id: frank, name: Frank, email: frank@example.com, roles: [staff, finance], manager: dev }
  - { id: fiona, name: Fiona, email: fiona@example.com, roles: [staff, finance], manager: dev }
  - { id: leo, name: Leo, email: leo@example.com, roles: [staff, legal], manager: dev }
  - { id: dana, name: Dana, email: dana@example.com, roles: [director, hr], manager: dora }
  - { id: dev, name: Dev, email: dev@example.com, roles: [director, legal], manager: dora }
  - { id: dora, name: Dora, email: dora@example.com, roles: [director], manager: dana }
