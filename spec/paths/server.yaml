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
docs:
  get:
    operationId: getDocs
    tags: [Server]
    summary: Read the API reference
    description: The reference that is generated from this specification.
    security: []
    responses:
      "200":
        description: A page.
        content:
          text/html: { schema: { type: string } }
