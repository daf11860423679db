import { useQuery } from '@tanstack/react-query';
import { lazy, type ReactElement, Suspense } from 'react';
import { HashRouter, Route, Routes } from 'react-router';
import { answer, getSpec } from './api.js';
import { mount } from './mount.js';
import { ServerTools } from './parts/tools.js';
import { SignedIn } from './session.js';
import { Loaded, Loading } from './ui/loaded.js';
import { Page, Tabs } from './ui/page.js';

const ApiViewer = lazy(() => import('./parts/api-viewer.js'));

function ServerApi(): ReactElement {
  const spec = useQuery({ queryKey: ['spec'], queryFn: () => answer(getSpec()), staleTime: Infinity });
  return (
    <Suspense fallback={<Loading />}>
      <Loaded query={spec}>{(document) => <ApiViewer document={document} />}</Loaded>
    </Suspense>
  );
}

mount(
  <HashRouter>
    <main className="reference">
      <Page title="Reference" actions={<a href="./">Open the console</a>}>
        <Tabs tabs={{ '/': 'Server API', '/tools': 'Tools' }} />
        <Routes>
          <Route path="*" element={<ServerApi />} />
          <Route
            path="tools"
            element={
              <SignedIn>
                <ServerTools />
              </SignedIn>
            }
          />
        </Routes>
      </Page>
    </main>
  </HashRouter>,
);
