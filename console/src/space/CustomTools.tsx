import { create } from "@bufbuild/protobuf";
import { Badge, Stack, Text } from "@mantine/core";
import { IconTool } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { api, CustomToolSchema, type CustomTool } from "../api/client";
import { customToolsQuery, toolsQuery } from "../api/queries";
import { formatCredits } from "../parts/format";
import { ListTable } from "../parts/ListTable";
import { useCommon } from "../parts/messages";
import { Section } from "../parts/Page";
import { Empty, Loaded } from "../parts/states";
import { toolLabel } from "../parts/ToolPicker";
import { AddButton, DeleteButton, EditButton } from "./actions";
import { useSpaceText } from "./messages";
import { methodOf, ToolDialog } from "./ToolDialog";

function AllTools(): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  return (
    <Section title={t.allTools}>
      <Loaded query={useQuery(toolsQuery)}>
        {(tools) => (
          <ListTable
            items={tools.toSorted((a, b) => Number(!!a.fault) - Number(!!b.fault))}
            keyOf={({ name }) => name}
            columns={[
              { title: common.name, cell: toolLabel },
              {
                title: t.status,
                cell: ({ fault }) => (
                  <Badge miw="max-content" color={fault ? "gray" : "teal"}>
                    {fault ? t.notSetUp : t.ready}
                  </Badge>
                ),
              },
              {
                title: t.description,
                isMinor: true,
                cell: (tool) => (
                  <Text size="sm" c="dimmed" lineClamp={1} title={tool.fault || tool.description}>
                    {tool.fault || tool.description}
                  </Text>
                ),
              },
              {
                title: t.tabs.credits,
                kind: "number",
                isMinor: true,
                cell: (tool) => formatCredits(tool.priceMicrocredits),
              },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}

export function CustomTools(): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const [edited, setEdited] = useState<CustomTool>();
  const actions = (tool: CustomTool): ReactNode => (
    <>
      <EditButton name={tool.name} onClick={() => setEdited(tool)} />
      <DeleteButton
        name={tool.name}
        text={t.deleteNamedHint}
        changes={["customTools", "tools"]}
        onDelete={() => api.workflows.deleteCustomTool({ name: tool.name })}
      />
    </>
  );
  return (
    <Stack>
      <Section
        title={t.customTools}
        hint={t.toolsHint}
        actions={<AddButton label={t.newTool} onClick={() => setEdited(create(CustomToolSchema))} />}
      >
        <Loaded query={useQuery(customToolsQuery)}>
          {(tools) => (
            <ListTable
              items={tools}
              keyOf={({ name }) => name}
              empty={<Empty icon={IconTool} title={t.noTools} />}
              columns={[
                { title: common.name, cell: ({ name }) => name },
                {
                  title: t.request,
                  cell: (tool) => <span className="plain-text">{`${methodOf(tool)} ${tool.url}`}</span>,
                },
                { title: t.actions, kind: "actions", cell: actions },
              ]}
            />
          )}
        </Loaded>
      </Section>
      <AllTools />
      {edited && <ToolDialog saved={edited} onClose={() => setEdited(undefined)} />}
    </Stack>
  );
}
