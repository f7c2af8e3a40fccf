/** Opens a workflow's draft or, with `?version=`, a version. The draft stays open and in step behind a version. */
import { Button, Container } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { notifications } from "@mantine/notifications";
import { IconLock } from "@tabler/icons-react";
import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useEffect, useState, type ReactNode } from "react";
import { Link, useParams, useSearchParams } from "react-router";
import { api, Role, type Workflow } from "../api/client";
import { modelsQuery, useRole } from "../api/queries";
import { Empty, Loaded } from "../parts/states";
import { contentOf, createEditor, replace, type Editor } from "./editor";
import { useBuilder } from "./messages";
import { readCatalog, type Catalog } from "./model/catalog";
import { Notice, Notices } from "./Notices";
import { keepInStep } from "./sync";
import { Workspace } from "./Workspace";

interface Opened {
  catalog: Catalog;
  workflow: Workflow;
}

function useOpened(name: string, version: bigint): UseQueryResult<Opened> {
  return useQuery({
    queryKey: ["opened workflow", name, String(version)],
    queryFn: async () => {
      const [types, workflow] = await Promise.all([
        api.workflows.listNodeTypes({}),
        api.workflows.getWorkflow({ name, version }),
      ]);
      return { catalog: readCatalog(types), workflow };
    },
    // An editor starts from this once, and must start from what is there now.
    gcTime: 0,
    staleTime: Infinity,
  });
}

function WhenOpened({
  name,
  version,
  children,
}: {
  name: string;
  version: bigint;
  children: (opened: Opened) => ReactNode;
}): ReactNode {
  const [t, query] = [useBuilder(), useOpened(name, version)];
  if (query.data) return children(query.data);
  return (
    <Container py="lg">
      <Loaded query={query}>{children}</Loaded>
      {query.error && (
        <Button component={Link} to="/workflows" variant="subtle" mt="sm">
          {t.allWorkflows}
        </Button>
      )}
    </Container>
  );
}

function VersionView({ catalog, workflow, version, draft }: Opened & { version: bigint; draft?: Editor }): ReactNode {
  const t = useBuilder();
  const [, setSearch] = useSearchParams();
  const [editor] = useState(() => createEditor(catalog, workflow, version, false));
  function restore(): void {
    const { text, files } = contentOf(workflow);
    replace(draft!, text, { files });
    setSearch({});
    notifications.show({ message: t.restored(version) });
  }
  const notice = (
    <Notice color="blue" text={t.viewing(version)}>
      {draft && (
        <Button size="xs" variant="default" onClick={() => setSearch({})}>
          {t.backToDraft}
        </Button>
      )}
      {draft?.getState().canEdit && (
        <Button size="xs" onClick={restore}>
          {t.restore}
        </Button>
      )}
    </Notice>
  );
  return <Workspace editor={editor} notices={notice} />;
}

function Shown({ catalog, workflow }: Opened): ReactNode {
  const [canEdit, [search]] = [useRole(Role.MEMBER), useSearchParams()];
  const [draft] = useState(() => (workflow.revision > 0n ? createEditor(catalog, workflow, 0n, canEdit) : undefined));
  useEffect(() => draft && keepInStep(draft), [draft]);
  const asked = BigInt(/^\d{1,9}$/.exec(search.get("version") ?? "")?.[0] ?? 0);
  if (draft && asked === 0n) return <Workspace editor={draft} notices={<Notices />} />;
  const version = asked || workflow.versions[0]!.version;
  return (
    <WhenOpened key={version} name={workflow.name} version={version}>
      {(opened) => <VersionView {...opened} version={version} draft={draft} />}
    </WhenOpened>
  );
}

export function WorkflowPage(): ReactNode {
  const [t, { name = "" }] = [useBuilder(), useParams()];
  useDocumentTitle(`${name} · Rowcall`);
  // A new node takes its model from these.
  useQuery(modelsQuery);
  if (name.includes("/")) {
    return (
      <Empty icon={IconLock} title={name} hint={t.foreignHint}>
        <Button component={Link} to={`/new?workflow=${encodeURIComponent(name)}`}>
          {t.runOverFile}
        </Button>
      </Empty>
    );
  }
  return (
    <WhenOpened key={name} name={name} version={0n}>
      {(opened) => <Shown {...opened} />}
    </WhenOpened>
  );
}
