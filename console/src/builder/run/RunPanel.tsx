/** The chat box or form that starts a run, and how that run goes. */
import { Anchor, Button, Checkbox, Group, Select, Stack, Text, Textarea, TextInput } from "@mantine/core";
import { IconPlayerPlayFilled } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import type { KeyboardEvent, ReactNode } from "react";
import { Link } from "react-router";
import { Role } from "../../api/client";
import { datasetsQuery, useRole } from "../../api/queries";
import { formatCount } from "../../parts/format";
import { Empty, Failure } from "../../parts/states";
import { useEditorState } from "../editor";
import { primaryOf } from "../fields/datasets";
import { useBuilder } from "../messages";
import { isEnter } from "../small";
import { Progress } from "./Progress";
import { formOf, once, useTrial } from "./Trial";

function Input({ name, type }: { name: string; type: string }): ReactNode {
  const t = useBuilder();
  const { input, setInput, start } = useTrial();
  const put = (text: string | null): void => setInput(new Map(input).set(name, text ?? ""));
  function onKeyDown(event: KeyboardEvent): void {
    if (!isEnter(event) || (name ? !event.ctrlKey && !event.metaKey : event.shiftKey)) return;
    event.preventDefault();
    // In an empty chat box, Enter is a slip.
    if (!event.repeat && (name || input.get(name)?.trim())) start();
  }
  const shared = { label: name || t.message, value: input.get(name) ?? "" };
  if (type === "boolean")
    return <Select {...shared} value={shared.value || null} data={["true", "false"]} onChange={put} />;
  const typed = { ...shared, onKeyDown, placeholder: name ? type : t.messageHint };
  if (type === "number" || type === "integer") {
    return <TextInput {...typed} inputMode="decimal" onChange={(event) => put(event.currentTarget.value)} />;
  }
  return (
    <Textarea
      {...typed}
      autosize
      minRows={name ? 1 : 3}
      maxRows={10}
      onChange={(event) => put(event.currentTarget.value)}
    />
  );
}

/** One run of a workflow can buy a whole table, which its button does not show. */
function PerRow(): ReactNode {
  const t = useBuilder();
  const outline = useEditorState((state) => state.outline);
  const files = useEditorState((state) => state.content.files);
  const datasets = useQuery(datasetsQuery).data;
  const lines = [...outline.nodes.values()].flatMap(({ name, settings }) => {
    const { id } = settings.model || settings.preset ? primaryOf(outline, files, name) : {};
    const rows = datasets?.find((dataset) => dataset.id === id)?.rowCount ?? 0n;
    return rows > 1n ? [t.perRow(name, formatCount(rows))] : [];
  });
  return (
    lines.length > 0 && (
      <Text size="xs" c="orange" className="plain-text">
        {[...lines, ...(outline.file?.budget == null ? [t.noBudget] : [])].join(" ")}
      </Text>
    )
  );
}

export function RunPanel(): ReactNode {
  const t = useBuilder();
  const trial = useTrial();
  const name = useEditorState((state) => state.name);
  const outline = useEditorState((state) => state.outline);
  const node = useEditorState(({ selected }) => (selected.length === 1 ? selected[0] : undefined));
  const reusable = node && !trial.isBusy ? trial.reusable(node) : [];
  if (!useRole(Role.MEMBER)) return <Empty icon={IconPlayerPlayFilled} title={t.cannotRun} />;
  return (
    <Stack p="md" gap="sm">
      {(formOf(outline) ?? [["", "string"]]).map(([field, type]) => (
        <Input key={field} name={field} type={type} />
      ))}
      <PerRow />
      <Group gap="xs">
        <Button
          flex="none"
          leftSection={<IconPlayerPlayFilled size={14} />}
          data-disabled={trial.isBusy || undefined}
          aria-disabled={trial.isBusy}
          onClick={once(trial.start)}
        >
          {t.runAll}
        </Button>
        {node && (
          <Button
            variant="default"
            data-disabled={trial.isBusy || undefined}
            aria-disabled={trial.isBusy}
            onClick={once(() => trial.start(node))}
          >
            {t.runUpTo(node)}
          </Button>
        )}
      </Group>
      {reusable.length > 0 && (
        <Checkbox
          size="xs"
          label={t.reuse(node!, reusable.join(", "))}
          checked={trial.isReusing}
          onChange={(event) => trial.setReusing(event.currentTarget.checked)}
        />
      )}
      <Failure error={trial.error} />
      {trial.run ? (
        <Progress run={trial.run} />
      ) : (
        <Text size="xs" c="dimmed">
          {t.runHint}{" "}
          <Anchor component={Link} inherit underline="always" to={`/new?workflow=${encodeURIComponent(name)}`}>
            {t.runOverFile}
          </Anchor>
        </Text>
      )}
    </Stack>
  );
}
