import { Group, Radio, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { useNavigate } from "react-router";
import { stringify } from "yaml";
import { workflowsQuery } from "../api/queries";
import { FormDialog } from "../parts/FormDialog";
import { useCommon } from "../parts/messages";
import { createWorkflow, routeOf } from "./files";
import { useBuilder } from "./messages";
import { tidy } from "./model/yaml";

export interface Beginning {
  name: string;
  /** An imported file's. */
  source?: string;
}

export function NewWorkflow({ beginning, onClose }: { beginning: Beginning; onClose: () => void }): ReactNode {
  const [t, common, navigate] = [useBuilder(), useCommon(), useNavigate()];
  const [name, setName] = useState(beginning.name);
  const [input, setInput] = useState("chat");
  const workflows = useQuery(workflowsQuery).data;
  async function create(): Promise<void> {
    const [start, end] = t.firstNodes;
    const nodes = {
      [start]: { type: "start", input: input === "chat" ? input : { form: { text: "string" } } },
      [end]: { type: "end" },
    };
    const source = beginning.source ?? stringify({ nodes, edges: [`${start} -> ${end}`] });
    const isKnown = workflows?.some((workflow) => workflow.name === tidy(name));
    if (isKnown || !(await createWorkflow(tidy(name), source))) throw new Error(t.nameFaults.taken);
    await navigate(routeOf(tidy(name)));
  }
  return (
    <FormDialog
      title={beginning.source === undefined ? t.newWorkflow : t.import}
      action={common.create}
      isValid={tidy(name) !== ""}
      onSubmit={create}
      onClose={onClose}
    >
      <TextInput
        data-autofocus
        label={common.name}
        description={t.workflowNameHint}
        value={name}
        onChange={(event) => setName(event.currentTarget.value)}
      />
      {beginning.source === undefined && (
        <Radio.Group label={t.startsWith} value={input} onChange={setInput}>
          <Group mt={6}>
            <Radio value="chat" label={t.chat} />
            <Radio value="form" label={t.form} />
          </Group>
        </Radio.Group>
      )}
    </FormDialog>
  );
}
