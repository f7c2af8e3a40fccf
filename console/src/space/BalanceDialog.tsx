import { create } from "@bufbuild/protobuf";
import { Alert, SegmentedControl } from "@mantine/core";
import { useState, type ReactNode } from "react";
import { refresh } from "../api/cache";
import { api, ChangeBalanceRequestSchema, type Space } from "../api/client";
import { useOnce } from "../api/idempotency";
import { CreditsInput } from "../parts/CreditsInput";
import { parseCredits } from "../parts/format";
import { FormDialog } from "../parts/FormDialog";
import { useCommon } from "../parts/messages";
import { useSpaceText } from "./messages";

const KINDS = ["grantMicrocredits", "setMicrocredits", "unlimited"] as const;

export function BalanceDialog({ space, onClose }: { space: Space; onClose: () => void }): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const [kind, setKind] = useState<(typeof KINDS)[number]>("grantMicrocredits");
  const [text, setText] = useState("");
  const once = useOnce(ChangeBalanceRequestSchema);
  const amount = parseCredits(text);

  async function save(): Promise<void> {
    const change = kind === "unlimited" ? { case: kind, value: true } : { case: kind, value: amount! };
    await api.spaces.changeBalance(once(create(ChangeBalanceRequestSchema, { change })), {
      headers: { "rowcall-space": space.name },
    });
    await refresh("credits", "spaces");
  }

  return (
    <FormDialog
      title={`${t.changeBalance}: ${space.name}`}
      action={common.save}
      isValid={kind === "unlimited" || amount !== undefined}
      onSubmit={save}
      onClose={onClose}
    >
      <SegmentedControl
        aria-label={t.changeBalance}
        value={kind}
        data={KINDS.map((value) => ({ value, label: t.changes[value] }))}
        onChange={(value) => setKind(value as typeof kind)}
      />
      {kind !== "unlimited" && <CreditsInput data-autofocus label={t.amount} value={text} onChange={setText} />}
      {kind !== "unlimited" && space.balanceMicrocredits === undefined && (
        <Alert color="orange">{t.becomesLimited}</Alert>
      )}
    </FormDialog>
  );
}
