# Build from the root of the repository: docker build -f deploy/Dockerfile -t signoff .
FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-slim
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json LICENSE ./
COPY spec spec
COPY config config
COPY starter starter
COPY generated/openapi.json generated/openapi.json
RUN chmod +x dist/bin/signoff.js && ln -s /app/dist/bin/signoff.js /usr/local/bin/signoff \
  && install -d -o node -g node /data

# Mount your config folder at /data/config. The embedded database and the model are kept in /data too.
USER node
WORKDIR /data
ENV NODE_ENV=production HOST=0.0.0.0 MODEL_CACHE=/data/models
EXPOSE 5100
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT ?? 5100}/health`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["signoff"]
CMD ["serve"]
