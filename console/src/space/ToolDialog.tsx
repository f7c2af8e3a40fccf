/** A custom tool's request. The server checks it, and its reason is shown if it refuses. */
import { create } from "@bufbuild/protobuf";
import { Button, Checkbox, CloseButton, Group, NativeSelect, Textarea, TextInput } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { refresh } from "../api/cache";
import { api, CustomTool_HeaderSchema, type CustomTool } from "../api/client";
import { customToolsQuery } from "../api/queries";
import { FormDialog } from "../parts/FormDialog";
import { useCommon } from "../parts/messages";
import { TemplateInput } from "../parts/TemplateInput";
import { useSpaceText } from "./messages";
import { NameInput } from "./NameInput";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];
const CODE = { classNames: { input: "code-input" }, spellCheck: false };

export function methodOf(tool: CustomTool): string {
  return tool.method || (tool.body ? "POST" : "GET");
}

function argumentsOf(schema: string): string[] {
  try {
    return Object.keys((JSON.parse(schema) as { properties: object }).properties);
  } catch {
    return [];
  }
}

export function ToolDialog({ saved, onClose }: { saved: CustomTool; onClose: () => void }): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const [tool, setTool] = useState(saved);
  const change = (change: Partial<CustomTool>): void => setTool({ ...tool, ...change });
  const isTaken = useQuery(customToolsQuery).data?.some(({ name }) => name === tool.name) && !saved.name;
  const names = argumentsOf(tool.parameters);
  const { headers } = tool;
  async function save(): Promise<void> {
    await api.workflows.saveCustomTool({
      ...tool,
      url: tool.url.trim(),
      headers: headers.filter(({ name, value }) => name || value),
    });
    await refresh("customTools", "tools");
  }
  return (
    <FormDialog
      isWide
      title={saved.name || t.newTool}
      action={common.save}
      isValid={!!tool.name && !!tool.url && !isTaken}
      onSubmit={save}
      onClose={onClose}
    >
      <NameInput
        value={tool.name}
        onChange={(name) => change({ name })}
        hint={t.asciiName}
        isTaken={isTaken}
        isFixed={!!saved.name}
      />
      <Textarea
        label={t.description}
        description={t.descriptionHint}
        autosize
        value={tool.description}
        onChange={(event) => change({ description: event.currentTarget.value })}
      />
      <Textarea
        {...CODE}
        label={t.parameters}
        placeholder='{"type": "object", "properties": {"number": {"type": "string"}}, "required": ["number"]}'
        autosize
        minRows={2}
        value={tool.parameters}
        onChange={(event) => change({ parameters: event.currentTarget.value })}
      />
      <Group gap="xs" align="flex-start" wrap="nowrap">
        <NativeSelect
          label={t.method}
          data={METHODS}
          value={methodOf(tool)}
          onChange={(event) => change({ method: event.currentTarget.value })}
        />
        <div style={{ flex: 1 }}>
          <TemplateInput
            label="URL"
            placeholder="https://api.example.com/orders/{{number}}"
            description={t.templateHint}
            minRows={1}
            names={names}
            value={tool.url}
            onChange={(url) => change({ url })}
          />
        </div>
      </Group>
      {headers.map((header, index) => (
        <Group key={index} gap="xs" wrap="nowrap">
          <TextInput
            flex={1}
            aria-label={t.headerName}
            placeholder="Authorization"
            value={header.name}
            onChange={(event) =>
              change({ headers: headers.with(index, { ...header, name: event.currentTarget.value }) })
            }
          />
          <TextInput
            flex={2}
            aria-label={t.headerValue}
            placeholder="Bearer {{secrets.NAME}}"
            value={header.value}
            onChange={(event) =>
              change({ headers: headers.with(index, { ...header, value: event.currentTarget.value }) })
            }
          />
          <CloseButton aria-label={common.remove} onClick={() => change({ headers: headers.toSpliced(index, 1) })} />
        </Group>
      ))}
      <Button
        variant="default"
        size="xs"
        w="fit-content"
        leftSection={<IconPlus size={14} />}
        onClick={() => change({ headers: [...headers, create(CustomTool_HeaderSchema)] })}
      >
        {t.addHeader}
      </Button>
      {(methodOf(tool) !== "GET" || tool.body) && (
        <>
          <TemplateInput
            {...CODE}
            label={t.body}
            description={t.bodyHint}
            minRows={2}
            names={names}
            value={tool.body}
            onChange={(body) => change({ body })}
          />
          <Checkbox label={t.readOnly} checked={tool.readOnly} onChange={() => change({ readOnly: !tool.readOnly })} />
          <Checkbox
            label={t.honoursKey}
            checked={tool.honoursIdempotencyKey}
            onChange={() => change({ honoursIdempotencyKey: !tool.honoursIdempotencyKey })}
          />
        </>
      )}
    </FormDialog>
  );
}
