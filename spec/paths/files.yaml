ofProject:
  parameters:
    - &actingUser { $ref: "../openapi.yaml#/components/parameters/actingUser" }
    - $ref: "../common.yaml#/parameters/projectId"
  post:
    operationId: uploadFile
    tags: [Files]
    summary: Upload a file
    description: Streams the body into the database. Give its id to an entrypoint as {"id":"wf_…"}. A file that no run holds is deleted after a day.
    x-permission: &writers [runs.create, tasks.act]
    parameters:
      - &fileName {
          name: fileName,
          in: query,
          required: true,
          description: The name to keep.,
          schema: { type: string, minLength: 1, maxLength: 255 },
        }
      - &mimeType
        name: mimeType
        in: query
        description: "By default, the type of the name's ending."
        schema:
          {
            type: string,
            maxLength: 255,
            pattern: '^([\w.+-]+/[\w.+-]+(;[ -~]*)?)?$',
            x-expected: must be a media type such as application/pdf,
          }
      - $ref: "../common.yaml#/parameters/requestId"
    requestBody: &bytes
      required: true
      content:
        application/octet-stream:
          schema:
            { type: string, format: binary, description: "The raw bytes, whatever the Content-Type says." }
    responses:
      "201": &stored
        description: Stored.
        content:
          application/json:
            schema:
              type: object
              required: [data]
              properties:
                data: { type: array, items: { $ref: "../openapi.yaml#/components/schemas/File" } }
      "404": &notFound { $ref: "../openapi.yaml#/components/responses/NotFound" }
      "409": &conflict { $ref: "../openapi.yaml#/components/responses/Conflict" }
      "413": &tooLarge
        description: The body is over limits.uploadBytes.
        content: &problem
          application/problem+json:
            schema: { $ref: "../openapi.yaml#/components/schemas/Problem" }
      <<: &failures
        "400": { $ref: "../openapi.yaml#/components/responses/BadRequest" }
        "401": { $ref: "../openapi.yaml#/components/responses/Unauthorized" }
        "403": { $ref: "../openapi.yaml#/components/responses/Forbidden" }
        "429": { $ref: "../openapi.yaml#/components/responses/RateLimited" }
        "503": { $ref: "../openapi.yaml#/components/responses/Unavailable" }
        default: { $ref: "../openapi.yaml#/components/responses/Problem" }
oneOfProject:
  parameters:
    - *actingUser
    - $ref: "../common.yaml#/parameters/projectId"
    - &id {
        name: id,
        in: path,
        required: true,
        description: "The id of the file, which starts with wf_.",
        schema: { $ref: "../common.yaml#/schemas/id" },
      }
  get:
    operationId: downloadProjectFile
    tags: [Files]
    summary: Download a project's file
    description: A file is readable by its uploader, and by those who can see a run that holds it.
    responses: &download
      "200":
        description: The bytes.
        headers:
          Content-Disposition:
            { description: Always an attachment., required: true, schema: { type: string } }
        content:
          "*/*": { schema: { type: string, format: binary } }
      "404": *notFound
      <<: *failures
one:
  parameters: [*actingUser, *id]
  get:
    operationId: downloadFile
    tags: [Files]
    summary: Download a file
    description: The same for a file of any project or of none, such as one in a task's files.
    responses: *download
text:
  parameters: [*actingUser, *id]
  get:
    operationId: readFile
    tags: [Files]
    summary: Read a file's text
    description: Returns the text of a PDF, a Word document, a web page or any text file, if that text is within limits.variablesBytes. A text file is read by its byte order mark, the charset of its mimeType, or else as UTF-8.
    x-permission: [runs.create, tasks.act, runs.read_all]
    responses:
      "200":
        description: The file, with its text.
        content:
          application/json:
            schema: { $ref: "../project-schemas.yaml#/FileText" }
      "404": *notFound
      "413": &overLimit { $ref: "../openapi.yaml#/components/responses/TooLarge" }
      <<: *failures
uploads:
  parameters: [*actingUser]
  post:
    operationId: createUpload
    tags: [Files]
    summary: Create an upload link
    description: Returns an id and a one-time link to a page where the person drops a file. Show them the link. When they say that it is done, pass {"id":"wf_…"} as the file argument.
    x-permission: *writers
    requestBody:
      content:
        application/json:
          schema:
            type: object
            properties:
              projectId:
                {
                  $ref: "../common.yaml#/schemas/projectId",
                  description: The only project in which the file can be used.,
                }
              userId: { $ref: "../common.yaml#/schemas/operatorId" }
              requestId: { $ref: "../common.yaml#/schemas/requestId" }
    responses:
      "201":
        description: The link.
        content:
          application/json:
            schema:
              type: object
              required: [id, url, expiresAt]
              properties:
                id: { type: string }
                url: { type: string }
                expiresAt: { type: string }
      "404": *notFound
      "409": *conflict
      "413": *overLimit
      <<: *failures
page:
  parameters:
    - {
        name: token,
        in: query,
        required: true,
        description: The secret of the link.,
        schema: { type: string },
      }
  get:
    operationId: getUploadPage
    tags: [Files]
    summary: Open an upload link
    description: The page where a person drops a file. The link is its only key.
    security: []
    responses:
      "200":
        description: The page.
        content: &html
          text/html: { schema: { type: string } }
      "403": { $ref: "../openapi.yaml#/components/responses/Forbidden" }
      "404": { description: The link has been used or has expired., content: *html }
      "503": { $ref: "../openapi.yaml#/components/responses/Unavailable" }
      default: { $ref: "../openapi.yaml#/components/responses/Problem" }
  post:
    operationId: postUpload
    tags: [Files]
    summary: Upload through a link
    description: Stores the file, and uses the link up.
    security: []
    parameters: [*fileName, *mimeType]
    requestBody: *bytes
    responses:
      "201": *stored
      "400": { $ref: "../openapi.yaml#/components/responses/BadRequest" }
      "403": { $ref: "../openapi.yaml#/components/responses/Forbidden" }
      "404":
        description: The link has been used or has expired.
        content: *problem
      "413": *tooLarge
      "503": { $ref: "../openapi.yaml#/components/responses/Unavailable" }
      default: { $ref: "../openapi.yaml#/components/responses/Problem" }
