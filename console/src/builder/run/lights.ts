/** What each node did in a run, from the run's steps. */
import { createContext, useContext } from "react";
import { RunState, type Run, type Step } from "../../api/client";
import { formatCount } from "../../parts/format";
import { isDataset } from "../../parts/MadeDataset";
import { useCommon } from "../../parts/messages";
import { asMapping, asText, isMapping, parse, type Mapping } from "../model/yaml";

const MOST_PARSED_CHARS = 200_000;
const GLIMPSE_CHARS = 160;

export interface Light {
  state: "running" | "done" | "failed" | "stopped";
  /** How often it has ended. */
  times: number;
  /** JSON, of its last end. */
  outputs: string;
  failure: string;
  microcredits: bigint;
  glimpse: string;
}

/** With the YAML parser, since `JSON.parse` rounds large integers. Undefined if there is too much. */
export function readOutputs(json: string): Mapping | undefined {
  return json.length > MOST_PARSED_CHARS ? undefined : asMapping(parse(json).toJS());
}

const inBrief = (value: unknown): string =>
  isDataset(value) ? `${useCommon.now().rows(formatCount(value.rows))} · ${value.columns.join(", ")}` : asText(value);

function glimpseOf({ outputs, failure }: Light): string {
  const fields = Object.entries(readOutputs(outputs) ?? { outputs }).filter(([, value]) => value != null);
  // An answer's fields say more than the JSON that holds them.
  fields.sort(([, first], [, second]) => Number(isMapping(first)) - Number(isMapping(second)));
  const isOne = new Set(fields.map(([, value]) => value)).size === 1;
  const text = isOne ? inBrief(fields[0]![1]) : fields.map(([key, value]) => `${key}: ${inBrief(value)}`).join(" · ");
  return (failure || text).slice(0, GLIMPSE_CHARS);
}

export function lightsOf(run: Run | undefined, steps: Step[]): Map<string, Light> {
  const lights = new Map<string, Light>();
  function lightOf(node: string): Light {
    const light = lights.get(node) ?? {
      state: "stopped",
      times: 0,
      outputs: "",
      failure: "",
      microcredits: 0n,
      glimpse: "",
    };
    lights.set(node, light);
    return light;
  }
  for (const { node, nodeEnd, chargedMicrocredits } of steps) {
    const light = lightOf(node);
    light.microcredits += chargedMicrocredits;
    if (!nodeEnd) continue;
    const { outputs, failure } = nodeEnd;
    Object.assign(light, {
      outputs,
      failure,
      state: failure ? "failed" : "done",
      times: light.times + (failure ? 0 : 1),
    });
  }
  // A node whose call failed has no end among the steps. The row's reason names it.
  const [, failed, failure] =
    (run?.state === RunState.FINISHED && run.failed > 0n && /^node `(.+?)`: (.*)$/s.exec(run.lastFailure)) || [];
  if (failed) Object.assign(lightOf(failed), { state: "failed", failure });
  if (run?.state === RunState.RUNNING) for (const node of run.runningNodes) lightOf(node).state = "running";
  for (const light of lights.values()) light.glimpse = glimpseOf(light);
  return lights;
}

export const LightsContext = createContext(new Map<string, Light>());
export const useLight = (node: string): Light | undefined => useContext(LightsContext).get(node);
