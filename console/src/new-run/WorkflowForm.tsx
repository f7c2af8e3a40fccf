/** Chooses a saved workflow and its version, and asks for what its Start takes. */
import { Button, Select, SimpleGrid, Stack } from "@mantine/core";
import { IconSitemap } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useEffect, type ReactNode } from "react";
import { Link, useSearchParams } from "react-router";
import { parseDocument } from "yaml";
import { api, type Workflow } from "../api/client";
import { workflowsQuery } from "../api/queries";
import { Empty, Loaded } from "../parts/states";
import { TemplateInput } from "../parts/TemplateInput";
import { useDraft, type Draft } from "./draft";
import { useNewRun } from "./messages";

type Choice = NonNullable<Draft["workflow"]>;
type Outline = { nodes?: Record<string, { type?: string; input?: { form?: object } } | null> } | null;

/** A chat has one field, with no name. Another space's file is not shown, and is taken for a chat. */
function fieldsOf(source: string): string[] {
  const nodes = Object.values((parseDocument(source).toJS() as Outline)?.nodes ?? {});
  const form = nodes.find((node) => node?.type === "start")?.input?.form;
  return form ? Object.keys(form) : [""];
}

function choose({ name, versions }: Workflow, version = versions[0]?.version ?? 0n): void {
  useDraft.setState({ workflow: { name, version, input: {} } });
}

function Inputs({ choice }: { choice: Choice }): ReactNode {
  const t = useNewRun();
  const columns = useDraft((draft) => draft.dataset?.columns);
  const { name, version, input } = choice;
  const query = useQuery({
    queryKey: ["fields", name, String(version)],
    queryFn: async () => fieldsOf((await api.workflows.getWorkflow({ name, version })).source),
  });
  return (
    <Loaded query={query}>
      {(fields) =>
        fields.map((field) => (
          <TemplateInput
            key={field}
            label={field || t.message}
            description={!field && t.messageHint}
            placeholder={columns?.includes(field) ? t.fromColumn : undefined}
            minRows={field ? 1 : 3}
            withChips={!field}
            names={columns ?? []}
            value={input[field] ?? ""}
            onChange={(text) => {
              const all = Object.fromEntries(fields.map((name) => [name, name === field ? text : (input[name] ?? "")]));
              useDraft.setState({ workflow: { ...choice, input: all } });
            }}
          />
        ))
      }
    </Loaded>
  );
}

export default function WorkflowForm(): ReactNode {
  const t = useNewRun();
  const query = useQuery(workflowsQuery);
  const choice = useDraft((draft) => draft.workflow);
  const find = (name: string | null | undefined): Workflow | undefined =>
    query.data?.find((workflow) => workflow.name === name);
  const chosen = find(choice?.name);
  const [search, setSearch] = useSearchParams();
  const linked = query.isFetching ? undefined : find(search.get("workflow"));
  useEffect(() => {
    if (!linked) return;
    choose(linked);
    setSearch({}, { replace: true });
  }, [linked, setSearch]);

  const versions = [
    ...(chosen?.versions ?? []).map(({ version }) => ({ value: String(version), label: `v${version}` })),
    ...(chosen?.name.includes("/") ? [] : [{ value: "0", label: t.draft }]),
  ];
  return (
    <Loaded query={query}>
      {(workflows) =>
        workflows.length === 0 ? (
          <Empty icon={IconSitemap} title={t.noWorkflows}>
            <Button component={Link} to="/workflows" variant="default">
              {t.openBuilder}
            </Button>
          </Empty>
        ) : (
          <Stack gap="sm">
            <SimpleGrid cols={2} spacing="sm">
              <Select
                label={t.workflow}
                searchable
                allowDeselect={false}
                data={workflows.map(({ name }) => name)}
                value={chosen?.name ?? null}
                onChange={(name) => choose(find(name)!)}
              />
              <Select
                label={t.version}
                allowDeselect={false}
                disabled={!chosen}
                data={versions}
                value={chosen ? String(choice?.version) : null}
                onChange={(version) => choose(chosen!, BigInt(version!))}
              />
            </SimpleGrid>
            {chosen && choice && <Inputs choice={choice} />}
          </Stack>
        )
      }
    </Loaded>
  );
}
