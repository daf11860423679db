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
                note: { type: string, description: Why it was done by keyword instead. }
                data: { type: array, items: { $ref: "../openapi.yaml#/components/schemas/Passage" } }
                nearest: { type: array, items: { $ref: "../openapi.yaml#/components/schemas/Passage" } }
      default: &problem { $ref: "../openapi.yaml#/components/responses/Problem" }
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
                    required: [documentId, title, source, summary, updatedAt]
                    properties:
                      documentId: { type: integer }
                      title: { type: string }
                      source: { type: string }
                      summary: { type: string }
                      updatedAt: { type: string }
                total: { type: integer }
                nextCursor: { $ref: "../common.yaml#/schemas/nextCursor" }
      default: *problem
