import { type ReactElement, useEffect, useRef } from 'react';
import SwaggerUI from 'swagger-ui-dist/swagger-ui-es-bundle.js';
import 'swagger-ui-dist/swagger-ui.css';
import '../styles/api-reference.css';
import { BASE_URL } from '../api.js';

type Resolver = (document: object, ...rest: unknown[]) => unknown;

/**
 * Swagger UI's resolver for OpenAPI 3.1 converts the whole document each time an operation is opened, which takes
 * seconds. Its 3.0 resolver differs only in ignoring the siblings of a `$ref`, and this document has none.
 */
function quickResolver({ fn: { resolveSubtree } }: { fn: { resolveSubtree: Resolver } }): object {
  const quick: Resolver = (document, ...rest) => resolveSubtree({ ...document, openapi: '3.0.3' }, ...rest);
  return { fn: { resolveSubtree: quick } };
}

export default function ApiReference({ document }: { document: object }): ReactElement {
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // "Try it out" may call only the address that this page came from.
    const spec = { ...document, servers: [{ url: BASE_URL }] };
    SwaggerUI({
      domNode: frame.current,
      spec,
      // There is one server, and so nothing to choose.
      plugins: [() => ({ components: { ServersContainer: () => null } }), quickResolver],
      validatorUrl: null,
      showExtensions: true,
      defaultModelsExpandDepth: 0,
      syntaxHighlight: false,
    });
  }, [document]);
  return <div ref={frame} className="card" />;
}
