import { ActionIcon, Button, Menu, useMantineColorScheme } from "@mantine/core";
import { IconCheck, IconChevronDown, IconLogout, IconWorld } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useLocation, useNavigate } from "react-router";
import { Role, type Key } from "../api/client";
import { spacesQuery } from "../api/queries";
import { signOut, switchSpace, useSession } from "../api/session";
import { useLanguage } from "../language";
import { useShell } from "./messages";

function Choice({ label, isChosen, onChoose }: { label: string; isChosen: boolean; onChoose: () => void }): ReactNode {
  return (
    <Menu.Item aria-current={isChosen} rightSection={isChosen && <IconCheck size={15} />} onClick={onChoose}>
      {label}
    </Menu.Item>
  );
}

export function PreferencesMenu(): ReactNode {
  const t = useShell();
  const { language } = useLanguage();
  // Otherwise Mantine adds a style element without the nonce.
  const { colorScheme, setColorScheme } = useMantineColorScheme({ keepTransitions: true });
  return (
    <Menu position="bottom-end" width={180}>
      <Menu.Target>
        <ActionIcon variant="subtle" color="gray" size="lg" aria-label={t.preferences}>
          <IconWorld size={19} stroke={1.7} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>{t.language}</Menu.Label>
        <Choice
          label="English"
          isChosen={language === "en"}
          onChoose={() => useLanguage.setState({ language: "en" })}
        />
        <Choice label="한국어" isChosen={language === "ko"} onChoose={() => useLanguage.setState({ language: "ko" })} />
        <Menu.Label>{t.theme}</Menu.Label>
        {(["light", "dark", "auto"] as const).map((name) => (
          <Choice
            key={name}
            label={t.themes[name]}
            isChosen={colorScheme === name}
            onChoose={() => setColorScheme(name)}
          />
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

export function AccountMenu({ caller }: { caller: Key | undefined }): ReactNode {
  const t = useShell();
  const navigate = useNavigate();
  const { pathname } = useLocation();
  const space = useSession().space || caller?.space;
  const spaces = useQuery({ ...spacesQuery, enabled: caller?.role === Role.ADMINISTRATOR }).data ?? [];
  async function enter(name: string): Promise<void> {
    // The run or workflow that is open belongs to the space that is left.
    await navigate(pathname.replace(/^(\/runs|\/workflows)\/.*/, "$1"), { flushSync: true });
    switchSpace(name);
  }
  return (
    <Menu position="bottom-end" width={230}>
      <Menu.Target>
        <Button
          variant="default"
          size="xs"
          maw="28vw"
          aria-label={`${t.account}: ${space ?? ""}`}
          rightSection={<IconChevronDown size={14} />}
        >
          {space}
        </Button>
      </Menu.Target>
      <Menu.Dropdown mah="70vh" style={{ overflowY: "auto" }}>
        {caller && <Menu.Label>{[caller.name, t.roles[caller.role]].filter(Boolean).join(" · ")}</Menu.Label>}
        <Menu.Item leftSection={<IconLogout size={15} />} onClick={() => signOut()}>
          {t.signOut}
        </Menu.Item>
        {spaces.length > 1 && <Menu.Label>{t.switchSpace}</Menu.Label>}
        {spaces.length > 1 &&
          spaces.map(({ name }) => (
            <Choice key={name} label={name} isChosen={name === space} onChoose={() => void enter(name)} />
          ))}
      </Menu.Dropdown>
    </Menu>
  );
}
