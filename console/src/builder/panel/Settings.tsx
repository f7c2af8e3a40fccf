/** A node's form, from its type's schema. Keys that the schema lacks are shown too, so that they can be removed. */
import { Accordion } from "@mantine/core";
import { useState, type ReactNode } from "react";
import { change, useEditor } from "../editor";
import { Field } from "../fields/Field";
import type { FieldProps } from "../fields/widget";
import { Modes } from "../fields/shapes";
import { useBuilder } from "../messages";
import type { Schema } from "../model/catalog";
import type { FlowNode } from "../model/outline";
import { set } from "../model/yaml";
import { Editable, Ticked } from "../small";
import { settingHint, settingLabel } from "../wording";

type Setting = [key: string, schema: Schema];

function fieldOf({ name, type, settings }: FlowNode, [key, schema]: Setting): FieldProps {
  const alias = type.settings.find(([other, it]) => it["x-alias"] === key && settings[other] != null)?.[0];
  const written = alias && settings[key] == null ? alias : key;
  const hint = schema["x-choice"] || schema["x-widget"] === "template" ? "" : settingHint(key, schema);
  const isKept = type.schema.required?.includes(key);
  return {
    path: ["nodes", name, written],
    schema,
    value: settings[written],
    label: settingLabel(key),
    hint: hint && <Ticked>{hint}</Ticked>,
    isKept,
  };
}

/** Settings of which a node takes exactly one. */
function OneOf({ node, group }: { node: FlowNode; group: Setting[] }): ReactNode {
  const [t, editor] = [useBuilder(), useEditor()];
  const given = group.filter(([key]) => node.settings[key] != null);
  const [wanted, setWanted] = useState((given[0] ?? group[0]!)[0]);
  const shown = given.length > 0 ? given : group.filter(([key]) => key === wanted);
  function onChange(chosen: string): void {
    setWanted(chosen);
    change(editor, (tree) =>
      given.forEach(([key]) => key !== chosen && set(tree, ["nodes", node.name, key], undefined)),
    );
  }
  const choice = group[0]![1]["x-choice"]!;
  const heading = { ...fieldOf(node, group[0]!), label: t.choices[choice] ?? settingLabel(choice) };
  return (
    <Modes
      field={heading}
      modes={Object.fromEntries(group.map(([key]) => [key, settingLabel(key)]))}
      mode={shown[0]![0]}
      onChange={onChange}
    >
      {shown.map((setting) => (
        <Field key={setting[0]} {...fieldOf(node, setting)} isBare={shown.length === 1} />
      ))}
    </Modes>
  );
}

function Fields({ node, settings }: { node: FlowNode; settings: Setting[] }): ReactNode {
  return (
    <Editable>
      {settings.map((setting) => {
        const [key, { "x-choice": choice }] = setting;
        if (!choice) return <Field key={key} {...fieldOf(node, setting)} />;
        const group = settings.filter(([, schema]) => schema["x-choice"] === choice);
        return group[0] === setting && <OneOf key={key} node={node} group={group} />;
      })}
    </Editable>
  );
}

export function Settings({ node }: { node: FlowNode }): ReactNode {
  const t = useBuilder();
  const known = node.type.settings;
  const isShown = ([key, { "x-alias": other }]: Setting): boolean =>
    !other || (node.settings[key] != null && node.settings[other] != null);
  const isOdd = (key: string): boolean =>
    key === "type" ? known.length === 0 : !known.some(([other]) => other === key);
  const odd = Object.keys(node.settings)
    .filter(isOdd)
    .map((key): Setting => [key, {}]);
  // What is asked matters more than how the answer is shaped.
  const rank = ([key, schema]: Setting): number =>
    ["template", "text"].includes(schema["x-widget"] ?? "")
      ? 1
      : schema["x-choice"] || node.type.schema.required?.includes(key)
        ? 0
        : 2;
  const main = known
    .filter((it) => isShown(it) && !it[1]["x-advanced"])
    .sort((first, second) => rank(first) - rank(second));
  const advanced = known.filter(([, schema]) => schema["x-advanced"]);
  const inUse = advanced.filter(([key]) => node.settings[key] != null).length;
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Fields node={node} settings={[...main, ...odd]} />
      <Accordion className="panel-more" value={isOpen ? "more" : null} onChange={(value) => setOpen(value !== null)}>
        <Accordion.Item value="more">
          <Accordion.Control>
            {t.advanced}
            {inUse > 0 && ` (${inUse})`}
          </Accordion.Control>
          <Accordion.Panel>{isOpen && <Fields node={node} settings={advanced} />}</Accordion.Panel>
        </Accordion.Item>
      </Accordion>
    </>
  );
}
