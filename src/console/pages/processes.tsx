import type { ReactElement } from 'react';
import { Link, useNavigate } from 'react-router';
import { dataOf, deployProcess, listProcesses } from '../api.js';
import { Field } from '../forms/inputs.js';
import { fileOf } from '../forms/uploads.js';
import { useMe } from '../sign-in.js';
import { FormDialog } from '../ui/form-dialog.js';
import { Paged } from '../ui/loading.js';
import { Page } from '../ui/page.js';
import { Table } from '../ui/table.js';

const pageOf = (processCode: string): string => `/processes/${encodeURIComponent(processCode)}`;

export function ProcessesPage(): ReactElement {
  const navigate = useNavigate();
  const deploy = async (form: FormData): Promise<void> => {
    const { data } = await dataOf(deployProcess({ body: fileOf(form, 'file') }));
    await navigate(pageOf(data[0]?.processCode ?? ''));
  };
  const upload = (
    <FormDialog label="Upload BPMN" confirm="Deploy" tone="primary" action={deploy} defaultErrorField="file">
      <Field
        name="file"
        label="File"
        type="file"
        accept=".bpmn,.xml"
        required
        hint="A changed process gets its next version. Runs keep theirs."
      />
    </FormDialog>
  );
  return (
    <Page title="Processes" actions={useMe().can('definitions.write') && upload}>
      <div className="card flush">
        <Paged
          name={['processes']}
          load={(query) => listProcesses({ query })}
          empty="There are no processes. Upload one, or put it in the config folder."
        >
          {(processes) => (
            <Table
              rows={processes}
              keyOf={(process) => process.processCode}
              columns={[
                {
                  title: 'Process',
                  cell: ({ processCode, name, description }) => (
                    <>
                      <Link to={pageOf(processCode)}>{name}</Link>
                      <small>{description}</small>
                    </>
                  ),
                },
                { title: 'Code', kind: 'wide', cell: ({ processCode }) => <code>{processCode}</code> },
                { title: 'Version', cell: ({ version }) => version },
              ]}
            />
          )}
        </Paged>
      </div>
    </Page>
  );
}
