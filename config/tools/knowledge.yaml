# yaml-language-server: $schema=../../spec/config/tools.schema.yaml
tools:
  - { name: search_knowledge_base, operation: searchKnowledge }
  - { name: list_knowledge_documents, operation: listKnowledgeDocuments }
