import { ThemeIcon } from "@mantine/core";
import {
  IconArrowsExchange,
  IconArrowsSplit,
  IconBox,
  IconBrandPython,
  IconDatabaseSearch,
  IconFileText,
  IconFlag,
  IconListCheck,
  IconPlayerPlay,
  IconRepeat,
  IconRobot,
  IconSparkles,
  IconTable,
  IconTextCaption,
  IconTool,
  IconVariable,
  type Icon,
} from "@tabler/icons-react";
import { createElement, type ReactNode } from "react";
import type { NodeType } from "./model/catalog";

const ICONS = new Map<string, Icon>(
  Object.entries({
    start: IconPlayerPlay,
    end: IconFlag,
    llm: IconSparkles,
    transform: IconArrowsExchange,
    tool: IconTool,
    rag: IconDatabaseSearch,
    set_state: IconVariable,
    condition: IconArrowsSplit,
    loop: IconRepeat,
    agent_prompt: IconRobot,
    tool_list: IconListCheck,
    dataset: IconTable,
    document: IconFileText,
    python: IconBrandPython,
    text_output: IconTextCaption,
  }),
);

const COLOURS: Record<string, string> = { core: "indigo", data: "cyan", logic: "orange", agent: "grape" };

export function TypeIcon({ type, size = 28 }: { type: NodeType; size?: number }): ReactNode {
  return (
    <ThemeIcon size={size} variant="light" color={COLOURS[type.schema["x-group"] ?? ""] ?? "gray"} aria-hidden>
      {createElement(ICONS.get(type.name) ?? IconBox, { size: size * 0.62, stroke: 1.8 })}
    </ThemeIcon>
  );
}
