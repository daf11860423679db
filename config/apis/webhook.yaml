openapi: 3.1.0
info: { title: An incoming chat webhook, version: "1" }
paths:
  /:
    post:
      operationId: postMessage
      summary: Post a message to the channel
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [text], properties: { text: { type: string } } }
      responses:
        "200": { description: Posted. }
