import { useQuery } from '@tanstack/react-query';
import { lazy, type ReactElement, Suspense } from 'react';
import { HashRouter, Route, Routes } from 'react-router';
import { dataOf, getSpec } from './api.js';
import { ServerTools } from './components/tool-list.js';
import { mount } from './mount.js';
import { SignedIn } from './sign-in.js';
import { Loaded, Loading } from './ui/loading.js';
import { Page, Tabs } from './ui/page.js';

const ApiReference = lazy(() => import('./components/api-reference.js'));

function ServerApi(): ReactElement {
  const spec = useQuery({ queryKey: ['spec'], queryFn: () => dataOf(getSpec()), staleTime: Infinity });
  return (
    <Suspense fallback={<Loading />}>
      <Loaded query={spec}>{(document) => <ApiReference document={document} />}</Loaded>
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
