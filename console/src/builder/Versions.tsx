import { Badge, Drawer, NavLink } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { Visibility, type Version } from "../api/client";
import { useLanguage } from "../language";
import { formatTime } from "../parts/format";
import { useFocusReturn } from "../parts/FormDialog";
import { Empty } from "../parts/states";
import { useEditorState } from "./editor";
import { useBuilder } from "./messages";

export function VisibilityBadge({ version: { visibility } }: { version: Version }): ReactNode {
  return (
    <Badge color={visibility === Visibility.EVERYONE ? "orange" : "gray"}>
      {useBuilder().visibilities[visibility]}
    </Badge>
  );
}

export function Versions({ onClose }: { onClose: () => void }): ReactNode {
  const [t, { language }] = [useBuilder(), useLanguage()];
  const versions = useEditorState((state) => state.versions);
  const shown = useEditorState((state) => state.version);
  useFocusReturn();
  return (
    <Drawer opened position="right" size={360} title={t.versions} onClose={onClose}>
      {versions.length === 0 && <Empty icon={IconHistory} title={t.noVersions} hint={t.publishHint} />}
      {versions.map((it) => (
        <NavLink
          key={it.version}
          component={Link}
          to={`?version=${it.version}`}
          active={it.version === shown}
          label={t.version(it.version)}
          description={formatTime(it.createTime, language)}
          rightSection={<VisibilityBadge version={it} />}
          onClick={onClose}
        />
      ))}
    </Drawer>
  );
}
