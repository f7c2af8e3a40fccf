/** Chooses tools by name, from those of the space. One that is not set up says why, and cannot be chosen. */
import { Badge, CheckIcon, Group, MultiSelect, Text, type MultiSelectProps } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ToolKind, type Tool } from "../api/client";
import { toolsQuery } from "../api/queries";
import { formatCredits } from "./format";
import { useCommon } from "./messages";

const KINDS = [ToolKind.DEFAULT, ToolKind.CUSTOM, ToolKind.MCP, ToolKind.DATASET] as const;

export function toolLabel(tool: Tool): string {
  return tool.kind === ToolKind.MCP ? `[MCP] ${tool.name}` : tool.name;
}

function ToolOption({ tool, isChosen }: { tool: Tool; isChosen?: boolean }): ReactNode {
  const t = useCommon();
  return (
    <div style={{ minWidth: 0 }}>
      <Group gap={6}>
        {isChosen && <CheckIcon size={11} />}
        {toolLabel(tool)}
        {tool.changesData && <Badge color="orange">{t.changesData}</Badge>}
        {tool.priceMicrocredits > 0n && <Badge color="gray">{t.perCall(formatCredits(tool.priceMicrocredits))}</Badge>}
      </Group>
      <Text size="xs" opacity={0.8} lineClamp={2}>
        {tool.fault || tool.description}
      </Text>
    </div>
  );
}

export function ToolPicker(props: MultiSelectProps & { value: string[] }): ReactNode {
  const t = useCommon();
  const tools = useQuery(toolsQuery).data ?? [];
  const data = KINDS.map((kind) => ({
    group: t.toolKinds[kind],
    items: tools
      .filter((tool) => tool.kind === kind)
      .map((tool) => ({ value: tool.name, label: toolLabel(tool), disabled: tool.fault !== "" }))
      .sort((a, b) => Number(a.disabled) - Number(b.disabled)),
  }));
  return (
    <MultiSelect
      label={t.tools}
      placeholder={t.toolPlaceholder}
      nothingFoundMessage={t.nothingFound}
      searchable
      maxDropdownHeight={320}
      data={data}
      renderOption={({ option, checked }) => (
        <ToolOption tool={tools.find((tool) => tool.name === option.value)!} isChosen={checked} />
      )}
      {...props}
    />
  );
}
