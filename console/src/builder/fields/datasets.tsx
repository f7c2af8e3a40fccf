/** Widgets that give a node its table or documents. */
import { Input, Select } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Dataset } from "../../api/client";
import { datasetsQuery } from "../../api/queries";
import { DatasetInput } from "../../parts/DatasetInput";
import { formatCount } from "../../parts/format";
import { useCommon } from "../../parts/messages";
import { change, useEditor, useEditorState } from "../editor";

import { isDatasetPort, type FlowNode, type Outline } from "../model/outline";
import { asList, asMapping, asText, set, type Path } from "../model/yaml";
import { labelled, nodeOf, useWrite, type FieldProps } from "./widget";

/** The node that is wired to the primary port of `name`, and its dataset if that is a stored one. */
export function primaryOf(
  { nodes, edges }: Outline,
  files: Record<string, string>,
  name: string,
): { source?: FlowNode; id?: unknown } {
  const primary = nodes.get(name)?.ports.find(isDatasetPort)?.name;
  const source = nodes.get(edges.find((edge) => edge.to === name && edge.port === primary)?.from ?? "");
  return { source, id: source?.settings.file ? files[source.name] : source?.settings.dataset };
}

/** Of the dataset that is wired to the primary port of the node at `path`, as far as they are known. */
export function useColumns(path: Path): string[] {
  const outline = useEditorState((state) => state.outline);
  const files = useEditorState((state) => state.content.files);
  const { source, id } = primaryOf(outline, files, nodeOf(path));
  const datasets = useQuery({ ...datasetsQuery, enabled: source !== undefined }).data;
  if (!source) return [];
  const written = asList(source.settings.rows).flatMap((row) => Object.keys(asMapping(row)));
  return [...(datasets?.find((dataset) => dataset.id === id)?.columns ?? written), "dataset"];
}

export function StoredDataset(field: FieldProps): ReactNode {
  const t = useCommon();
  const [datasets, id] = [useQuery(datasetsQuery).data ?? [], asText(field.value)];
  const data = datasets.map((it) => ({
    value: it.id,
    label: `${it.name || it.id} · ${t.rows(formatCount(it.rowCount))}`,
  }));
  if (id && !datasets.some((it) => it.id === id)) data.push({ value: id, label: id });
  return (
    <Select
      {...labelled(field)}
      searchable
      limit={100}
      nothingFoundMessage={t.nothingFound}
      data={data}
      value={id || null}
      onChange={useWrite(field)}
    />
  );
}

export function FileUpload({ documentsOnly, ...field }: FieldProps & { documentsOnly?: boolean }): ReactNode {
  const [editor, node, name] = [useEditor(), nodeOf(field.path), asText(field.value)];
  const id = useEditorState((state) => (name ? state.content.files[node] : undefined));
  const dataset = useQuery(datasetsQuery).data?.find((it) => it.id === id);
  function onChange(chosen: Dataset | undefined): void {
    const others = Object.entries(editor.getState().content.files).filter(([other]) => other !== node);
    const files = Object.fromEntries(chosen ? [...others, [node, chosen.id]] : others);
    // A path that came with an imported file stays, so that the exported one still runs where it did.
    const path = chosen && (name && !id ? name : chosen.name || chosen.id);
    change(editor, (tree) => set(tree, field.path, path), { files });
  }
  return (
    <Input.Wrapper
      {...labelled(field)}
      labelElement="div"

      description={id && !dataset && name}
    >
      <DatasetInput value={dataset} documentsOnly={documentsOnly} onChange={onChange} />
    </Input.Wrapper>
  );
}
