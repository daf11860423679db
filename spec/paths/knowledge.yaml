search:
  get:
    operationId: searchKnowledge
    tags: [Knowledge]
    summary: Search the knowledge base
    description: Finds passages of the company's documents, such as policies, best first. Consult it before starting or deciding a request. If data is empty, nearest holds the best passages below the threshold.
    x-permission: [knowledge.read]
    parameters:
      - {
          name: query,
          in: query,
          required: true,
          description: "A question or some words, in any language.",
          schema: { type: string, minLength: 1, maxLength: 2000 },
        }
      - {
          name: count,
          in: query,
          description: The most passages to return.,
          schema: { type: integer, minimum: 1, maximum: 100, default: 5 },
        }
      - {
          name: threshold,
          in: query,
          description: The lowest cosine similarity to accept. Keyword search ignores it.,
          schema: { type: number, minimum: -1, maximum: 1, default: 0.7 },
        }
      - {
          name: mode,
          in: query,
          description: "By meaning, by words, or both.",
          schema: { type: string, enum: [semantic, keyword, hybrid], default: semantic, x-aliases: {} },
        }
    responses:
      "200":
        description: Passages, best first.
        content:
          application/json:
            schema:
              type: object
              required: [mode, data]
              properties:
                mode:
                  {
                    type: string,
                    enum: [semantic, keyword, hybrid],
                    description: How the search was really done.,
                  }
                note: { type: string, description: Why some or all of it was done by keyword instead. }
                data: { type: array, items: { $ref: "../openapi.yaml#/components/schemas/Passage" } }
                nearest: { type: array, items: { $ref: "../openapi.yaml#/components/schemas/Passage" } }
      <<: &failures
        "400": { $ref: "../openapi.yaml#/components/responses/BadRequest" }
        "401": { $ref: "../openapi.yaml#/components/responses/Unauthorized" }
        "403": { $ref: "../openapi.yaml#/components/responses/Forbidden" }
        "429": { $ref: "../openapi.yaml#/components/responses/RateLimited" }
        "503": { $ref: "../openapi.yaml#/components/responses/Unavailable" }
        default: { $ref: "../openapi.yaml#/components/responses/Problem" }
documents:
  get:
    operationId: listKnowledgeDocuments
    tags: [Knowledge]
    summary: List documents
    description: Lists the documents of the knowledge base, each with its opening lines.
    x-permission: [knowledge.read]
    parameters:
      - $ref: "../common.yaml#/parameters/limit"
      - $ref: "../common.yaml#/parameters/cursor"
    responses:
      "200":
        description: Documents.
        content:
          application/json:
            schema:
              type: object
              required: [data, total]
              properties:
                data:
                  type: array
                  items:
                    type: object
                    required: [documentId, title, source, summary, owner, updatedAt]
                    properties:
                      documentId: { type: integer }
                      title: { type: string }
                      source: { type: string }
                      summary: { type: string }
                      owner: { type: string, enum: [folder, api] }
                      updatedAt: { type: string }
                total: { type: integer }
                nextCursor: { $ref: "../common.yaml#/schemas/nextCursor" }
      <<: *failures
document:
  parameters:
    - name: source
      in: path
      required: true
      description: "The document's file name, whose ending gives its format. Write a slash as %2F."
      schema: { type: string, minLength: 1, maxLength: 500 }
    - $ref: "../common.yaml#/parameters/requestId"
  put:
    operationId: saveKnowledgeDocument
    tags: [Knowledge]
    summary: Add or replace a document
    description: Takes Markdown, text, HTML, PDF, DOCX, CSV or JSON Lines. Text is read by its byte order mark, the charset of the Content-Type, or else as UTF-8. A file that cannot be read is refused, and leaves the one before it in place. Its passages are embedded in the background.
    x-permission: [knowledge.write]
    requestBody:
      required: true
      content:
        application/octet-stream:
          schema: { type: string, format: binary, description: The file as it is on disk. }
    responses:
      "200":
        description: Stored.
        content:
          application/json:
            schema:
              type: object
              required: [documentId, source, title, summary, searchable]
              properties:
                documentId: { type: integer }
                source: { type: string }
                title: { type: string }
                summary: { type: string }
                searchable:
                  type: boolean
                  description: Whether keywords find it already. A long document is added in the background.
      "409": &owned
        description: The document belongs to the config folder, or the requestId was used with other input.
        content: &problem
          application/problem+json:
            schema: { $ref: "../openapi.yaml#/components/schemas/Problem" }
      "413":
        description: The body is over limits.documentBytes or limits.uploadBytes.
        content: *problem
      <<: *failures
  delete:
    operationId: deleteKnowledgeDocument
    tags: [Knowledge]
    summary: Delete a document
    description: Deletes a document that was added over the API, with its passages.
    x-permission: [knowledge.write]
    x-destructive: true
    responses:
      "200":
        description: Deleted.
        content:
          application/json:
            schema:
              type: object
              required: [documentId, source]
              properties:
                documentId: { type: integer }
                source: { type: string }
      "404": { $ref: "../openapi.yaml#/components/responses/NotFound" }
      "409": *owned
      <<: *failures
status:
  get:
    operationId: getKnowledgeStatus
    tags: [Knowledge]
    summary: Get the progress of indexing
    description: Says how much is left to read and to embed, and names each document that could not be indexed.
    x-permission: [knowledge.read, knowledge.write]
    responses:
      "200":
        description: The progress.
        content:
          application/json:
            schema:
              type: object
              required: [state, documents, documentsToRead, passages, passagesToEmbed, problems]
              properties:
                state:
                  type: string
                  enum: [ready, indexing, delayed]
                  description: While it is delayed, note says what embedding waits for.
                documents: { type: integer }
                documentsToRead: { type: integer, description: Those not yet cut into passages. }
                passages: { type: integer }
                passagesToEmbed: { type: integer, description: Those with no vector of the model yet. }
                model: { type: string }
                note: { type: string }
                problems:
                  type: array
                  description: The first 1000, by source.
                  items:
                    type: object
                    required: [source, problem]
                    properties:
                      source: { type: string }
                      problem: { type: string }
      <<: *failures
