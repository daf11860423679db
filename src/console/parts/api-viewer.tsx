import { type ReactElement, useEffect, useRef } from 'react';
import SwaggerUI from 'swagger-ui-dist/swagger-ui-es-bundle.js';
import 'swagger-ui-dist/swagger-ui.css';
import '../styles/api-viewer.css';
import { BASE_URL } from '../api.js';

export default function ApiViewer({ document }: { document: object }): ReactElement {
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // "Try it out" may call only the address that this page came from.
    const spec = { ...document, servers: [{ url: BASE_URL }] };
    SwaggerUI({
      domNode: frame.current,
      spec,
      // There is one server, and so nothing to choose.
      plugins: [() => ({ components: { ServersContainer: () => null } })],
      validatorUrl: null,
      showExtensions: true,
      defaultModelsExpandDepth: 0,
      syntaxHighlight: false,
    });
  }, [document]);
  return <div ref={frame} className="card" />;
}
