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
      "403": &forbidden { $ref: "../openapi.yaml#/components/responses/Forbidden" }
ready:
  get:
    operationId: getReady
    tags: [Server]
    summary: Is the database reachable?
    description: Needs no key, and is not rate limited.
    security: []
    responses:
      "200": *fine
      "403": *forbidden
      "503": { $ref: "../openapi.yaml#/components/responses/Unavailable" }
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
      <<: &failures
        "400": { $ref: "../openapi.yaml#/components/responses/BadRequest" }
        "401": { $ref: "../openapi.yaml#/components/responses/Unauthorized" }
        "403": { $ref: "../openapi.yaml#/components/responses/Forbidden" }
        "429": { $ref: "../openapi.yaml#/components/responses/RateLimited" }
        "503": { $ref: "../openapi.yaml#/components/responses/Unavailable" }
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
      "403": *forbidden
tools:
  parameters: [&actingUser { $ref: "../openapi.yaml#/components/parameters/actingUser" }]
  get:
    operationId: listTools
    tags: [Server]
    summary: List the tools of /mcp
    description: What `tools/list` gives this key.
    responses:
      "200": &tools
        description: Every tool, on one page.
        content:
          application/json:
            schema:
              type: object
              required: [data]
              properties:
                data: { type: array, items: { $ref: "../openapi.yaml#/components/schemas/Tool" } }
      <<: *failures
projectTools:
  parameters: [*actingUser, { $ref: "../common.yaml#/parameters/projectId" }]
  get:
    operationId: listProjectTools
    tags: [Server]
    summary: List the tools of a project
    description: What `tools/list` gives on the project's endpoint. The key needs what that endpoint needs.
    parameters:
      - { name: target, in: query, schema: { $ref: "../common.yaml#/schemas/target" } }
    responses:
      "200": *tools
      "404": { $ref: "../openapi.yaml#/components/responses/NotFound" }
      <<: *failures
