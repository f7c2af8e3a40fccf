import { Anchor, Button, FileButton, Group, Paper, Table, Text, TextInput, VisuallyHidden } from "@mantine/core";
import { IconPlus, IconSearch, IconSitemap, IconTrash, IconUpload } from "@tabler/icons-react";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useRef, useState, type ReactNode } from "react";
import { Link } from "react-router";
import { refresh } from "../api/cache";
import { api, Role, type Workflow } from "../api/client";
import { useRole, workflowsQuery } from "../api/queries";
import { useLanguage } from "../language";
import { confirm } from "../parts/confirm";
import { formatTime } from "../parts/format";
import { useCommon } from "../parts/messages";
import { Page } from "../parts/Page";
import { Empty, Loaded } from "../parts/states";
import { readWorkflowFile, routeOf, WORKFLOW_FILES } from "./files";
import { useBuilder } from "./messages";
import { readFile } from "./model/outline";
import { asText, tidy } from "./model/yaml";
import { NewWorkflow, type Beginning } from "./NewWorkflow";
import { IconButton } from "./small";
import { VisibilityBadge } from "./Versions";

const SEARCH_FROM = 10;

function Row({ workflow: { name, versions, revision } }: { workflow: Workflow }): ReactNode {
  const [t, common, { language }, canEdit] = [useBuilder(), useCommon(), useLanguage(), useRole(Role.MEMBER)];
  const remove = useMutation({
    mutationFn: () => api.workflows.deleteWorkflow({ name }),
    onSuccess: () => refresh("workflows"),
  });
  const ask = (): void =>
    confirm({ title: t.deleteNamed(name), text: t.deleteHint, action: common.delete }, remove.mutate);
  const [latest] = versions;
  return (
    <Table.Tr>
      <Table.Td>
        <Anchor component={Link} to={routeOf(name)} size="sm" fw={600}>
          {name}
        </Anchor>
      </Table.Td>
      <Table.Td>
        {latest ? (
          t.version(latest.version)
        ) : (
          <Text size="sm" c="dimmed">
            {t.draftOnly}
          </Text>
        )}
      </Table.Td>
      <Table.Td>{latest && <VisibilityBadge version={latest} />}</Table.Td>
      <Table.Td>{formatTime(latest?.createTime, language)}</Table.Td>
      <Table.Td>
        <Group gap={4} justify="flex-end" wrap="nowrap" mih={28}>
          {canEdit && (
            <Button
              component={Link}
              to={`/new?workflow=${encodeURIComponent(name)}`}
              size="compact-sm"
              variant="subtle"
            >
              {t.runOverFile}
            </Button>
          )}
          {canEdit && revision > 0n && (
            <IconButton icon={IconTrash} label={t.deleteNamed(name)} loading={remove.isPending} onClick={ask} />
          )}
        </Group>
      </Table.Td>
    </Table.Tr>
  );
}

function Rows({ workflows }: { workflows: Workflow[] }): ReactNode {
  const [t, common] = [useBuilder(), useCommon()];
  const [search, setSearch] = useState("");
  const found = workflows.filter(({ name }) => name.toLowerCase().includes(tidy(search).toLowerCase()));
  return (
    <>
      {workflows.length >= SEARCH_FROM && (
        <TextInput
          m="sm"
          maw={320}
          aria-label={t.search}
          placeholder={t.search}
          leftSection={<IconSearch size={16} />}
          value={search}
          onChange={(event) => setSearch(event.currentTarget.value)}
        />
      )}
      <Table.ScrollContainer minWidth={640} type="native">
        <Table className="list-table" highlightOnHover horizontalSpacing="md">
          <Table.Thead>
            <Table.Tr>
              {[common.name, t.latestVersion, t.visibility, t.publishedAt].map((title) => (
                <Table.Th key={title}>{title}</Table.Th>
              ))}
              <Table.Th>
                <VisuallyHidden>{t.more}</VisuallyHidden>
              </Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {found.map((workflow) => (
              <Row key={workflow.name} workflow={workflow} />
            ))}
          </Table.Tbody>
        </Table>
      </Table.ScrollContainer>
      {found.length === 0 && <Empty icon={IconSearch} title={common.nothingFound} />}
    </>
  );
}

export function WorkflowList(): ReactNode {
  const [t, canEdit, query] = [useBuilder(), useRole(Role.MEMBER), useQuery(workflowsQuery)];
  const [beginning, setBeginning] = useState<Beginning>();
  const reset = useRef<() => void>(null);
  const load = useMutation({
    mutationFn: async (file: File) => {
      const source = await readWorkflowFile(file);
      setBeginning({ name: asText(readFile(source)?.name) || tidy(file.name).replace(/\.\w+$/, ""), source });
    },
    onSettled: () => reset.current?.(),
  });
  const actions = canEdit && (
    <>
      <FileButton
        accept={WORKFLOW_FILES}
        resetRef={reset}
        inputProps={{ "aria-label": t.import }}
        onChange={(file) => file && load.mutate(file)}
      >
        {(props) => (
          <Button {...props} variant="default" leftSection={<IconUpload size={16} />}>
            {t.import}
          </Button>
        )}
      </FileButton>
      <Button leftSection={<IconPlus size={16} />} onClick={() => setBeginning({ name: "" })}>
        {t.newWorkflow}
      </Button>
    </>
  );
  return (
    <Page title={t.workflows} actions={actions}>
      <Paper withBorder style={{ overflow: "hidden" }}>
        <Loaded query={query}>
          {(workflows) =>
            workflows.length > 0 ? (
              <Rows workflows={workflows} />
            ) : (
              <Empty icon={IconSitemap} title={t.noWorkflows} hint={t.noWorkflowsHint} />
            )
          }
        </Loaded>
      </Paper>
      {beginning && <NewWorkflow beginning={beginning} onClose={() => setBeginning(undefined)} />}
    </Page>
  );
}
