preflight:
  parameters: &ofProject
    - $ref: "../openapi.yaml#/components/parameters/actingUser"
    - $ref: "../common.yaml#/parameters/projectId"
  post:
    operationId: preflightWorkflowRun
    tags: [Projects]
    summary: Check a start
    description: Checks access, the version, the input, its files and the queue gates, and starts nothing. It fails as the start would.
    x-permission: [runs.create]
    x-read-only: true
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [entrypointId]
            properties: &start
              entrypointId:
                { type: string, minLength: 1, maxLength: 64, description: The id of the entrypoint. }
              target: { $ref: "../common.yaml#/schemas/target", default: latest }
              input:
                {
                  type: object,
                  additionalProperties: true,
                  description: The entrypoint's parameters by name.,
                }
              userId: { $ref: "../common.yaml#/schemas/operatorId" }
    responses:
      "200":
        description: The start would be accepted.
        content:
          application/json:
            schema:
              type: object
              required: [ok, version, queued]
              properties:
                ok: { type: boolean }
                version: { type: string, description: "The release that would run, or draft." }
                queued: { type: boolean, description: The run would wait for a slot. }
      "404": &notFound { $ref: "../openapi.yaml#/components/responses/NotFound" }
      "409": &conflict { $ref: "../openapi.yaml#/components/responses/Conflict" }
      "413": &tooLarge { $ref: "../openapi.yaml#/components/responses/TooLarge" }
      "503": &gate
        description: "A gate is closed (queue_paused, queue_full), or the database cannot be reached."
        headers:
          Retry-After: { description: Seconds to wait., required: true, schema: { type: integer } }
        content:
          application/problem+json:
            schema: { $ref: "../openapi.yaml#/components/schemas/Problem" }
      <<: &failures
        "400": { $ref: "../openapi.yaml#/components/responses/BadRequest" }
        "401": { $ref: "../openapi.yaml#/components/responses/Unauthorized" }
        "403": { $ref: "../openapi.yaml#/components/responses/Forbidden" }
        "429": { $ref: "../openapi.yaml#/components/responses/RateLimited" }
        "503": { $ref: "../openapi.yaml#/components/responses/Unavailable" }
        default: { $ref: "../openapi.yaml#/components/responses/Problem" }
all:
  parameters: *ofProject
  post:
    operationId: startWorkflowRun
    tags: [Projects]
    summary: Start an entrypoint
    description: Starts a run, and returns it as soon as it ends or waits for anything.
    x-permission: [runs.create]
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [entrypointId]
            properties:
              <<: *start
              requestId: { $ref: "../common.yaml#/schemas/requestId" }
    responses:
      "201": &run
        description: The run as it now stands.
        content:
          application/json:
            schema: { $ref: "../openapi.yaml#/components/schemas/WorkflowRun" }
      "404": *notFound
      "409": *conflict
      "413": *tooLarge
      "503": *gate
      <<: *failures
  get:
    operationId: listWorkflowRuns
    tags: [Projects]
    summary: List a project's runs
    description: The run log. It lists the runs that you can see, newest first, without their input, output and tasks.
    x-permission: &readers [runs.create, tasks.act, runs.read_all]
    parameters:
      - {
          name: status,
          in: query,
          description: Only runs in this status.,
          schema: { $ref: "../openapi.yaml#/components/schemas/RunStatus" },
        }
      - {
          name: source,
          in: query,
          description: Only runs that were started this way.,
          schema: { $ref: "../project-schemas.yaml#/Source" },
        }
      - {
          name: entrypointId,
          in: query,
          description: Only runs of this entrypoint.,
          schema: { type: string },
        }
      - $ref: "../common.yaml#/parameters/limit"
      - $ref: "../common.yaml#/parameters/cursor"
    responses:
      "200":
        description: Runs.
        content:
          application/json:
            schema:
              type: object
              required: [data]
              properties:
                data: { type: array, items: { $ref: "../openapi.yaml#/components/schemas/WorkflowRun" } }
                nextCursor: { $ref: "../common.yaml#/schemas/nextCursor" }
      "404": *notFound
      <<: *failures
one:
  parameters: &ofRun
    - $ref: "../openapi.yaml#/components/parameters/actingUser"
    - $ref: "../common.yaml#/parameters/projectId"
    - {
        name: runId,
        in: path,
        required: true,
        description: The runId that the call returned.,
        schema: { $ref: "../common.yaml#/schemas/id" },
      }
  get:
    operationId: getWorkflowRun
    tags: [Projects]
    summary: Get a project's run
    description: Returns a run's status, its output once it has ended, and as pendingInput the question that it waits for.
    x-permission: *readers
    responses:
      "200": *run
      "404": *notFound
      <<: *failures
input:
  parameters: *ofRun
  post:
    operationId: answerWorkflowRun
    tags: [Projects]
    summary: Answer a run
    description: Answers an open task of a run, or of a run that it called. While a gate is closed the answer is kept and the run is queued. Without tasks.act a key answers only in its user's own runs.
    x-permission: [runs.create, tasks.act]
    x-decides: true
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [taskId]
            properties:
              taskId:
                &taskId {
                  type: integer,
                  minimum: 1,
                  maximum: 9007199254740991,
                  description: The taskId of pendingInput.,
                }
              values:
                {
                  type: object,
                  additionalProperties: true,
                  default: {},
                  description: "The fields by name. An approval takes approved and, if you like, comment.",
                }
              userId: { $ref: "../common.yaml#/schemas/operatorId" }
              requestId: { $ref: "../common.yaml#/schemas/requestId" }
    responses:
      "200": *run
      "404": *notFound
      "409": *conflict
      "413": *tooLarge
      "422": { $ref: "../openapi.yaml#/components/responses/NoWayOn" }
      <<: *failures
cancel:
  parameters: *ofRun
  post:
    operationId: cancelWorkflowRun
    tags: [Projects]
    summary: Cancel a project's run
    description: Ends a run for good, with its tasks, timers and child runs. Only its starter or an administrator may.
    x-permission: [runs.create, tasks.act]
    x-destructive: true
    requestBody:
      content:
        application/json:
          schema:
            type: object
            properties:
              taskId: { <<: *taskId, description: Cancel only if this task is still open. }
              onlyIfUntouched:
                {
                  type: boolean,
                  description: "Cancel only if nobody else has decided, and no write has begun.",
                }
              comment: { $ref: "../common.yaml#/schemas/comment" }
              userId: { $ref: "../common.yaml#/schemas/operatorId" }
              requestId: { $ref: "../common.yaml#/schemas/requestId" }
    responses:
      "200": *run
      "404": *notFound
      "409": *conflict
      "413": *tooLarge
      <<: *failures
