# yaml-language-server: $schema=.schemas/server.json
# Every setting has a default. A flag beats the environment, which beats this file.
# Until MCP_API_KEY is set, the server asks for no key and listens on this machine only.
port: 5100
# The zone of today(), of dates with no zone, and of the dates in run ids and pages.
timeZone: UTC
