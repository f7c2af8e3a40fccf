import { Stack, Text } from "@mantine/core";
import { memo, type ReactNode } from "react";
import { stringify } from "yaml";
import { isDataset, MadeDataset } from "../../parts/MadeDataset";
import { Markdown } from "../../parts/Markdown";
import { Verbatim } from "../../parts/Steps";
import { asText } from "../model/yaml";
import { readOutputs } from "./lights";

/** The fields of a JSON object: a text as Markdown, a dataset as its first rows, and anything else as YAML. */
export const Outputs = memo(function Outputs({ json }: { json: string }): ReactNode {
  const fields = readOutputs(json);
  if (!fields) return <Verbatim>{json}</Verbatim>;
  return (
    <Stack gap={8}>
      {Object.entries(fields).map(([name, value]) => (
        <div key={name}>
          <Text size="xs" c="dimmed" fw={600}>
            {name}
          </Text>
          {typeof value !== "object" ? (
            <Markdown>{asText(value)}</Markdown>
          ) : isDataset(value) ? (
            <MadeDataset {...value} />
          ) : (
            <Verbatim>{stringify(value, { lineWidth: 0 }).trimEnd()}</Verbatim>
          )}
        </div>
      ))}
    </Stack>
  );
});
