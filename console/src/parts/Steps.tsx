/** A row's steps in order: model calls, tool calls and, in a workflow, what each node gave. */
import { Badge, Code, Group, Stack, Text, Timeline } from "@mantine/core";
import { IconBox, IconSparkles, IconTool } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { Step } from "../api/client";
import { useLanguage } from "../language";
import { formatCount, formatCredits, formatDuration } from "./format";
import { isDataset, NestedRunLink } from "./MadeDataset";
import { Markdown } from "./Markdown";
import { useCommon } from "./messages";
import { SavedFiles } from "./SavedFiles";

/** Text as it was written. JSON is not parsed, which would round its large integers. */
export function Verbatim({ children }: { children: string }): ReactNode {
  return (
    <Code block className="plain-text" mah={260} tabIndex={0}>
      {children}
    </Code>
  );
}

function Fault({ children }: { children: string | undefined }): ReactNode {
  return children ? (
    <Text size="sm" c="red" className="plain-text">
      {children}
    </Text>
  ) : null;
}

function StepBody({ step }: { step: Step }): ReactNode {
  const t = useCommon();
  const { language } = useLanguage();
  const facts = [
    step.model,
    step.inputTokens > 0n && t.tokens(formatCount(step.inputTokens), formatCount(step.outputTokens)),
    step.durationMicroseconds > 0n && formatDuration(Number(step.durationMicroseconds) / 1e6, language),
    step.chargedMicrocredits > 0n && t.credits(formatCredits(step.chargedMicrocredits)),
  ].filter(Boolean);
  const outputs = step.nodeEnd?.outputs;
  const made = outputs?.startsWith('{"dataset":') && (JSON.parse(outputs) as { dataset: unknown }).dataset;
  const Body = step.toolResult ? Verbatim : Markdown;
  return (
    <Stack gap={6}>
      <Text size="xs" c="dimmed">
        {facts.join(" · ")}
      </Text>
      {step.text && <Body>{step.text}</Body>}
      {step.toolCalls.map((call, index) => (
        <div key={index}>
          <Verbatim>{`${call.name} ${call.arguments}`}</Verbatim>
          <Fault>{call.error}</Fault>
        </div>
      ))}
      {step.nodeEnd?.outputs && <Verbatim>{step.nodeEnd.outputs}</Verbatim>}
      {isDataset(made) && <NestedRunLink run={made.run} />}
      <Fault>{step.failure || step.nodeEnd?.failure}</Fault>
      <SavedFiles files={step.toolResult?.files ?? []} />
    </Stack>
  );
}

export function Steps({ steps }: { steps: Step[] }): ReactNode {
  const t = useCommon();
  return (
    <Timeline bulletSize={24} lineWidth={2}>
      {steps.map((step, index) => {
        const Bullet = step.nodeEnd ? IconBox : step.toolResult ? IconTool : IconSparkles;
        const name = step.nodeEnd ? step.node : (step.toolResult?.name ?? t.modelCall);
        const title = (
          <Group gap={6} fz="sm" mih={22}>
            {name}
            {step.node && !step.nodeEnd && <Badge color="gray">{step.node}</Badge>}
            {step.reused && <Badge color="teal">{t.reused}</Badge>}
            {step.truncated && <Badge color="orange">{t.truncated}</Badge>}
            {step.toolResult?.isError && <Badge color="red">{t.error}</Badge>}
            {step.toolResult?.isUnknown && <Badge color="orange">{t.outcomeUnknown}</Badge>}
          </Group>
        );
        return (
          <Timeline.Item key={index} bullet={<Bullet size={14} />} title={title}>
            <StepBody step={step} />
          </Timeline.Item>
        );
      })}
    </Timeline>
  );
}
