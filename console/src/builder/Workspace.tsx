/** One editor on the screen: toolbar, palette, canvas or text, and panel. */
import { useHotkeys } from "@mantine/hooks";
import { IconSitemap } from "@tabler/icons-react";
import { ReactFlowProvider } from "@xyflow/react";
import type { ReactNode } from "react";
import { useStore } from "zustand";
import { Empty } from "../parts/states";
import { duplicate } from "./actions";
import { Canvas } from "./canvas/Canvas";
import { Palette } from "./canvas/Palette";
import { EditorContext, travel, type Editor } from "./editor";
import { useBuilder } from "./messages";
import { Panel } from "./panel/Panel";
import { TrialProvider } from "./run/Trial";
import { sync } from "./sync";
import { TextView } from "./TextView";
import { Toolbar } from "./Toolbar";

export function Workspace({ editor, notices }: { editor: Editor; notices: ReactNode }): ReactNode {
  const t = useBuilder();
  const isText = useStore(editor, (state) => state.view === "text");
  const canEdit = useStore(editor, (state) => state.canEdit);
  const isEmpty = useStore(editor, (state) => state.outline.nodes.size === 0);
  // By the key's place, since a Korean layout gives other letters.
  const physical = { usePhysicalKeys: true, preventDefault: true };
  useHotkeys([
    ["mod+Z", () => travel(editor, "past"), physical],
    ["mod+shift+Z", () => travel(editor, "future"), physical],
    ["mod+Y", () => travel(editor, "future"), physical],
    ["mod+D", () => editor.getState().selected.forEach((name) => duplicate(editor, name)), physical],
  ]);
  useHotkeys([["mod+S", () => void (canEdit && sync(editor)), physical]], []);
  return (
    <EditorContext value={editor}>
      <ReactFlowProvider>
        <TrialProvider>
          <div className="builder">
            <Toolbar />
            {notices}
            <div className="builder-body">
              {canEdit && !isText && <Palette />}
              <div className="builder-middle">
                {isText ? <TextView /> : <Canvas />}
                {isEmpty && !isText && (
                  <div className="builder-blank">
                    <Empty icon={IconSitemap} title={t.noNodes} hint={canEdit ? t.noNodesHint : undefined} />
                  </div>
                )}
              </div>
              <Panel />
            </div>
          </div>
        </TrialProvider>
      </ReactFlowProvider>
    </EditorContext>
  );
}
