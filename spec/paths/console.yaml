page:
  get:
    operationId: getConsole
    tags: [Console]
    summary: Open the console
    description: The page holds no data. It asks for a key, and then calls this API.
    security: []
    responses: &page
      "200":
        description: A page.
        content:
          text/html: { schema: { type: string } }
docs:
  get:
    operationId: getDocs
    tags: [Console]
    summary: Read the reference
    description: This specification in a viewer, and the tools that the server now has.
    security: []
    responses: *page
asset:
  get:
    operationId: getAsset
    tags: [Console]
    summary: Get a file of the console
    description: A script, a style sheet or an icon. It may be cached for good.
    security: []
    parameters:
      - { name: name, in: path, required: true, description: As a page names it., schema: { type: string } }
    responses:
      "200":
        description: The file.
        content:
          "*/*": { schema: { type: string, format: binary } }
      "404": &problem { $ref: "../openapi.yaml#/components/responses/Problem" }
session:
  post:
    operationId: signIn
    tags: [Console]
    summary: Sign in
    description: Trades a key for a cookie that lasts 12 hours, or until the key ends. Routes under `/api` take the cookie in place of the key, and no MCP endpoint does. A write with it must carry the header `X-Signoff-Console`.
    security: [{ bearer: [] }]
    responses:
      "204":
        description: Signed in.
        headers: &cookie
          Set-Cookie:
            { description: "signoff_session, HttpOnly and SameSite=Strict.", schema: { type: string } }
      default: *problem
  delete:
    operationId: signOut
    tags: [Console]
    summary: Sign out
    description: Ends the cookie's sign-in, on every replica.
    security: []
    responses:
      "204": { description: Signed out., headers: *cookie }
      default: *problem
