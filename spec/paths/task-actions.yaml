complete:
  parameters: &ofTask
    - $ref: "../openapi.yaml#/components/parameters/actingUser"
    - $ref: "../common.yaml#/parameters/taskId"
  post:
    operationId: runProcess
    tags: [Tasks]
    summary: Complete a task
    description: Completes an open task with the user's decision, and moves the run on. Call it only with a decision that the person has given you. Supply what the task's fields ask for in variables.
    x-permission: [tasks.act]
    x-destructive: true
    requestBody:
      content:
        application/json:
          schema:
            type: object
            properties:
              userId: &userId { $ref: "../common.yaml#/schemas/userId" }
              approvalStatus: { $ref: "../common.yaml#/schemas/approvalStatus" }
              comment: &comment { $ref: "../common.yaml#/schemas/comment" }
              variables: { $ref: "../common.yaml#/schemas/variables" }
              nextActivityId: { $ref: "../common.yaml#/schemas/nextActivityId" }
              nextPerformers: { $ref: "../common.yaml#/schemas/nextPerformers" }
              requestId: &requestId { $ref: "../common.yaml#/schemas/requestId" }
    responses:
      "200": &run { $ref: "../openapi.yaml#/components/responses/Run" }
      "404": &notFound { $ref: "../openapi.yaml#/components/responses/NotFound" }
      "409": &conflict { $ref: "../openapi.yaml#/components/responses/Conflict" }
      "413": &tooLarge { $ref: "../openapi.yaml#/components/responses/TooLarge" }
      "422": { $ref: "../openapi.yaml#/components/responses/NoWayOn" }
      <<: &failures
        "400": { $ref: "../openapi.yaml#/components/responses/BadRequest" }
        "401": { $ref: "../openapi.yaml#/components/responses/Unauthorized" }
        "403": { $ref: "../openapi.yaml#/components/responses/Forbidden" }
        "429": { $ref: "../openapi.yaml#/components/responses/RateLimited" }
        "503": { $ref: "../openapi.yaml#/components/responses/Unavailable" }
        default: { $ref: "../openapi.yaml#/components/responses/Problem" }
withdraw:
  parameters: *ofTask
  post:
    operationId: withdrawProcess
    tags: [Tasks]
    summary: Withdraw a completed task
    description: Takes back a task that the user completed, and reopens it for them. Give that task, or the open one that follows it. It works until someone has acted on what followed, outside work has been queued, or the run has ended.
    x-permission: [tasks.act]
    x-destructive: true
    requestBody: &plain
      content:
        application/json:
          schema:
            type: object
            properties: { userId: *userId, comment: *comment, requestId: *requestId }
    responses: &acted
      "200": *run
      "404": *notFound
      "409": *conflict
      "413": *tooLarge
      <<: *failures
sendBack:
  parameters: *ofTask
  post:
    operationId: sendbackProcess
    tags: [Tasks]
    summary: Send a task back
    description: Returns the run from the user's open task to the previous human step, or to an earlier one that you name. Everything after that step is cancelled and will be asked again.
    x-permission: [tasks.act]
    x-destructive: true
    requestBody:
      content:
        application/json:
          schema:
            type: object
            properties:
              userId: *userId
              targetActivityId:
                {
                  type: string,
                  description: "An activityId from get_approval_trace. By default, the previous human step.",
                }
              comment: *comment
              requestId: *requestId
    responses: *acted
reject:
  parameters: *ofTask
  post:
    operationId: rejectProcess
    tags: [Tasks]
    summary: Return a run to its starter
    description: Returns the run from the user's open task to its starter, who may change it and submit it again. The run stays open. To say no for good, call run_process with the approvalStatus refused.
    x-permission: [tasks.act]
    x-destructive: true
    requestBody: *plain
    responses: *acted
delegate:
  parameters: *ofTask
  post:
    operationId: delegateTask
    tags: [Tasks]
    summary: Delegate a task
    description: Hands the user's open task to someone else, who gets it under a new taskId. It also assigns a task that names nobody.
    x-permission: [tasks.act]
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [toUserId]
            properties:
              userId: *userId
              toUserId: { $ref: "../common.yaml#/schemas/id", description: Who is to decide instead. }
              comment: *comment
              requestId: *requestId
    responses: *acted
signers:
  parameters: *ofTask
  post:
    operationId: addSigner
    tags: [Tasks]
    summary: Add a signer
    description: Asks one more person to sign the step of the user's open task. The user's task stays open, and the step passes only if the added person agrees too.
    x-permission: [tasks.act]
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [signerId]
            properties:
              userId: *userId
              signerId: { $ref: "../common.yaml#/schemas/id", description: The user who must agree too. }
              comment: *comment
              requestId: *requestId
    responses: *acted
reassign:
  parameters: *ofTask
  post:
    operationId: reassignTask
    tags: [Tasks]
    summary: Reassign a task
    description: Gives any open task to other users or roles, under a new taskId. For administrators, when its holder is away or it has none.
    x-permission: [admin]
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              users:
                {
                  type: array,
                  maxItems: 1000,
                  items: { $ref: "../common.yaml#/schemas/id" },
                  description: The ids of the users who may act.,
                }
              roles:
                {
                  type: array,
                  maxItems: 1000,
                  items: { $ref: "../common.yaml#/schemas/id" },
                  description: The roles whose members may act.,
                }
              userId: { $ref: "../common.yaml#/schemas/operatorId" }
              comment: *comment
              requestId: *requestId
    responses: *acted
