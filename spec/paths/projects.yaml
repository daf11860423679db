all:
  parameters: [{ $ref: "../openapi.yaml#/components/parameters/actingUser" }]
  get:
    operationId: listProjects
    tags: [Projects]
    summary: List projects
    description: Lists the projects that the key may use.
    x-permission: &readers [runs.create, runs.read_all, definitions.write]
    parameters:
      - $ref: "../common.yaml#/parameters/limit"
      - $ref: "../common.yaml#/parameters/cursor"
    responses:
      "200":
        description: Projects, by id.
        content:
          application/json:
            schema:
              type: object
              required: [data]
              properties:
                data: { type: array, items: { $ref: "../openapi.yaml#/components/schemas/Project" } }
                nextCursor: { $ref: "../common.yaml#/schemas/nextCursor" }
      <<: &failures
        "400": { $ref: "../openapi.yaml#/components/responses/BadRequest" }
        "401": { $ref: "../openapi.yaml#/components/responses/Unauthorized" }
        "403": { $ref: "../openapi.yaml#/components/responses/Forbidden" }
        "429": { $ref: "../openapi.yaml#/components/responses/RateLimited" }
        "503": { $ref: "../openapi.yaml#/components/responses/Unavailable" }
        default: { $ref: "../openapi.yaml#/components/responses/Problem" }
one:
  parameters: &ofProject
    - $ref: "../openapi.yaml#/components/parameters/actingUser"
    - $ref: "../common.yaml#/parameters/projectId"
  get:
    operationId: getProject
    tags: [Projects]
    summary: Get a project
    description: Returns a project with its releases, its queue, and the entrypoints of one target.
    x-permission: *readers
    parameters:
      - name: target
        in: query
        description: "latest, draft or a version. By default the online version, or the draft if there is none."
        schema: { $ref: "../common.yaml#/schemas/target" }
    responses:
      "200":
        description: The project.
        content:
          application/json:
            schema: { $ref: "../project-schemas.yaml#/ProjectDescription" }
      "404": &notFound { $ref: "../openapi.yaml#/components/responses/NotFound" }
      <<: *failures
draft:
  parameters: *ofProject
  put:
    operationId: saveDraft
    tags: [Projects]
    summary: Save a draft
    description: Creates or changes a project that the API owns. It releases nothing, and ends the sessions of the draft before it.
    x-permission: [definitions.write]
    parameters:
      - $ref: "../common.yaml#/parameters/requestId"
    requestBody:
      required: true
      content:
        application/yaml:
          schema: { type: string, format: binary, description: The project's YAML file. }
    responses:
      "200":
        description: Saved.
        content:
          application/json:
            schema:
              type: object
              required: [projectId, warnings]
              properties:
                projectId: { type: string }
                warnings: { type: array, items: { $ref: "../openapi.yaml#/components/schemas/FileProblem" } }
      "409":
        description: The project belongs to the config folder, or the requestId was used with other input.
        content: &problem
          application/problem+json:
            schema: { $ref: "../openapi.yaml#/components/schemas/Problem" }
      "413": &tooLarge { $ref: "../openapi.yaml#/components/responses/TooLarge" }
      "422":
        description: The file is refused. `problems` lists every cause with its line and column.
        content: *problem
      <<: *failures
releases:
  parameters: *ofProject
  post:
    operationId: releaseProject
    tags: [Projects]
    summary: Release the draft
    description: Makes the draft a version that never changes, pins the processes that it calls, and puts it online.
    x-permission: [definitions.write]
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [version]
            properties:
              version: { $ref: "../common.yaml#/schemas/release" }
              force: { type: boolean, description: Release it although it breaks callers. }
              requestId: { $ref: "../common.yaml#/schemas/requestId" }
    responses:
      "201": &online
        description: The version that is now online.
        content:
          application/json:
            schema:
              type: object
              required: [projectId, version]
              properties:
                projectId: { type: string }
                version: { type: string }
                retires:
                  type: array
                  items: { type: string }
                  description: The releases with an entrypoint that could be started until now, and no longer can. Absent if there are none.
      "404": *notFound
      "409":
        description: "The version exists, the requestId was used with other input, the project belongs to the config folder, or the draft breaks callers of the online version without a new major number. `breaks` then lists how."
        content: *problem
      "413": *tooLarge
      <<: *failures
online:
  parameters: *ofProject
  put:
    operationId: setOnlineVersion
    tags: [Projects]
    summary: Put a release online
    description: Rolls back or forward. Open sessions and runs keep their version. It works on the folder's projects too, and holds until the version in the file changes.
    x-permission: [definitions.write]
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [version]
            properties:
              version: { $ref: "../common.yaml#/schemas/release" }
              requestId: { $ref: "../common.yaml#/schemas/requestId" }
    responses:
      "200": *online
      "404": *notFound
      "409": &conflict { $ref: "../openapi.yaml#/components/responses/Conflict" }
      "413": *tooLarge
      <<: *failures
queue:
  parameters: *ofProject
  put:
    operationId: setQueueGates
    tags: [Projects]
    summary: Set the queue gates
    description: Changes the gates that are given, for every replica. A run holds a slot only while one of its calls is outstanding. It works on the folder's projects too, and outlasts a restart.
    x-permission: [definitions.write]
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              paused: { type: boolean, description: "No run starts, and none that waited goes on." }
              maxRunning:
                {
                  type: [integer, "null"],
                  minimum: 0,
                  maximum: 1000000,
                  description: The number of slots. Null is no limit.,
                }
              maxQueued:
                {
                  type: [integer, "null"],
                  minimum: 0,
                  maximum: 1000000,
                  description: A start is refused when this many wait for a slot. Null is no limit.,
                }
              requestId: { $ref: "../common.yaml#/schemas/requestId" }
    responses:
      "200":
        description: The queue as it now stands.
        content:
          application/json:
            schema: { $ref: "../openapi.yaml#/components/schemas/Queue" }
      "404": *notFound
      "409": *conflict
      "413": *tooLarge
      <<: *failures
