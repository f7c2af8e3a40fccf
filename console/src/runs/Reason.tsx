/** Why a run is paused, or what it waits for. */
import { Alert, Anchor, Group } from "@mantine/core";
import { IconHourglass, IconPlayerPause } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { PauseCause, RunState, type Run } from "../api/client";
import { useLanguage } from "../language";
import { useRuns } from "./messages";
import { reasonIn } from "./reasons";

export function Pause({ run }: { run: Run }): ReactNode {
  const t = useRuns();
  const { language } = useLanguage();
  if (run.state !== RunState.PAUSED) return null;
  return (
    <Alert color="orange" icon={<IconPlayerPause size={18} />} title={t.causes[run.pauseCause]}>
      <div className="plain-text">{reasonIn(language, run.reason)}</div>
      {run.pauseCause === PauseCause.BALANCE && (
        <Anchor component={Link} to="/space/credits" size="sm" underline="always">
          {t.seeBalance}
        </Anchor>
      )}
    </Alert>
  );
}

/** A wait comes and goes by the second, so it has a line that is there either way. */
export function Wait({ run }: { run: Run }): ReactNode {
  const { language } = useLanguage();
  if (run.state !== RunState.RUNNING) return null;
  return (
    <Group gap={6} wrap="nowrap" mih={21} c="orange" fz="sm" className="plain-text">
      {run.reason && <IconHourglass size={15} style={{ flex: "none" }} />}
      {reasonIn(language, run.reason)}
    </Group>
  );
}
