import { type ReactElement, useState } from 'react';
import {
  dataOf,
  type FileProblem,
  type GetProjectResponse,
  releaseProject,
  saveDraft,
  setOnlineVersion,
} from '../api.js';
import { textOf } from '../forms/form-data.js';
import { Choices, Field } from '../forms/inputs.js';
import { fileOf } from '../forms/uploads.js';
import { useMe } from '../sign-in.js';
import { FormDialog } from '../ui/form-dialog.js';
import { Status, Time } from '../ui/formatting.js';
import { Notice, Warnings } from '../ui/notices.js';
import { Card } from '../ui/page.js';
import { Table } from '../ui/table.js';

export function Releases({
  project: { projectId, owner, online, releases },
}: {
  project: GetProjectResponse;
}): ReactElement {
  const mayWrite = useMe().can('definitions.write');
  const [saved, setSaved] = useState<FileProblem[]>();
  const path = { projectId };
  const save = async (form: FormData): Promise<void> =>
    setSaved((await dataOf(saveDraft({ path, body: fileOf(form, 'file') }))).warnings);
  const release = async (form: FormData, requestId: string): Promise<void> => {
    const body = { version: textOf(form, 'version') ?? '', force: form.has('force'), requestId };
    await dataOf(releaseProject({ path, body }));
    setSaved(undefined);
  };
  const actions = (
    <>
      <FormDialog label="Upload a draft" confirm="Save" action={save} defaultErrorField="file">
        <Field name="file" label="The project's YAML file" type="file" accept=".yaml,.yml" required />
      </FormDialog>
      <FormDialog
        label="Release the draft"
        confirm="Release"
        tone="primary"
        action={release}
        defaultErrorField="version"
      >
        <Field
          name="version"
          label="Version"
          required
          placeholder="1.0.0"
          hint="It goes online, and can never be changed."
        />
        <Choices
          type="checkbox"
          name="force"
          label="Breaking changes"
          options={[{ value: 'yes', label: 'Release it even if it breaks callers' }]}
        />
      </FormDialog>
    </>
  );
  const switchTo = (version: string, place: number): ReactElement => {
    const isOlder = place > releases.findIndex((one) => one.version === online);
    return (
      <FormDialog
        label={isOlder ? 'Roll back' : 'Put online'}
        title={`Make ${version} the online version`}
        action={() => dataOf(setOnlineVersion({ path, body: { version } }))}
      >
        <p>New sessions and runs on latest get {version}. Those under way keep their version.</p>
      </FormDialog>
    );
  };
  return (
    <Card title="Releases" actions={mayWrite && owner === 'api' && actions}>
      {owner === 'folder' && (
        <p>This project is in the config folder. Raise the version in its file to release it.</p>
      )}
      {saved && <Notice tone="good">The draft is saved.</Notice>}
      <Warnings warnings={saved ?? []} />
      {releases.length === 0 ? (
        <p className="empty">There is no release yet.</p>
      ) : (
        <Table
          rows={releases.map((one, place) => ({ ...one, place }))}
          keyOf={({ version }) => version}
          columns={[
            { title: 'Version', cell: ({ version }) => version },
            { title: 'Released', cell: ({ releasedAt }) => <Time at={releasedAt} /> },
            {
              title: 'Online',
              kind: 'end',
              cell: ({ version, place }) =>
                version === online ? <Status of="online" /> : mayWrite && switchTo(version, place),
            },
          ]}
        />
      )}
    </Card>
  );
}
