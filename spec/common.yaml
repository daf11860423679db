# Arguments that several operations share.
schemas:
  id: { type: string, minLength: 1, maxLength: 200 }
  # With x-acting-user, `invoke` holds the argument against the key and fills it in.
  userId:
    type: string
    minLength: 1
    maxLength: 200
    description: The id of the person on whose behalf you act. An account key acts as its own user.
    x-acting-user: required
  operatorId:
    type: string
    minLength: 1
    maxLength: 200
    description: The id of the person on whose behalf you act. By default, the key's own user.
    x-acting-user: optional
  requestId:
    type: string
    minLength: 1
    maxLength: 200
    description: Any unique text. For 7 days, sending it again returns the first result and does not act twice.
  comment: { type: string, maxLength: 10000, description: A note for the approval trace. }
  variables:
    type: object
    additionalProperties: true
    description: 'Values by name, such as {"days": 3}.'
  approvalStatus:
    type: string
    enum: [agreed, refused]
    x-aliases: { "1": agreed, "-1": refused }
    description: What the person decided. A task whose decides is true needs it, and nothing is agreed by default.
  nextActivityId:
    type: string
    description: Where the model leaves the way to the person, the activityId that they chose.
  nextPerformers:
    type: object
    additionalProperties: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/schemas/id" } }
    description: 'User ids by activityId, such as {"review": ["kim"]}, for steps whose model names nobody.'
  projectId:
    type: string
    pattern: '^[A-Za-z0-9][\w.-]{0,99}$'
    x-caseless: true
    x-expected: must be a letter or digit, and then up to 99 letters, digits, _, . or -
    description: The id of a project.
  release:
    type: string
    maxLength: 100
    pattern: '^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[\w.-]+)?$'
    x-expected: must be three numbers, such as 1.0.0
    description: A version, such as 1.2.3.
  target:
    { type: string, minLength: 1, maxLength: 100, description: "latest, draft, or a version such as 1.2.3." }
  cannotStart:
    type: object
    description: Present if a start by you would be turned away. The message says what to start in its place.
    required: [code, message]
    properties:
      code: { type: string, description: version_retired or forbidden. }
      message: { type: string }
  nextCursor: { type: string, description: Present when there is more. Pass it as cursor. }
parameters:
  limit:
    name: limit
    in: query
    description: The most items to return.
    schema: { type: integer, minimum: 1, maximum: 500, default: 100 }
  cursor:
    name: cursor
    in: query
    description: The nextCursor of the page before.
    schema: { type: string }
  userId: { name: userId, in: query, schema: { $ref: "#/schemas/userId" } }
  requestId: { name: requestId, in: query, schema: { $ref: "#/schemas/requestId" } }
  projectId: { name: projectId, in: path, required: true, schema: { $ref: "#/schemas/projectId" } }
  taskId:
    name: taskId
    in: path
    required: true
    description: The taskId of a task, as get_running_tasks or a run's openTasks gives it.
    schema: { type: integer, minimum: 1, maximum: 9007199254740991 }
  processInstanceId:
    name: processInstanceId
    in: path
    required: true
    description: The processInstanceId of the run.
    schema: { type: integer, minimum: 1, maximum: 9007199254740991 }
