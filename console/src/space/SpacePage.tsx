/** The space's tabs. A key sees only those that its role can use. */
import { Tabs } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Navigate, useNavigate, useParams } from "react-router";
import { Role } from "../api/client";
import { callerQuery, useSpace } from "../api/queries";
import { Page } from "../parts/Page";
import { Credits } from "./Credits";
import { CustomTools } from "./CustomTools";
import { Datasets } from "./Datasets";
import { Fleet } from "./Fleet";
import { Keys } from "./Keys";
import { useSpaceText } from "./messages";
import { Presets } from "./Presets";
import { Spaces } from "./Spaces";
import { Stores } from "./Stores";

const TABS = [
  { name: "credits", least: Role.VIEWER, Tab: Credits },
  { name: "keys", least: Role.OWNER, Tab: Keys },
  { name: "datasets", least: Role.VIEWER, Tab: Datasets },
  { name: "presets", least: Role.VIEWER, Tab: Presets },
  { name: "tools", least: Role.MEMBER, Tab: CustomTools },
  { name: "stores", least: Role.VIEWER, Tab: Stores },
  { name: "fleet", least: Role.VIEWER, Tab: Fleet },
  { name: "spaces", least: Role.ADMINISTRATOR, Tab: Spaces },
] as const;

export default function SpacePage(): ReactNode {
  const t = useSpaceText();
  const navigate = useNavigate();
  const space = useSpace();
  const role = useQuery(callerQuery).data?.role ?? Role.VIEWER;
  const tabs = TABS.filter(({ least }) => role >= least);
  const { tab } = useParams();
  const open = tabs.find(({ name }) => name === tab);
  if (!open) return <Navigate to="/space/credits" replace />;
  return (
    <Page title={t.title(space?.name ?? "")}>
      <Tabs value={open.name} onChange={(name) => void navigate(`/space/${name}`)}>
        <Tabs.List mb="md" className="tab-row">
          {tabs.map(({ name }) => (
            <Tabs.Tab key={name} value={name}>
              {t.tabs[name]}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={open.name}>
          <open.Tab />
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
