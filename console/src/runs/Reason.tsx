/** Why a run is paused, or what it waits for. */
import { Alert, Anchor } from "@mantine/core";
import { IconHourglass, IconPlayerPause } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { PauseCause, RunState, type Run } from "../api/client";
import { useRuns } from "./messages";

export function Reason({ run }: { run: Run }): ReactNode {
  const t = useRuns();
  if (run.state === RunState.PAUSED) {
    return (
      <Alert color="orange" icon={<IconPlayerPause size={18} />} title={t.causes[run.pauseCause]}>
        <div className="plain-text">{run.reason}</div>
        {run.pauseCause === PauseCause.BALANCE && (
          <Anchor component={Link} to="/space/credits" size="sm" underline="always">
            {t.seeBalance}
          </Anchor>
        )}
      </Alert>
    );
  }
  if (run.state !== RunState.RUNNING || !run.reason) return null;
  return (
    <Alert role="status" icon={<IconHourglass size={18} />} title={t.waiting} className="plain-text">
      {run.reason}
    </Alert>
  );
}
