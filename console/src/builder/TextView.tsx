/** The workflow's text itself, with its faults beside their lines. */
import { UnstyledButton } from "@mantine/core";
import { useEffect, useRef, type ReactNode } from "react";
import { replace, useEditor, useEditorState, useFaults } from "./editor";
import { useBuilder } from "./messages";
import { Ticked } from "./small";

const LINE_PIXELS = 20;

export function TextView(): ReactNode {
  const [t, editor] = [useBuilder(), useEditor()];
  const text = useEditorState((state) => state.content.text);
  const faults = useEditorState((state) => state.faults);
  // After the server's come those that only the console knows, which have no line.
  const listed = useFaults();
  const spot = useEditorState((state) => state.spot);
  const canEdit = useEditorState((state) => state.canEdit);
  const [area, gutter] = [useRef<HTMLTextAreaElement>(null), useRef<HTMLDivElement>(null)];
  useEffect(() => {
    if (!spot) return;
    const element = area.current!;
    const start = element.value.split("\n", spot.line - 1).reduce((sum, line) => sum + line.length + 1, 0);
    element.focus();
    element.setSelectionRange(start, start);
    element.scrollTop = (spot.line - 5) * LINE_PIXELS;
    editor.setState({ spot: undefined });
  }, [spot, area, editor]);
  return (
    <div className="builder-text">
      <div className="text-sheet" style={{ lineHeight: `${LINE_PIXELS}px` }}>
        <div ref={gutter} className="text-gutter" aria-hidden>
          <div>
            {text
              .split("\n")
              .map((_, index) => index + 1)
              .join("\n")}
            {faults.map(({ line }, index) => (
              <mark key={index} style={{ top: (line - 1) * LINE_PIXELS, height: LINE_PIXELS }} />
            ))}
          </div>
        </div>
        <textarea
          ref={area}
          aria-label="YAML"
          wrap="off"
          spellCheck={false}
          readOnly={!canEdit}
          value={text}
          onChange={(event) => replace(editor, event.currentTarget.value, { burst: "text" })}
          onScroll={(event) => gutter.current!.scrollTo(0, event.currentTarget.scrollTop)}
        />
      </div>
      {listed.length > 0 && (
        <section className="text-faults" aria-label={t.faults(listed.length)}>
          {listed.map(({ node, line, message }, index) => (
            <UnstyledButton key={index} onClick={() => editor.setState({ spot: { line } })}>
              <b>{index < faults.length ? t.line(line) : node}</b> <Ticked>{message}</Ticked>
            </UnstyledButton>
          ))}
        </section>
      )}
    </div>
  );
}
