# yaml-language-server: $schema=.schemas/server.json
# Every setting has a default. A flag beats the environment, which beats this file.
# Until MCP_API_KEY is set, the server asks for no key and listens on this machine only.
port: 5100
