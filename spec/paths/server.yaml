health:
  get:
    operationId: getHealth
    tags: [Server]
    summary: Is the process alive?
    description: Needs no key, and is not rate limited.
    security: []
    responses:
      "200": &fine
        description: It is.
        content:
          application/json:
            schema: { type: object, required: [status], properties: { status: { type: string } } }
ready:
  get:
    operationId: getReady
    tags: [Server]
    summary: Is the database reachable?
    description: Needs no key, and is not rate limited.
    security: []
    responses:
      "200": *fine
      "503": { $ref: "../openapi.yaml#/components/responses/Problem" }
metrics:
  get:
    operationId: getMetrics
    tags: [Server]
    summary: Get metrics for Prometheus
    description: The counts of this replica, and gauges of the database. The key needs `runs.read_all`.
    responses:
      "200":
        description: The text format of Prometheus.
        content:
          text/plain: { schema: { type: string } }
      default: { $ref: "../openapi.yaml#/components/responses/Problem" }
spec:
  get:
    operationId: getSpec
    tags: [Server]
    summary: Get this specification
    description: One OpenAPI 3.1 document, with this server's URL.
    security: []
    responses:
      "200":
        description: The specification.
        content:
          application/json: { schema: { type: object } }
tools:
  parameters: [&actingUser { $ref: "../openapi.yaml#/components/parameters/actingUser" }]
  get:
    operationId: listTools
    tags: [Server]
    summary: List the tools of /mcp
    description: What `tools/list` gives this key.
    responses: &tools
      "200":
        description: Every tool, on one page.
        content:
          application/json:
            schema:
              type: object
              required: [data]
              properties:
                data: { type: array, items: { $ref: "../openapi.yaml#/components/schemas/Tool" } }
      default: { $ref: "../openapi.yaml#/components/responses/Problem" }
projectTools:
  parameters: [*actingUser, { $ref: "../common.yaml#/parameters/projectId" }]
  get:
    operationId: listProjectTools
    tags: [Server]
    summary: List the tools of a project
    description: What `tools/list` gives on the project's endpoint. The key needs what that endpoint needs.
    parameters:
      - { name: target, in: query, schema: { $ref: "../common.yaml#/schemas/target" } }
    responses: *tools
